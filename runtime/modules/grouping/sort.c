#include <tenon/grouping/sort.h>

#include "core/store/set.h"
#include "modules/grouping/sort_partition.h"
#include "modules/grouping/sorted_source.h"

#include <stdlib.h>

/* With a limit, records gather in `best`, which is sorted and cut back whenever it has doubled.
 * Its last key is then a bar that later records must pass. If the limit proves too large for
 * that, the records go to the store like those of any sort. */

enum { SORT_FEWEST_TO_CUT = 1024, SORT_MOST_BEST_BYTES = 16 << 20 };

typedef struct sort_sink {
    tn_sort base;
    uint64_t limit;
    tn_store *records;

    bool keeps_best;
    tn_buffer best;
    size_t best_count;

    pthread_rwlock_t bar_lock;
    tn_buffer bar; /* a packed key, or nothing yet */
} sort_sink;

TN_INLINE bool sort_passes(tn_str key, tn_str bar, uint64_t bar_word)
{
    uint64_t word = tn_key_word(key, 0);
    return TN_LIKELY(word != bar_word) ? word < bar_word : tn_str_compare(key, bar) < 0;
}

/* The bar was set by earlier rows, so a record that only equals it is out. */
static void sort_drop_losers(tn_sink *sink, tn_buffer *buffer)
{
    sort_sink *self = (sort_sink *)sink;
    pthread_rwlock_rdlock(&self->bar_lock);
    if (tn_buffer_size(&self->bar)) {
        tn_str bar;
        tn_unpack_text(self->bar.data, &bar);
        uint64_t bar_word = tn_key_word(bar, 0);
        char *kept = buffer->data;
        for (const char *at = buffer->data, *next; at < buffer->at; at = next) {
            tn_record record;
            next = tn_record_read(at, &record);
            if (sort_passes(record.key, bar, bar_word))
                kept = (char *)memmove(kept, at, (size_t)(next - at)) + (next - at);
        }
        buffer->at = kept;
    }
    pthread_rwlock_unlock(&self->bar_lock);
}

static void sort_cut_best(sort_sink *self)
{
    tn_buffer scratch = {0}, cut = {0};
    self->best_count = tn_records_sort(tn_buffer_text(&self->best), self->limit, &scratch, &cut);
    tn_buffer_free(&scratch);
    tn_buffer_free(&self->best);
    self->best = cut;

    tn_record last = {.key = TN_STR("")};
    for (const char *at = cut.data; at < cut.at;)
        at = tn_record_read(at, &last);
    pthread_rwlock_wrlock(&self->bar_lock);
    tn_buffer_cut(&self->bar, 0);
    tn_key_pack(tn_buffer_push(&self->bar, tn_packed_size(last.key.len)), last.key);
    __atomic_store_n(&self->base.bar_word, tn_key_word(last.key, 0), __ATOMIC_RELAXED);
    pthread_rwlock_unlock(&self->bar_lock);
}

static void sort_store_best(tn_sink *sink)
{
    sort_sink *self = (sort_sink *)sink;
    tn_store_append(self->records, tn_buffer_text(&self->best));
    tn_buffer_free(&self->best);
    self->keeps_best = false;
}

static void sort_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    sort_sink *self = (sort_sink *)sink;
    if (!self->keeps_best) {
        tn_store_append(self->records, bytes);
        return;
    }
    tn_buffer_append(&self->best, bytes.ptr, bytes.len);
    self->best_count += tn_records_count(bytes);
    if (self->best_count >= SORT_FEWEST_TO_CUT && self->best_count / 2 >= self->limit)
        sort_cut_best(self);
    if (tn_buffer_size(&self->best) > TN_MIN(tn_limits.memory / 32, (size_t)SORT_MOST_BEST_BYTES))
        sort_store_best(sink);
}

tn_sink *tn_sort_open(uint64_t limit)
{
    sort_sink *self = tn_alloc(sizeof *self);
    *self = (sort_sink){
        .base.bar_word = UINT64_MAX,
        .base.sink = {.lanes = 1,
                      .prepare = limit == TN_NO_LIMIT ? NULL : sort_drop_losers,
                      .commit = sort_commit,
                      .finish = sort_store_best},
        .limit = limit,
        .records = tn_store_new(),
        .keeps_best = limit != TN_NO_LIMIT,
    };
    pthread_rwlock_init(&self->bar_lock, NULL);
    return &self->base.sink;
}

tn_source *tn_sort_source(tn_sink *sorted)
{
    sort_sink *self = (sort_sink *)sorted;
    tn_source *source = tn_sorted_source(self->records, self->limit);
    pthread_rwlock_destroy(&self->bar_lock);
    tn_buffer_free(&self->bar);
    free(self);
    return source;
}
