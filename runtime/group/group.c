#include <tenon/group.h>

#include "group/heap.h"
#include "group/sorted_source.h"
#include "store/partitions.h"

#include <stdlib.h>

/*     group    [ state ][ position of its first row ][ packed key ]
 *
 * Once a table is full, it goes on with the groups that it has, and the rows of new keys wait on
 * disk for a table of their own. So no group is ever split. Finished groups are sorted by position. */

typedef struct group_table {
    _Alignas(64) tn_set set;
    tn_group_heap heap;
    size_t allowance; /* zero for a lane's table, which shares what there is */
    size_t bytes_read, bytes_expected;
    unsigned depth;
    tn_partitions *waiting; /* NULL until it is full */
} group_table;

typedef struct group_sink {
    tn_sink sink;
    tn_group_spec spec;
    size_t key_offset, alignment;
    group_table *lanes;
    size_t allowance;

    pthread_mutex_t lock;
    tn_store *finished; /* records whose key is a position, and whose payload is the group's record */
} group_sink;

static size_t group_table_bytes(const group_table *table)
{
    return tn_set_bytes(&table->set) + tn_group_heap_bytes(&table->heap);
}

/* Groups that gather values go on growing when no more are let in, so they must stop sooner. */
static bool group_has_room(const group_table *table)
{
    size_t more = tn_set_next_growth(&table->set) + tn_group_heap_bytes(&table->heap), bytes = group_table_bytes(table);
    if (table->allowance)
        return !table->set.count || bytes + more <= table->allowance;
    return bytes < tn_limits.memory / 16 / TN_LANES || tn_memory_allows(TN_SHARE_TABLES, more * TN_LANES / 2);
}

TN_INLINE char *group_add(const group_sink *self, group_table *table, tn_place place, tn_str key, uint64_t hash,
                          uint64_t position)
{
    char *state = tn_set_add(&table->set, place, key, hash, self->key_offset, self->alignment);
    memset(state, 0, self->spec.state_size);
    tn_pack_value(state + self->spec.state_size, &position, sizeof position);
    return state;
}

static void group_update(const group_sink *self, group_table *table, const tn_group_row *rows, size_t count)
{
    self->spec.update(rows, count, &table->heap);
    if (tn_buffer_size(&table->heap.pending))
        tn_group_heap_count_pending(&table->heap);
}

/* Returns the last row's position. */
static uint64_t group_take(const group_sink *self, group_table *table, tn_str records)
{
    uint64_t position = 0;
    tn_batch batch;
    tn_group_row rows[TN_BATCH];
    while (tn_batch_read(&batch, &records, &table->set.table)) {
        if (!table->waiting && !group_has_room(table))
            table->waiting = tn_partitions_for_the_rest(table->bytes_read, table->bytes_expected, table->depth);
        tn_set_reserve(&table->set, table->waiting ? 0 : batch.count);
        tn_batch_peek(&batch, &table->set.table, self->key_offset);

        const tn_table slots = table->set.table;
        size_t count = 0;
        for (size_t i = 0; i < batch.count; i++) {
            const tn_record *record = &batch.records[i];
            tn_place place = tn_table_find(&slots, record->key, batch.hashes[i]);
            const char *arguments = tn_unpack_value(record->payload.ptr, &position, sizeof position);
            if (place.key)
                rows[count++] = (tn_group_row){(char *)place.key - self->key_offset, arguments};
            else if (!table->waiting)
                rows[count++] =
                    (tn_group_row){group_add(self, table, place, record->key, batch.hashes[i], position), arguments};
            else
                tn_partitions_add(table->waiting, tn_batch_bytes(&batch, i), batch.hashes[i]);
        }
        group_update(self, table, rows, count);
        table->bytes_read += tn_batch_size(&batch);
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

static char *group_only_state(const group_sink *self, group_table *table)
{
    tn_str key = TN_STR("");
    tn_set_reserve(&table->set, 1);
    tn_place place = tn_table_find(&table->set.table, key, tn_hash(key));
    return place.key ? (char *)place.key - self->key_offset : group_add(self, table, place, key, tn_hash(key), 0);
}

/* This runs for one chunk at a time, so it is worth leaving out the table. */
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

static void group_hand_in(group_sink *self, tn_buffer *records)
{
    pthread_mutex_lock(&self->lock);
    tn_store_append(self->finished, tn_buffer_text(records));
    pthread_mutex_unlock(&self->lock);
    tn_buffer_cut(records, 0);
}

/* Leaves the table with nothing but the rows that wait. */
static void group_finish_table(group_sink *self, group_table *table)
{
    enum { LOOK_AHEAD = 32 };
    tn_group_heap_finish_counts(&table->heap);
    const tn_table *slots = &table->set.table;
    tn_buffer record = {0}, records = {0};
    size_t enough = TN_MIN(tn_memory_block_size(), tn_limits.chunk_bytes);
    for (size_t slot = 0; slot < tn_table_slot_count(slots); slot++) {
        const char *ahead = slot + LOOK_AHEAD < tn_table_slot_count(slots) ? tn_table_key(slots, slot + LOOK_AHEAD) : NULL;
        if (ahead) {
            __builtin_prefetch(ahead - self->key_offset);
            __builtin_prefetch(ahead + 16);
        }
        const char *packed = tn_table_key(slots, slot);
        if (!packed)
            continue;
        tn_str key;
        tn_unpack_text(packed, &key);
        tn_buffer_cut(&record, 0);
        self->spec.finish(packed - self->key_offset, key, &record);

        uint64_t position = __builtin_bswap64(tn_load64(packed - sizeof position));
        size_t size = tn_buffer_size(&record);
        char *at = tn_buffer_push(&records, tn_packed_size(sizeof position) + tn_packed_size(size));
        tn_put(tn_pack_length(tn_pack_value(tn_pack_length(at, sizeof position), &position, sizeof position), size),
               tn_buffer_text(&record));
        if (tn_buffer_size(&records) >= enough)
            group_hand_in(self, &records);
    }
    group_hand_in(self, &records);
    tn_buffer_free(&record);
    tn_buffer_free(&records);
    tn_set_free(&table->set);
    tn_heap_free(&table->heap.texts);
    if (table->waiting)
        tn_partitions_close(table->waiting);
}

static void group_take_waiting(group_sink *self, const group_table *full)
{
    for (unsigned i = 0; full->waiting && i < full->waiting->count; i++) {
        tn_store *rows = full->waiting->stores[i];
        group_table table = {.allowance = self->allowance, .bytes_expected = tn_store_size(rows), .depth = full->depth + 1};
        tn_buffer spare = {0};
        for (size_t block = 0; block < tn_store_block_count(rows); block++)
            group_take(self, &table, tn_store_block(rows, block, &spare));
        tn_buffer_free(&spare);
        tn_store_free(rows);
        group_finish_table(self, &table);
        group_take_waiting(self, &table);
    }
    free(full->waiting);
}

static void group_finish_lane(void *subject, size_t lane)
{
    group_sink *self = subject;
    group_finish_table(self, &self->lanes[lane]);
}

static void group_finish_lane_on_disk(void *subject, size_t lane)
{
    group_sink *self = subject;
    group_take_waiting(self, &self->lanes[lane]);
}

static void group_finish(tn_sink *sink)
{
    group_sink *self = (group_sink *)sink;
    if (self->spec.keyless)
        group_only_state(self, &self->lanes[tn_hash_lane(tn_hash(TN_STR("")))]);
    size_t bytes = 0;
    bool spilled = false;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        bytes += group_table_bytes(&self->lanes[lane]);
        spilled |= self->lanes[lane].waiting != NULL;
    }
    self->finished = tn_store_new_within(spilled ? TN_SHARE_NONE : TN_SHARE_TABLES);
    tn_parallel_over(bytes, TN_LANES, group_finish_lane, self);
    self->allowance = tn_memory_allowance() + 1;
    if (spilled)
        tn_parallel(TN_LANES, group_finish_lane_on_disk, self);
}

tn_sink *tn_group_open(const tn_group_spec *spec)
{
    group_sink *self = tn_alloc(sizeof *self);
    *self = (group_sink){
        .sink = {.lanes = TN_LANES, .commit = spec->keyless ? group_commit_keyless : group_commit, .finish = group_finish},
        .spec = *spec,
        .key_offset = spec->state_size + sizeof(uint64_t),
        .alignment = spec->state_size % 16 ? 8 : 16,
        .lanes = tn_memory_take_zeroed(TN_LANES * sizeof *self->lanes),
    };
    pthread_mutex_init(&self->lock, NULL);
    return &self->sink;
}

tn_source *tn_group_source(tn_sink *groups)
{
    group_sink *self = (group_sink *)groups;
    tn_source *source = tn_sorted_source(self->finished, TN_NO_LIMIT, true);
    pthread_mutex_destroy(&self->lock);
    tn_memory_release(self->lanes);
    free(self);
    return source;
}
