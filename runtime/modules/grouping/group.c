/* Hash aggregation, with a table for each lane.
 *
 *     group    [ state ][ offset of its first row in its window ][ packed key ]
 *
 * The rows of keys that a full table turns away wait for a table of their own (tn_overflow), so no group
 * is ever split. While memory is plentiful the groups are read where they lie. Otherwise each table writes
 * them as a run, which can go to disk, in the order in which it made them. */
#include <tenon/grouping/group.h>

#include "modules/grouping/group.h"

#include <stdlib.h>

typedef struct group_sink {
    tn_sink sink;
    tn_group_spec spec;
    tn_set empty_set; /* gives the layout of groups */
    tn_group_table *lanes;
    tn_combiner *combiners; /* by thread */
    size_t allowance;       /* for the table of a partition */
    bool spilled, has_runs;
    tn_store_cursor runs[TN_LANES];
} group_sink;

static size_t group_heap_bytes(const tn_group_table *table)
{
    return table->heap.texts.size + tn_set_bytes(&table->heap.counted.set);
}

/* The heap goes on growing after the table is full, so room is left for it to double. */
static bool group_has_room(const group_sink *self, const tn_group_table *table)
{
    size_t more = tn_set_next_growth(&table->set) + group_heap_bytes(table) * (1 + self->spec.text_growth);
    size_t bytes = tn_set_bytes(&table->set) + group_heap_bytes(table);
    if (table->allowance)
        return !table->set.count || bytes + more <= table->allowance;
    return bytes < tn_limits.memory / 16 / TN_LANES || tn_memory_allows(TN_SHARE_TABLES, more * TN_LANES / 2);
}

static void group_start_window(tn_group_table *table, uint64_t number, char *state)
{
    tn_group_window *window = (void *)tn_heap_take(&table->heap.texts, sizeof *window, _Alignof(tn_group_window));
    *window = (tn_group_window){.number = number, .start = {&table->set, table->set.heap.last, state}};
    *(table->last_window ? &table->last_window->next : &table->first_window) = window;
    table->last_window = window;
}

TN_INLINE char *group_add(const group_sink *self, tn_group_table *table, tn_place place, tn_str key, uint64_t hash,
                          uint64_t position)
{
    char *state = tn_set_add(&table->set, place, key, hash);
    memset(state, 0, self->spec.state_size);
    const tn_group_offset offset = position % TN_GROUP_WINDOW;
    tn_pack_value(state + self->spec.state_size, &offset, sizeof offset);
    if (TN_UNLIKELY(!table->last_window || table->last_window->number != position / TN_GROUP_WINDOW))
        group_start_window(table, position / TN_GROUP_WINDOW, state);
    table->last_window->count++;
    return state;
}

static void group_update(const group_sink *self, tn_group_table *table, const tn_group_row *rows, size_t count)
{
    self->spec.update(rows, count, &table->heap);
    if (tn_buffer_size(&table->heap.pending))
        tn_group_heap_count_pending(&table->heap);
}

/* Folds records into their groups, and returns the last row's position. */
static uint64_t group_take(const group_sink *self, tn_group_table *table, tn_str records)
{
    tn_partitions *waiting = &table->overflow.partitions;
    uint64_t position = 0;
    tn_batch batch;
    tn_group_row rows[TN_BATCH];
    while (tn_batch_read(&batch, &records, &table->set.table)) {
        if (!waiting->count && !group_has_room(self, table))
            tn_overflow_start(&table->overflow);
        tn_set_reserve(&table->set, waiting->count ? 0 : batch.count);
        tn_batch_prefetch(&batch, &table->set.table, self->empty_set.prefix_size);

        const tn_table slots = table->set.table;
        size_t count = 0;
        for (size_t i = 0; i < batch.count; i++) {
            const tn_record *record = &batch.records[i];
            tn_place place = tn_batch_find(&batch, i, &slots);
            const char *arguments = tn_unpack_value(record->payload.ptr, &position, sizeof position);
            if (TN_UNLIKELY(position == TN_PARTIAL_STATE) && place.key)
                self->spec.merge((char *)place.key - self->empty_set.prefix_size, arguments);
            else if (place.key)
                rows[count++] = (tn_group_row){(char *)place.key - self->empty_set.prefix_size, arguments};
            else if (!waiting->count)
                rows[count++] =
                    (tn_group_row){group_add(self, table, place, record->key, batch.hashes[i], position), arguments};
            else
                tn_partitions_add(waiting, tn_batch_bytes(&batch, i), batch.hashes[i]);
        }
        group_update(self, table, rows, count);
        table->overflow.bytes_read += tn_batch_size(&batch);
    }
    return position;
}

static void group_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    group_sink *self = (group_sink *)sink;
    if (group_take(self, &self->lanes[lane], bytes) >> TN_POSITION_BITS != sequence)
        tn_fail(TN_EXIT_LIMIT, "too many rows to group: the limits are 2^%d chunks in a job and 2^%d rows from a chunk",
                64 - TN_POSITION_BITS, TN_POSITION_BITS);
}

static void group_prepare(tn_sink *sink, tn_buffer *buffer)
{
    group_sink *self = (group_sink *)sink;
    tn_combiner_fold(&self->combiners[tn_worker], &self->spec, buffer);
}

bool tn_group_find_states(tn_sink *groups, const tn_chunk *chunk, const tn_str *keys, size_t stride, size_t count,
                          void **states)
{
    const group_sink *self = (const group_sink *)groups;
    if (chunk->collecting || !count ||
        !tn_combiner_find(&self->combiners[tn_worker], keys, stride, self->spec.keyless ? 1 : count, states))
        return false;
    for (size_t i = 1; self->spec.keyless && i < count; i++)
        states[i] = states[0];
    return true;
}

static void group_merge_partial_states(group_sink *self)
{
    tn_buffer lanes[TN_LANES] = {0};
    for (unsigned worker = 0; worker < tn_limits.threads; worker++)
        tn_combiner_flush(&self->combiners[worker], &self->spec, lanes);
    tn_memory_release(self->combiners);
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        group_take(self, &self->lanes[lane], tn_buffer_text(&lanes[lane]));
        tn_buffer_free(&lanes[lane]);
    }
}

static char *group_only_state(const group_sink *self, tn_group_table *table)
{
    tn_str key = TN_STR("");
    tn_set_reserve(&table->set, 1);
    tn_place place = tn_table_find(&table->set.table, key, tn_hash(key));
    return place.key ? (char *)place.key - self->empty_set.prefix_size
                     : group_add(self, table, place, key, tn_hash(key), 0);
}

/* With no key every row is in one lane, which one thread commits at a time, so skipping the table pays. */
static void group_commit_keyless(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)sequence;
    group_sink *self = (group_sink *)sink;
    char *state = group_only_state(self, &self->lanes[lane]);
    tn_group_row rows[TN_BATCH];
    for (const char *at = bytes.ptr, *end = at + bytes.len; at < end;) {
        size_t count = 0;
        for (; count < TN_BATCH && at < end; count++) {
            tn_str payload;
            at = tn_unpack_text(at + tn_packed_size(0), &payload);
            rows[count] = (tn_group_row){state, payload.ptr + sizeof(uint64_t)};
        }
        group_update(self, &self->lanes[lane], rows, count);
    }
}

/* Completes the states, and frees what only served to find them. */
static void group_close_table(tn_group_table *table)
{
    tn_group_heap_finish_counts(&table->heap);
    tn_table_free(&table->set.table);
}

/* Writes the groups as a run, freeing each block of them on the way. Leaves the table with only its overflow. */
static tn_store *group_finish_table(const group_sink *self, tn_group_table *table)
{
    group_close_table(table);
    tn_run_writer run = tn_run_open(self->spilled ? TN_SHARE_NONE : TN_SHARE_WORK);
    for (const tn_group_window *window = table->first_window; window; window = window->next) {
        tn_set_cursor cursor = window->start;
        for (size_t i = 0; i < window->count; i++) {
            tn_str key;
            const char *state = tn_set_step(&cursor, &key);
            const tn_group_offset offset = tn_group_offset_of(&self->spec, state);
            tn_buffer *segment = tn_run_segment(&run, window->number);
            tn_pack_value(tn_buffer_push(segment, sizeof offset + sizeof(uint32_t)), &offset, sizeof offset);
            const size_t start = tn_buffer_size(segment);
            self->spec.finish(state, key, segment);
            const uint32_t size = (uint32_t)(tn_buffer_size(segment) - start);
            if (TN_UNLIKELY(size != tn_buffer_size(segment) - start))
                tn_fail(TN_EXIT_LIMIT, "the values of one group are longer than the limit of 4 GiB");
            tn_pack_value(segment->data + start - sizeof size, &size, sizeof size);
            tn_heap_free_before(&table->set.heap, cursor.block);
        }
    }
    tn_set_free(&table->set);
    tn_heap_free(&table->heap.texts);
    tn_partitions_close(&table->overflow.partitions);
    return tn_run_close(&run);
}

/* Returns `run`, the full table's own, merged with the groups of its overflow. */
static tn_store *group_take_overflow(const group_sink *self, const tn_group_table *full, tn_store *run)
{
    const tn_partitions *waiting = &full->overflow.partitions;
    tn_store_cursor runs[1 + TN_MOST_PARTITIONS] = {{.store = run}};
    for (unsigned i = 0; i < waiting->count; i++) {
        tn_group_table table = {
            .set = self->empty_set, .allowance = self->allowance, .overflow = tn_overflow_below(waiting, i)};
        for (tn_store_cursor cursor = {.store = waiting->stores[i]}; tn_store_next(&cursor);)
            group_take(self, &table, cursor.rest);
        tn_store_free(waiting->stores[i]);
        runs[1 + i].store = group_take_overflow(self, &table, group_finish_table(self, &table));
    }
    return tn_runs_merge(runs, 1 + waiting->count);
}

static void group_finish_lane(void *subject, size_t lane)
{
    group_sink *self = subject;
    if (self->has_runs)
        self->runs[lane].store = group_finish_table(self, &self->lanes[lane]);
    else
        group_close_table(&self->lanes[lane]);
}

static void group_finish_lane_on_disk(void *subject, size_t lane)
{
    group_sink *self = subject;
    self->runs[lane].store = group_take_overflow(self, &self->lanes[lane], self->runs[lane].store);
}

static void group_finish(tn_sink *sink)
{
    group_sink *self = (group_sink *)sink;
    group_merge_partial_states(self);
    if (self->spec.keyless)
        group_only_state(self, &self->lanes[tn_hash_lane(tn_hash(TN_STR("")))]);
    size_t bytes = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        bytes += tn_set_bytes(&self->lanes[lane].set) + group_heap_bytes(&self->lanes[lane]);
        self->spilled |= self->lanes[lane].overflow.partitions.count > 0;
    }
    /* A reader of tables copies a window, which at worst has all the groups, to memory that cannot be paged. */
    self->has_runs = self->spilled || !tn_memory_allows(TN_SHARE_WAITING, bytes);
    tn_parallel_over(bytes, TN_LANES, group_finish_lane, self);
    self->allowance = tn_memory_allowance() + 1;
    if (self->spilled)
        tn_parallel(TN_LANES, group_finish_lane_on_disk, self);
}

tn_sink *tn_group_open(const tn_group_spec *spec)
{
    group_sink *self = tn_alloc(sizeof *self);
    *self = (group_sink){
        .sink = {.lanes = TN_LANES,
                 .prepare = spec->merge ? group_prepare : NULL,
                 .commit = spec->keyless ? group_commit_keyless : group_commit,
                 .finish = group_finish},
        .spec = *spec,
        .empty_set = {.prefix_size = spec->state_size + sizeof(tn_group_offset), .alignment_mask = 7},
        .lanes = tn_memory_take(TN_LANES * sizeof *self->lanes),
    };
    self->combiners = tn_memory_take(tn_limits.threads * sizeof *self->combiners);
    for (unsigned worker = 0; worker < tn_limits.threads; worker++)
        self->combiners[worker] = (tn_combiner){.set = self->empty_set};
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        self->lanes[lane] = (tn_group_table){.set = self->empty_set};
    return &self->sink;
}

tn_source *tn_group_source(tn_sink *groups)
{
    group_sink *self = (group_sink *)groups;
    tn_source *source =
        self->has_runs ? tn_group_runs_source(self->runs) : tn_group_tables_source(self->lanes, &self->spec);
    if (self->has_runs)
        tn_memory_release(self->lanes);
    free(self);
    return source;
}
