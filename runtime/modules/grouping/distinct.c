#include <tenon/grouping/distinct.h>

#include "modules/spill/spillable.h"

#include <stdlib.h>

typedef struct unique_lane {
    _Alignas(64) tn_set set;
    size_t table_bytes, bytes; /* as others may read them */

    /* Once it has spilled: records of the keys seen, in which one may come more than once. */
    tn_store *kept, *last_asks;
} unique_lane;

struct tn_distinct {
    tn_spillable keeper;
    unsigned first_stage;
    unique_lane *lanes;
};

typedef struct unique_view {
    tn_distinct_keys sieve;
    const tn_visit *visit;
    uint64_t sifted;
    bool has_left;
    tn_buffer flags;
    tn_buffer new_bits; /* by number in the chunk, when it comes with answers */
} unique_view;

/* Tables grow at about the same time in all lanes, so there must be room for that. */
static bool unique_fits(tn_spillable *keeper)
{
    const tn_distinct *self = (tn_distinct *)keeper;
    size_t bytes = 0, table_bytes = 0;
    for (const unique_lane *lane = self->lanes; lane < self->lanes + TN_LANES; lane++) {
        bytes += __atomic_load_n(&lane->bytes, __ATOMIC_RELAXED);
        table_bytes += __atomic_load_n(&lane->table_bytes, __ATOMIC_RELAXED);
    }
    return !self->lanes->kept && (bytes < tn_limits.memory / 16 || tn_memory_allows(TN_SHARE_TABLES, table_bytes));
}

static void unique_arrive(void *subject, const tn_visit *visit)
{
    unique_view *view = subject;
    view->visit = visit;
    view->sieve.count = view->sifted = 0;
    view->has_left = visit->mode != TN_USE_DIRECT;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        tn_buffer_cut(&view->sieve.lanes[lane], 0);

    tn_buffer *bits = &view->new_bits;
    tn_buffer_cut(bits, 0);
    for (size_t at = 0; at < visit->answers.len; at += sizeof(uint64_t)) {
        uint64_t number = tn_load64(visit->answers.ptr + at);
        if (number / 8 >= tn_buffer_size(bits)) {
            size_t more = number / 8 + 64 - tn_buffer_size(bits);
            memset(tn_buffer_push(bits, more), 0, more);
        }
        ((unsigned char *)bits->data)[number / 8] |= 1 << number % 8;
    }
}

static void unique_sift_lane(unique_lane *lane, tn_str records, bool *flags, uint64_t first_number)
{
    tn_batch batch;
    bool is_new[TN_BATCH];
    while (tn_batch_read(&batch, &records, &lane->set.table)) {
        tn_set_add_batch(&lane->set, &batch, is_new);
        for (size_t i = 0; i < batch.count; i++)
            flags[tn_load64(batch.records[i].payload.ptr) - first_number] = is_new[i];
    }
    __atomic_store_n(&lane->bytes, tn_set_bytes(&lane->set), __ATOMIC_RELAXED);
    __atomic_store_n(&lane->table_bytes, tn_table_bytes(&lane->set.table), __ATOMIC_RELAXED);
}

static void unique_ask(const tn_visit *visit, tn_str records)
{
    for (const char *at = records.ptr; at < records.ptr + records.len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        tn_pack_value(tn_visit_ask(visit, record.key, sizeof(uint64_t)), record.payload.ptr, sizeof(uint64_t));
    }
}

const bool *tn_distinct_test(tn_distinct_keys *sieve, bool is_last)
{
    unique_view *view = (unique_view *)sieve;
    const tn_visit *visit = view->visit;
    tn_distinct *self = (tn_distinct *)visit->keeper;
    uint64_t first = view->sifted;
    bool *flags = (bool *)tn_buffer_reserve(&view->flags, sieve->count - first);

    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_str records = tn_buffer_text(&sieve->lanes[lane]);
        if (visit->mode == TN_USE_DIRECT && records.len) {
            tn_chunk_enter(visit->chunk, self->first_stage + lane);
            unique_sift_lane(&self->lanes[lane], records, flags, first);
        } else if (visit->mode == TN_USE_ASKING) {
            unique_ask(visit, records);
        }
        if (is_last && !view->has_left)
            tn_chunk_leave(visit->chunk, self->first_stage + lane);
        tn_buffer_empty(&sieve->lanes[lane], visit->chunk->allowance / 2);
    }
    view->has_left |= is_last;
    view->sifted = sieve->count;

    if (visit->mode == TN_USE_ANSWERED) {
        tn_str bits = tn_buffer_text(&view->new_bits);
        for (uint64_t number = first; number < sieve->count; number++)
            flags[number - first] = number / 8 < bits.len && (unsigned char)bits.ptr[number / 8] >> number % 8 & 1;
    }
    return visit->mode == TN_USE_DIRECT || visit->mode == TN_USE_ANSWERED ? flags : NULL;
}

static void unique_leave(void *subject)
{
    unique_view *view = subject;
    for (unsigned lane = 0; lane < TN_LANES && !view->has_left; lane++)
        tn_chunk_leave(view->visit->chunk, ((tn_distinct *)view->visit->keeper)->first_stage + lane);
}

static void unique_free_view(void *subject)
{
    unique_view *view = subject;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        tn_buffer_free(&view->sieve.lanes[lane]);
    tn_buffer_free(&view->flags);
    tn_buffer_free(&view->new_bits);
}

static void unique_spill(tn_spillable *keeper, unsigned number, tn_partition *partition)
{
    unique_lane *lane = &((tn_distinct *)keeper)->lanes[number];
    tn_buffer spare = {0};
    if (!lane->kept)
        lane->kept = tn_store_new_within(TN_SHARE_NONE);
    tn_str key;
    for (tn_set_walk walk = tn_set_start_walk(&lane->set); tn_set_step(&walk, &key);) {
        tn_buffer_cut(&spare, 0);
        tn_record_append(&spare, key, 0);
        tn_store_append(lane->kept, tn_buffer_text(&spare));
    }
    for (size_t block = 0; lane->last_asks && block < tn_store_block_count(lane->last_asks); block++)
        tn_store_append(lane->kept, tn_store_block(lane->last_asks, block, &spare));
    tn_store_spill(lane->kept);
    tn_store_free(lane->last_asks);
    lane->last_asks = NULL;
    tn_set_free(&lane->set);
    tn_buffer_free(&spare);
    partition->kept = lane->kept;
}

/* As if every key were new, and short. */
static size_t unique_memory_needed(const tn_partition *partition)
{
    return 4 * tn_store_size(partition->kept) + 2 * tn_store_size(partition->asks);
}

/* The answers are the numbers of the keys that are new. */
static void unique_add_store(tn_set *set, const tn_store *records, tn_framer *answers)
{
    tn_buffer spare = {0};
    tn_batch batch;
    bool is_new[TN_BATCH];
    for (size_t block = 0; block < tn_store_block_count(records); block++) {
        for (tn_str rest = tn_store_block(records, block, &spare); tn_batch_read(&batch, &rest, &set->table);) {
            tn_set_add_batch(set, &batch, is_new);
            for (size_t i = 0; answers && i < batch.count; i++) {
                const char *ask = batch.records[i].payload.ptr;
                tn_buffer *frame = tn_framer_for(answers, tn_chunk_number_at(ask));
                memcpy(tn_buffer_reserve(frame, sizeof(uint64_t)), ask + sizeof(uint32_t), sizeof(uint64_t));
                frame->at += is_new[i] * sizeof(uint64_t);
            }
        }
    }
    tn_buffer_free(&spare);
}

static void unique_answer(tn_spillable *keeper, const tn_partition *partition, tn_framer *out)
{
    (void)keeper;
    tn_set set = {0};
    unique_add_store(&set, partition->kept, NULL);
    unique_add_store(&set, partition->asks, out);
    tn_set_free(&set);
}

/* They join the kept keys only if another pipeline comes to ask. */
static void unique_keep_asks(tn_spillable *keeper, unsigned lane, tn_store *asks)
{
    ((tn_distinct *)keeper)->lanes[lane].last_asks = asks;
}

tn_distinct *tn_distinct_open(unsigned first_stage)
{
    tn_distinct *self = tn_alloc(sizeof *self);
    self->keeper = (tn_spillable){
        .remembers = true,
        .fits = unique_fits,
        .view_size = sizeof(unique_view),
        .arrive = unique_arrive,
        .leave = unique_leave,
        .free_view = unique_free_view,
        .spill = unique_spill,
        .memory_needed = unique_memory_needed,
        .answer = unique_answer,
        .keep_asks = unique_keep_asks,
    };
    self->first_stage = first_stage;
    self->lanes = tn_memory_take_zeroed(TN_LANES * sizeof *self->lanes);
    return self;
}

tn_spillable *tn_distinct_spillable(tn_distinct *set)
{
    return &set->keeper;
}

void tn_distinct_free(tn_distinct *set)
{
    for (unique_lane *lane = set->lanes; lane < set->lanes + TN_LANES; lane++) {
        tn_set_free(&lane->set);
        tn_store_free(lane->kept);
        tn_store_free(lane->last_asks);
    }
    tn_memory_release(set->lanes);
    free(set);
}
