#include <tenon/grouping/sort.h>

#include "core/store/memory.h"
#include "core/store/radix.h"
#include "modules/grouping/sort_partition.h"
#include "modules/grouping/splitters.h"

#include <stdlib.h>

enum {
    PILE_MOST_SPLITTERS = 1024,
    PILE_SAMPLES_PER_SPLITTER = 16,
    PILE_STRETCH = 1 << 20,         /* in memory: small enough to be dealt in cache */
    PILE_LONGEST_STRETCH = 8 << 20, /* on disk: long, for the sake of more buckets */
    PILE_SHORTEST_READ = 8 << 10,
};

typedef struct pile_deal {
    tn_store *store;
    unsigned bucket_count;
    size_t *blocks;    /* by row */
    uint32_t *offsets; /* by row, then by bucket, with one more for the end */
    size_t piles;      /* that still need it */
} pile_deal;

typedef struct pile_slice {
    size_t block, offset, size;
} pile_slice;

static pile_deal *pile_new_deal(tn_store *store, size_t rows, unsigned bucket_count)
{
    pile_deal *deal = tn_alloc(sizeof *deal);
    *deal = (pile_deal){store, bucket_count, tn_alloc((rows + 1) * sizeof *deal->blocks),
                        tn_memory_take_zeroed(rows * (bucket_count + 1) * sizeof *deal->offsets), 0};
    return deal;
}

static uint32_t *pile_offsets(const pile_deal *deal, size_t row)
{
    return deal->offsets + row * (deal->bucket_count + 1);
}

static pile_slice pile_slice_of(const tn_sort_partition *pile, size_t row)
{
    const uint32_t *offsets = pile_offsets(pile->deal, row);
    return (pile_slice){pile->deal->blocks[row], offsets[pile->first_bucket],
                        offsets[pile->end_bucket] - offsets[pile->first_bucket]};
}

static tn_str pile_slice_bytes(const tn_sort_partition *pile, size_t row, tn_buffer *spare)
{
    pile_slice slice = pile_slice_of(pile, row);
    return slice.size ? tn_store_slice(pile->deal->store, slice.block, slice.offset, slice.size, spare) : TN_STR("");
}

tn_sort_partition tn_sort_partition_of_store(tn_store *records)
{
    size_t rows = tn_store_block_count(records);
    pile_deal *deal = pile_new_deal(records, rows, 1);
    for (size_t row = 0; row < rows; row++) {
        deal->blocks[row] = row;
        pile_offsets(deal, row)[1] = (uint32_t)tn_store_block_size(records, row);
    }
    deal->piles = 1;
    return (tn_sort_partition){.deal = deal, .end_row = rows, .end_bucket = 1, .size = tn_store_size(records)};
}

void tn_sort_partition_release(tn_sort_partition pile)
{
    if (__atomic_sub_fetch(&pile.deal->piles, 1, __ATOMIC_ACQ_REL))
        return;
    tn_store_free(pile.deal->store);
    tn_memory_release(pile.deal->offsets);
    free(pile.deal->blocks);
    free(pile.deal);
}

void tn_sort_partition_read(const tn_sort_partition *pile, tn_buffer *out)
{
    tn_buffer_reserve(out, pile->size);
    for (size_t row = pile->first_row; row < pile->end_row; row++) {
        const char *end = out->at;
        tn_str bytes = pile_slice_bytes(pile, row, out);
        if (out->at == end)
            tn_buffer_append(out, bytes.ptr, bytes.len);
    }
}

static size_t pile_usual_size(void)
{
    return TN_MIN(tn_limits.chunk_bytes, 2 * tn_memory_block_size());
}

bool tn_sort_partition_is_small(const tn_sort_partition *pile)
{
    return pile->size <= 4 * pile_usual_size() || (pile->is_sorted && pile->end_row - pile->first_row == 1);
}

size_t tn_records_sort(tn_str records, uint64_t limit, tn_buffer *scratch, tn_buffer *out)
{
    tn_buffer_cut(scratch, 0);
    for (const char *at = records.ptr, *next; at < records.ptr + records.len; at = next) {
        tn_record record;
        next = tn_record_read(at, &record);
        *(tn_radix_entry *)tn_buffer_push(scratch, sizeof(tn_radix_entry)) =
            (tn_radix_entry){tn_key_word(record.key, 0), (uint32_t)(at - records.ptr), (uint32_t)(next - at)};
    }
    size_t count = tn_buffer_size(scratch) / sizeof(tn_radix_entry);
    tn_buffer_reserve(scratch, tn_buffer_size(scratch));
    tn_radix_entry *entries = (tn_radix_entry *)scratch->data;
    tn_radix_sort(entries, entries + count, count, records.ptr);

    count = TN_MIN(count, limit);
    char *at = tn_buffer_reserve(out, records.len);
    for (size_t i = 0; i < count; i++)
        at = tn_put_record(at, (tn_str){records.ptr + entries[i].offset, entries[i].size});
    out->at = at;
    return count;
}

/* Records are found only by walking, so the sample comes from whole slices, spread through the pile. */
static void pile_sample(const tn_sort_partition *pile, size_t wanted, tn_buffer *sample)
{
    size_t slices = 0;
    for (size_t row = pile->first_row; row < pile->end_row; row++)
        slices += pile_slice_of(pile, row).size > 0;
    size_t one_in = TN_MIN(slices / 32 + 1, (size_t)8), stride = pile->size / one_in / wanted;

    tn_buffer spare = {0};
    size_t passed = 0, walked = 0, next_sample = 0;
    for (size_t row = pile->first_row; row < pile->end_row; passed += pile_slice_of(pile, row++).size) {
        if (walked * one_in > passed)
            continue;
        tn_buffer_cut(&spare, 0);
        tn_str bytes = pile_slice_bytes(pile, row, &spare);
        for (const char *at = bytes.ptr, *next; at < bytes.ptr + bytes.len; walked += (size_t)(next - at), at = next) {
            tn_record record;
            next = tn_record_read(at, &record);
            if (walked < next_sample)
                continue;
            tn_record_append(sample, record.key, 0);
            next_sample = walked + TN_MAX(stride, 16 * record.key.len);
        }
    }
    tn_buffer_free(&spare);
}

typedef struct pile_work {
    const tn_sort_partition *pile;
    tn_splitters splitters;
    const size_t *stretch_starts; /* rows of the pile, with one more for the end */
    size_t stretch_count, next_stretch;
    pile_deal *deal;
    pthread_mutex_t lock; /* guards the deal's store */
} pile_work;

typedef struct pile_dealer {
    tn_buffer spare, slices, buckets;
} pile_dealer;

/* Notes each record's bucket, and leaves in offsets[b + 1] where bucket b starts. Returns the size of all. */
static size_t pile_measure(const pile_work *work, pile_dealer *dealer, uint32_t *offsets)
{
    tn_buffer_cut(&dealer->buckets, 0);
    for (const tn_str *slice = (tn_str *)dealer->slices.data; slice != (tn_str *)dealer->slices.at; slice++) {
        uint16_t *buckets = (uint16_t *)tn_buffer_reserve(&dealer->buckets, slice->len);
        for (const char *at = slice->ptr, *end = at + slice->len; at < end;) {
            tn_str keys[TN_SPLITTERS_BATCH];
            uint32_t sizes[TN_SPLITTERS_BATCH];
            size_t count = 0;
            for (const char *next; count < TN_SPLITTERS_BATCH && at < end; count++, at = next) {
                next = tn_unpack_text(tn_unpack_text(at, &keys[count]), &(tn_str){0});
                sizes[count] = (uint32_t)(next - at);
                __builtin_prefetch(at + 4096);
            }
            tn_splitters_classify(&work->splitters, keys, count, buckets);
            for (size_t i = 0; i < count; i++)
                offsets[*buckets++ + 1] += sizes[i];
        }
        dealer->buckets.at = (char *)buckets;
    }
    uint32_t start = 0;
    for (unsigned bucket = 0; bucket < work->deal->bucket_count; bucket++) {
        uint32_t size = offsets[bucket + 1];
        offsets[bucket + 1] = start;
        start += size;
    }
    return start;
}

/* Writes no byte too many, as the next one belongs to another bucket. */
TN_INLINE void pile_copy(char *to, const char *from, size_t size)
{
    if (size < 16 || size > 128) {
        memcpy(to, from, size);
        return;
    }
    for (size_t done = 0; done + 16 < size; done += 16)
        memcpy(to + done, from + done, 16);
    memcpy(to + size - 16, from + size - 16, 16);
}

static void pile_deal_stretch(pile_work *work, pile_dealer *dealer, size_t stretch)
{
    const tn_sort_partition *pile = work->pile;
    size_t first_row = work->stretch_starts[stretch], end_row = work->stretch_starts[stretch + 1], size = 0;
    for (size_t row = first_row; row < end_row; row++)
        size += pile_slice_of(pile, row).size;
    tn_buffer_cut(&dealer->spare, 0);
    tn_buffer_reserve(&dealer->spare, size); /* so that slices stay where they are read */
    tn_buffer_cut(&dealer->slices, 0);
    for (size_t row = first_row; row < end_row; row++)
        *(tn_str *)tn_buffer_push(&dealer->slices, sizeof(tn_str)) = pile_slice_bytes(pile, row, &dealer->spare);

    uint32_t *offsets = pile_offsets(work->deal, stretch);
    char *block = tn_memory_take(pile_measure(work, dealer, offsets));
    const uint16_t *buckets = (uint16_t *)dealer->buckets.data;
    for (const tn_str *slice = (tn_str *)dealer->slices.data; slice != (tn_str *)dealer->slices.at; slice++) {
        for (const char *at = slice->ptr, *end = at + slice->len, *next; at < end; at = next) {
            next = tn_record_read(at, &(tn_record){0});
            uint32_t *offset = &offsets[*buckets++ + 1];
            pile_copy(block + *offset, at, (size_t)(next - at));
            *offset += (uint32_t)(next - at);
        }
    }

    /* A deal of one bucket is the sort's input, whose blocks no other pile shares. */
    for (size_t row = first_row; row < end_row && pile->deal->bucket_count == 1; row++)
        tn_store_drop(pile->deal->store, pile->deal->blocks[row]);
    pthread_mutex_lock(&work->lock);
    work->deal->blocks[stretch] = tn_store_adopt(work->deal->store, block, size);
    pthread_mutex_unlock(&work->lock);
}

static void pile_deal_stretches(void *subject, size_t thread)
{
    (void)thread;
    pile_work *work = subject;
    pile_dealer dealer = {0};
    for (size_t next; (next = __atomic_fetch_add(&work->next_stretch, 1, __ATOMIC_RELAXED)) < work->stretch_count;)
        pile_deal_stretch(work, &dealer, next);
    tn_buffer_free(&dealer.spare);
    tn_buffer_free(&dealer.slices);
    tn_buffer_free(&dealer.buckets);
}

static size_t pile_cut_stretches(const tn_sort_partition *pile, size_t stretch_size, tn_buffer *starts)
{
    size_t size = 0;
    tn_buffer_append(starts, &pile->first_row, sizeof(size_t));
    for (size_t row = pile->first_row; row < pile->end_row; row++) {
        size_t more = pile_slice_of(pile, row).size;
        if (size && size + more > stretch_size) {
            tn_buffer_append(starts, &row, sizeof row);
            size = 0;
        }
        size += more;
    }
    tn_buffer_append(starts, &pile->end_row, sizeof(size_t));
    return tn_buffer_size(starts) / sizeof(size_t) - 1;
}

static void pile_push(tn_buffer *stack, tn_sort_partition pile)
{
    if (!pile.size)
        return;
    __atomic_fetch_add(&pile.deal->piles, 1, __ATOMIC_RELAXED);
    tn_buffer_append(stack, &pile, sizeof pile);
}

/* Neighbouring buckets that are small go together. */
static void pile_push_buckets(pile_deal *deal, size_t rows, tn_buffer *stack)
{
    size_t *sizes = tn_alloc(deal->bucket_count * sizeof *sizes);
    for (size_t row = 0; row < rows; row++) {
        const uint32_t *offsets = pile_offsets(deal, row);
        for (unsigned bucket = 0; bucket < deal->bucket_count; bucket++)
            sizes[bucket] += offsets[bucket + 1] - offsets[bucket];
    }
    for (unsigned end = deal->bucket_count, first; end; end = first) {
        first = end - 1;
        size_t size = sizes[first];
        while (first && size + sizes[first - 1] <= 2 * pile_usual_size())
            size += sizes[--first];
        pile_push(stack, (tn_sort_partition){deal, 0, rows, first, end, size, end - first == 1 && first % 2});
    }
    free(sizes);
}

static void pile_deal_out(const tn_sort_partition *pile, tn_buffer *stack)
{
    /* The sort's input makes room as it is dealt, but any other pile needs room beside it. */
    bool in_memory = pile->deal->bucket_count == 1 ? !tn_store_has_spilled(pile->deal->store)
                                                   : tn_memory_allows(TN_SHARE_TABLES, pile->size);
    size_t stretch_size = TN_MIN(tn_memory_allowance() / 4, (size_t)(in_memory ? PILE_STRETCH : PILE_LONGEST_STRETCH));
    size_t wanted =
        TN_MIN(pile->size / pile_usual_size(), in_memory ? PILE_MOST_SPLITTERS : stretch_size / PILE_SHORTEST_READ);
    wanted = TN_MAX(wanted, (size_t)4);

    tn_buffer sample = {0}, sorted = {0}, scratch = {0}, starts = {0};
    tn_arena arena = {0};
    pile_sample(pile, wanted * PILE_SAMPLES_PER_SPLITTER, &sample);
    size_t count = tn_records_sort(tn_buffer_text(&sample), TN_NO_LIMIT, &scratch, &sorted);
    pile_work work = {.pile = pile,
                      .splitters = tn_splitters_pick(tn_buffer_text(&sorted), count, wanted, &arena),
                      .stretch_count =
                          pile_cut_stretches(pile, TN_MIN(stretch_size, pile->size / tn_limits.threads), &starts),
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    work.stretch_starts = (const size_t *)starts.data;
    work.deal = pile_new_deal(tn_store_new_within(in_memory ? TN_SHARE_WORK : TN_SHARE_NONE), work.stretch_count,
                              2 * work.splitters.count + 1);
    tn_parallel(TN_MIN(work.stretch_count, (size_t)tn_limits.threads), pile_deal_stretches, &work);
    pile_push_buckets(work.deal, work.stretch_count, stack);

    tn_buffer_free(&sample);
    tn_buffer_free(&sorted);
    tn_buffer_free(&scratch);
    tn_buffer_free(&starts);
    tn_arena_free(&arena);
}

static void pile_push_rows(const tn_sort_partition *pile, tn_buffer *stack)
{
    for (tn_sort_partition part = *pile; part.end_row > pile->first_row; part.end_row = part.first_row) {
        part.first_row = part.end_row;
        for (part.size = 0; part.first_row > pile->first_row; part.first_row--) {
            size_t more = pile_slice_of(pile, part.first_row - 1).size;
            if (part.first_row < part.end_row && part.size + more > pile_usual_size())
                break;
            part.size += more;
        }
        pile_push(stack, part);
    }
}

void tn_sort_partition_divide(tn_sort_partition pile, tn_buffer *stack)
{
    if (pile.is_sorted)
        pile_push_rows(&pile, stack);
    else
        pile_deal_out(&pile, stack);
    tn_sort_partition_release(pile);
}
