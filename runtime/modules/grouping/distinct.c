/* A distinct set as a spillable. Its answers to a chunk are the numbers of the keys that are new. */
#include <tenon/grouping/distinct.h>

#include "modules/grouping/set.h"
#include "modules/spill/spillable.h"

#include <stdlib.h>

typedef struct distinct_lane {
    _Alignas(64) tn_set set;
    size_t table_bytes, bytes; /* atomic copies, for the thread that claims chunks */

    /* Once it has spilled: records of the keys seen, in which one may come more than once. */
    tn_store *seen;
    tn_store *last_requests; /* join `seen` only if another pipeline probes the set */
} distinct_lane;

struct tn_distinct {
    tn_spillable spillable;
    unsigned first_stage;
    distinct_lane *lanes;
};

typedef struct distinct_view {
    tn_distinct_keys keys;
    const tn_use_context *context;
    uint64_t tested; /* how many of the chunk's keys */
    bool has_left;   /* the ordered stages */
    tn_buffer flags;
    tn_buffer new_bits; /* by number in the chunk, when it comes with answers */
} distinct_view;

/* Tables grow at about the same time in all lanes, so there must be room for that. */
static bool distinct_fits(tn_spillable *spillable)
{
    const tn_distinct *self = (tn_distinct *)spillable;
    size_t bytes = 0, table_bytes = 0;
    for (const distinct_lane *lane = self->lanes; lane < self->lanes + TN_LANES; lane++) {
        bytes += __atomic_load_n(&lane->bytes, __ATOMIC_RELAXED);
        table_bytes += __atomic_load_n(&lane->table_bytes, __ATOMIC_RELAXED);
    }
    return !self->lanes->seen && (bytes < tn_limits.memory / 16 || tn_memory_allows(TN_SHARE_TABLES, table_bytes));
}

static void distinct_begin_chunk(void *subject, const tn_use_context *context)
{
    distinct_view *view = subject;
    view->context = context;
    view->keys.count = view->tested = 0;
    view->has_left = context->use->mode != TN_USE_IN_MEMORY;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        tn_buffer_cut(&view->keys.lanes[lane], 0);

    tn_buffer *bits = &view->new_bits;
    tn_buffer_cut(bits, 0);
    for (size_t at = 0; at < tn_buffer_size(&context->answers.bytes); at += sizeof(uint64_t)) {
        uint64_t number = tn_load64(context->answers.bytes.data + at);
        if (number / 8 >= tn_buffer_size(bits)) {
            size_t more = number / 8 + 64 - tn_buffer_size(bits);
            memset(tn_buffer_push(bits, more), 0, more);
        }
        ((unsigned char *)bits->data)[number / 8] |= 1 << number % 8;
    }
}

/* Adds the keys of a batch, and says which were new. */
static void distinct_add_batch(tn_set *set, tn_batch *batch, bool *is_new)
{
    tn_set_reserve(set, batch->count);
    tn_batch_prefetch(batch, &set->table, 0);
    for (size_t i = 0; i < batch->count; i++) {
        tn_place place = tn_batch_find(batch, i, &set->table);
        is_new[i] = !place.key;
        if (!place.key)
            tn_set_add(set, place, batch->records[i].key, batch->hashes[i]);
    }
}

static void distinct_test_lane(distinct_lane *lane, tn_str records, bool *flags, uint64_t first_number)
{
    tn_batch batch;
    bool is_new[TN_BATCH];
    while (tn_batch_read(&batch, &records, &lane->set.table)) {
        distinct_add_batch(&lane->set, &batch, is_new);
        for (size_t i = 0; i < batch.count; i++)
            flags[tn_load64(batch.records[i].payload.ptr) - first_number] = is_new[i];
    }
    __atomic_store_n(&lane->bytes, tn_set_bytes(&lane->set), __ATOMIC_RELAXED);
    __atomic_store_n(&lane->table_bytes, tn_set_table_bytes(&lane->set), __ATOMIC_RELAXED);
}

static void distinct_request(const tn_use_context *context, tn_str records)
{
    for (const char *at = records.ptr; at < records.ptr + records.len;) {
        tn_record record;
        at = tn_record_read(at, &record);
        tn_pack_value(tn_request_add(context, record.key, sizeof(uint64_t)), record.payload.ptr, sizeof(uint64_t));
    }
}

const bool *tn_distinct_test(tn_distinct_keys *keys, bool is_last)
{
    distinct_view *view = (distinct_view *)keys;
    const tn_use_context *context = view->context;
    tn_distinct *self = (tn_distinct *)context->use->spillable;
    uint64_t first = view->tested;
    bool *flags = (bool *)tn_buffer_reserve(&view->flags, keys->count - first);

    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_str records = tn_buffer_text(&keys->lanes[lane]);
        if (context->use->mode == TN_USE_IN_MEMORY && records.len) {
            tn_chunk_enter(context->chunk, self->first_stage + lane);
            distinct_test_lane(&self->lanes[lane], records, flags, first);
        } else if (context->use->mode == TN_USE_REQUESTING) {
            distinct_request(context, records);
        }
        if (is_last && !view->has_left)
            tn_chunk_leave(context->chunk, self->first_stage + lane);
        tn_buffer_empty(&keys->lanes[lane], context->chunk->allowance / 2);
    }
    view->has_left |= is_last;
    view->tested = keys->count;

    if (context->use->mode == TN_USE_ANSWERED) {
        tn_str bits = tn_buffer_text(&view->new_bits);
        for (uint64_t number = first; number < keys->count; number++)
            flags[number - first] = number / 8 < bits.len && (unsigned char)bits.ptr[number / 8] >> number % 8 & 1;
    }
    return context->use->mode == TN_USE_IN_MEMORY || context->use->mode == TN_USE_ANSWERED ? flags : NULL;
}

static void distinct_end_chunk(void *subject)
{
    distinct_view *view = subject;
    for (unsigned lane = 0; lane < TN_LANES && !view->has_left; lane++)
        tn_chunk_leave(view->context->chunk, ((tn_distinct *)view->context->use->spillable)->first_stage + lane);
}

static void distinct_free_view(void *subject)
{
    distinct_view *view = subject;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        tn_buffer_free(&view->keys.lanes[lane]);
    tn_buffer_free(&view->flags);
    tn_buffer_free(&view->new_bits);
}

static void distinct_spill(tn_spillable *spillable, unsigned number, tn_partition_pair *pair)
{
    distinct_lane *lane = &((tn_distinct *)spillable)->lanes[number];
    if (!lane->seen)
        lane->seen = tn_store_new_within(TN_SHARE_NONE);
    tn_buffer record = {0};
    tn_str key;
    for (tn_set_cursor cursor = tn_set_first(&lane->set); tn_set_next(&cursor, &key);) {
        tn_buffer_cut(&record, 0);
        tn_record_append(&record, key, 0);
        tn_store_append(lane->seen, tn_buffer_text(&record));
    }
    for (tn_store_cursor cursor = {.store = lane->last_requests}; cursor.store && tn_store_next(&cursor);)
        tn_store_append(lane->seen, cursor.rest);
    tn_store_spill(lane->seen);
    tn_store_free(lane->last_requests);
    tn_set_free(&lane->set);
    tn_buffer_free(&record);
    lane->last_requests = pair->requests;
    pair->build = lane->seen;
}

/* As if every key were new, and short. */
static size_t distinct_memory_needed(const tn_partition_pair *pair)
{
    return 4 * tn_store_size(pair->build) + 2 * tn_store_size(pair->requests);
}

static void distinct_answer(tn_spillable *spillable, const tn_partition_pair *pair, tn_run_writer *out)
{
    (void)spillable;
    tn_set set = {0};
    tn_batch batch;
    bool is_new[TN_BATCH];
    for (tn_store_cursor cursor = {.store = pair->build}; tn_batch_read_store(&batch, &cursor, &set.table);)
        distinct_add_batch(&set, &batch, is_new);
    for (tn_store_cursor cursor = {.store = pair->requests}; tn_batch_read_store(&batch, &cursor, &set.table);) {
        distinct_add_batch(&set, &batch, is_new);
        for (size_t i = 0; i < batch.count; i++) {
            const char *number = batch.records[i].payload.ptr + sizeof(uint32_t);
            tn_buffer *segment = tn_run_segment(out, tn_request_chunk(&batch.records[i]));
            memcpy(tn_buffer_reserve(segment, sizeof(uint64_t)), number, sizeof(uint64_t));
            segment->at += is_new[i] * sizeof(uint64_t);
        }
    }
    tn_set_free(&set);
}

tn_distinct *tn_distinct_open(unsigned first_stage)
{
    tn_distinct *self = tn_alloc(sizeof *self);
    self->spillable = (tn_spillable){
        .is_stateful = true,
        .fits = distinct_fits,
        .view_size = sizeof(distinct_view),
        .begin_chunk = distinct_begin_chunk,
        .end_chunk = distinct_end_chunk,
        .free_view = distinct_free_view,
        .spill = distinct_spill,
        .memory_needed = distinct_memory_needed,
        .answer = distinct_answer,
    };
    self->first_stage = first_stage;
    self->lanes = tn_memory_take_zeroed(TN_LANES * sizeof *self->lanes);
    return self;
}

tn_spillable *tn_distinct_spillable(tn_distinct *set)
{
    return &set->spillable;
}

void tn_distinct_free(tn_distinct *set)
{
    for (distinct_lane *lane = set->lanes; lane < set->lanes + TN_LANES; lane++) {
        tn_set_free(&lane->set);
        tn_store_free(lane->seen);
        tn_store_free(lane->last_requests);
    }
    tn_memory_release(set->lanes);
    free(set);
}
