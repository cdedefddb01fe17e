#include <tenon/join/join.h>

#include "core/join/direct.h"
#include "core/join/lookup.h"
#include "core/join/origins.h"
#include "core/store/temp_file.h"

#include <stdlib.h>

enum {
    LOOKUP_TABLE_ROW_BYTES = 16, /* a slot, and an allowance for lists */
    LOOKUP_MISSES_PER_CHUNK = 512,
    LOOKUP_MISS_BYTES = 32 << 10,
    LOOKUP_LONGEST_COPIED_LIST = 16, /* a longer one is not copied into the answers of each chunk that asks */
};

typedef struct lookup_lane {
    _Alignas(64) size_t count;
    bool is_bare; /* its origins are set aside */
    tn_origins origins;
} lookup_lane;

typedef struct lookup_sink {
    tn_sink sink;
    tn_spillable keeper;
    tn_lookup_spec spec;
    lookup_lane *lanes;
    tn_store *records[TN_LANES];
    tn_record_index indexes[TN_LANES];
    tn_direct direct;
    size_t usual_size; /* of a record */
    bool spilled;

    pthread_mutex_t lock;
    tn_buffer misses;
} lookup_sink;

static lookup_sink *lookup_of(tn_spillable *keeper)
{
    return (lookup_sink *)((char *)keeper - offsetof(lookup_sink, keeper));
}

static bool lookup_has_ranges(const lookup_sink *self)
{
    return self->spec.has_low || self->spec.has_high;
}

static void lookup_put_origins_back(lookup_sink *self, size_t number)
{
    lookup_lane *lane = &self->lanes[number];
    if (lane->is_bare)
        self->records[number] = tn_origins_put_back(&lane->origins, self->records[number]);
    lane->is_bare = false;
}

static void lookup_commit(tn_sink *sink, unsigned number, tn_str bytes, uint64_t sequence)
{
    (void)sequence;
    lookup_sink *self = (lookup_sink *)sink;
    lookup_lane *lane = &self->lanes[number];
    if (tn_store_has_spilled(self->records[number]))
        lookup_put_origins_back(self, number);
    if (lane->is_bare) {
        lane->count += tn_origins_set_aside(&lane->origins, bytes, self->records[number]);
    } else {
        lane->count += tn_records_count(bytes);
        tn_store_append(self->records[number], bytes);
    }
}

/* Fails for a bare lane in which a key needs a list. */
static bool lookup_try_to_index(lookup_sink *self, size_t number)
{
    const lookup_lane *lane = &self->lanes[number];
    const tn_store *records = self->records[number];
    tn_index_source source = {.block_count = tn_store_block_count(records),
                              .count = lane->count,
                              .spec = &self->spec,
                              .is_bare = lane->is_bare};
    tn_str *blocks = tn_alloc((source.block_count + 1) * sizeof *blocks);
    for (size_t block = 0; block < source.block_count; block++)
        blocks[block] = tn_store_block(records, block, &(tn_buffer){0});
    source.blocks = blocks;
    bool indexed = tn_record_index_build(&self->indexes[number], &source);
    free(blocks);
    return indexed;
}

static void lookup_index_lane(void *subject, size_t lane)
{
    lookup_sink *self = subject;
    if (!lookup_try_to_index(self, lane)) {
        lookup_put_origins_back(self, lane);
        lookup_try_to_index(self, lane);
    }
    tn_buffer_free(&self->lanes[lane].origins.steps);

    tn_record_index *index = &self->indexes[lane];
    for (size_t slot = 0; lookup_has_ranges(self) && slot < tn_table_slot_count(&index->table); slot++) {
        const char *packed = tn_table_key(&index->table, slot);
        const char *key_end = packed ? tn_unpack_text(packed, &(tn_str){0}) : NULL;
        if (key_end && tn_packed_is_null(key_end))
            tn_ranges_build(tn_stub_list(key_end), &self->spec, &index->heap);
    }
}

static void lookup_spill_lane(void *subject, size_t lane)
{
    lookup_sink *self = subject;
    tn_store_spill(self->records[lane]);
    lookup_put_origins_back(self, lane);
    tn_store_spill(self->records[lane]);
}

static void lookup_finish(tn_sink *sink)
{
    lookup_sink *self = (lookup_sink *)sink;
    size_t bytes = 0, count = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        self->spilled |= tn_store_has_spilled(self->records[lane]);
        bytes += tn_store_size(self->records[lane]);
        count += self->lanes[lane].count;
    }
    self->usual_size = bytes / TN_MAX(count, (size_t)1);
    size_t index_bytes =
        count * (LOOKUP_TABLE_ROW_BYTES + self->spec.origin_size + (lookup_has_ranges(self) ? TN_RANGE_ROW_BYTES : 0));
    /* Spilling costs the main flow a pass, which is too much to pay for a little memory. */
    self->spilled |= index_bytes > tn_memory_block_size() && !tn_memory_allows(TN_SHARE_TABLES, index_bytes);
    tn_parallel_over(bytes, TN_LANES, self->spilled ? lookup_spill_lane : lookup_index_lane, self);

    bool lanes_are_alike = true;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        lanes_are_alike &= self->lanes[lane].is_bare == self->lanes[0].is_bare;
    if (!self->spilled && !self->spec.key_parts && lanes_are_alike)
        self->direct = tn_direct_build(self->indexes);
}

static bool lookup_fits(tn_spillable *keeper)
{
    return !lookup_of(keeper)->spilled;
}

static size_t lookup_misses_wanted(lookup_sink *self, const tn_chunk *chunk)
{
    if (!self->spec.name || !self->spec.key_parts || chunk->collecting)
        return 0;
    pthread_mutex_lock(&self->lock);
    bool has_room = tn_buffer_size(&self->misses) < LOOKUP_MISS_BYTES;
    pthread_mutex_unlock(&self->lock);
    return has_room ? LOOKUP_MISSES_PER_CHUNK : 0;
}

enum { LOOKUP_CACHED_BYTES = 128 << 10 };

static bool lookup_defers(const tn_visit *visit)
{
    return visit->mode == TN_USE_WAITING || visit->mode == TN_USE_ASKING;
}

/* Many answers are in paged memory, and are counted a batch at a time so that their pages can be handed back. */
static size_t lookup_count_answers(tn_str answers)
{
    if (answers.len <= TN_SMALLEST_PAGED_BUFFER)
        return tn_records_count(answers);
    size_t count = 0;
    for (tn_batch batch; tn_batch_read(&batch, &answers, NULL); count += batch.count) {
        if (tn_batch_size(&batch) > TN_BYTES_BETWEEN_TRIMS)
            tn_temp_trim();
    }
    return count;
}

/* Unless the lookup is in memory, all lanes share one table of the chunk's answers, which is empty if there are none
 * yet. */
static void lookup_arrive(void *subject, const tn_visit *visit)
{
    tn_lookup_view *view = subject;
    lookup_sink *self = lookup_of(visit->keeper);
    view->visit = visit;
    view->index.misses_wanted = lookup_defers(visit) ? SIZE_MAX : lookup_misses_wanted(self, visit->chunk);
    bool in_memory = visit->mode == TN_USE_DIRECT;
    if (!in_memory)
        tn_record_index_build(
            &view->answers,
            &(tn_index_source){&visit->answers, 1, lookup_count_answers(visit->answers), &self->spec, false});
    size_t buckets = 0, list_bytes = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        view->index.tables[lane] = in_memory ? self->indexes[lane].table : view->answers.table;
        view->index.left_out[lane] = self->lanes[lane].is_bare ? sizeof(tn_origin) : 0;
        buckets += view->index.tables[lane].bucket_count;
        list_bytes += (in_memory ? &self->indexes[lane] : &view->answers)->heap.size;
    }
    view->index.direct = in_memory ? self->direct : (tn_direct){0};
    view->index.fetches_lists =
        list_bytes > buckets * sizeof(tn_bucket) / 4 && list_bytes > LOOKUP_CACHED_BYTES / 4 && buckets > TN_LANES;
    view->index.reach = TN_MIN(self->usual_size + 24, (size_t)64);
}

bool tn_index_note_miss(tn_index *index, tn_str key)
{
    tn_lookup_view *view = (tn_lookup_view *)index;
    if (view->visit->mode == TN_USE_ASKING)
        tn_visit_ask(view->visit, key, 0);
    if (lookup_defers(view->visit))
        return true;
    index->misses_wanted--;
    if (key.len < TN_PACKED_NULL)
        tn_key_pack(tn_buffer_push(&view->misses, tn_packed_size(key.len)), key);
    return false;
}

static void lookup_leave(void *subject)
{
    tn_lookup_view *view = subject;
    lookup_sink *self = lookup_of(view->visit->keeper);
    tn_record_index_free(&view->answers);
    if (!tn_buffer_size(&view->misses))
        return;
    pthread_mutex_lock(&self->lock);
    tn_buffer_append(&self->misses, view->misses.data, tn_buffer_size(&view->misses));
    pthread_mutex_unlock(&self->lock);
    tn_buffer_cut(&view->misses, 0);
}

static void lookup_free_view(void *subject)
{
    tn_lookup_view *view = subject;
    tn_buffer_free(&view->misses);
    tn_buffer_free(&view->places);
    tn_buffer_free(&view->narrowed);
}

static void lookup_spill(tn_spillable *keeper, unsigned lane, tn_partition *partition)
{
    partition->kept = lookup_of(keeper)->records[lane];
    partition->kept_count = lookup_of(keeper)->lanes[lane].count;
}

static size_t lookup_memory_needed(const tn_partition *partition)
{
    return tn_store_size(partition->kept) + partition->kept_count * (LOOKUP_TABLE_ROW_BYTES + 2 * sizeof(uint32_t));
}

static tn_str lookup_whole(const char *packed)
{
    return (tn_str){packed, (size_t)(tn_unpack_text(packed, &(tn_str){0}) - packed)};
}

static const tn_list *lookup_page_out(const lookup_sink *self, const tn_list *list, tn_heap *paged)
{
    tn_list *copy = (tn_list *)tn_heap_take(paged, sizeof *list + list->count * sizeof(char *), 8);
    *copy = *list;
    for (size_t i = 0; i < list->count; i++) {
        tn_str payload = lookup_whole(list->payloads[i]);
        copy->payloads[i] = memcpy(tn_heap_take(paged, payload.len, 1), payload.ptr, payload.len);
    }
    tn_ranges_build(copy, &self->spec, paged);
    return copy;
}

TN_INLINE void lookup_add_answer(tn_buffer *out, tn_place place, const char *packed_payload)
{
    tn_str key = {place.key, (size_t)(place.key_end - place.key)}, payload = lookup_whole(packed_payload);
    out->at = tn_put(tn_put(tn_buffer_reserve(out, key.len + payload.len), key), payload);
}

static void lookup_add_list(const lookup_sink *self, tn_buffer *out, tn_place place, tn_str key, tn_heap *paged)
{
    tn_list *list = tn_stub_list(place.key_end);
    if (list->count <= LOOKUP_LONGEST_COPIED_LIST) {
        for (size_t i = 0; i < list->count; i++)
            lookup_add_answer(out, place, list->payloads[i]);
        return;
    }
    if (!list->copy)
        list->copy = lookup_page_out(self, list, paged);
    tn_stub_write(tn_buffer_push(out, tn_stub_size(key)), key, list->copy);
}

static tn_str lookup_load(const tn_partition *partition)
{
    size_t size = tn_store_size(partition->kept);
    char *start = partition->oversized ? tn_memory_take_paged(size) : tn_memory_take(size);
    tn_store_copy(partition->kept, start);
    return (tn_str){start, size};
}

static void lookup_answer(tn_spillable *keeper, const tn_partition *partition, tn_framer *out)
{
    const lookup_sink *self = lookup_of(keeper);
    tn_str records = lookup_load(partition);
    tn_record_index index = {.heap.paged = partition->oversized};
    tn_record_index_build(
        &index, &(tn_index_source){&records, 1, partition->oversized ? 0 : partition->kept_count, &self->spec, false});

    /* A chunk gets each key's rows once, however often it asked. */
    uint32_t *answered_before = tn_memory_take_zeroed(tn_table_slot_count(&index.table) * sizeof *answered_before);
    tn_buffer spare = {0};
    tn_batch batch;
    for (size_t block = 0; block < tn_store_block_count(partition->asks); block++) {
        for (tn_str rest = tn_store_block(partition->asks, block, &spare);
             tn_batch_read(&batch, &rest, &index.table);) {
            tn_batch_peek(&batch, &index.table, 0);
            for (size_t i = 0; i < batch.count; i++) {
                tn_place place = tn_batch_find(&batch, i, &index.table);
                uint32_t chunk_number = tn_chunk_number_at(batch.records[i].payload.ptr);
                uint32_t *before = &answered_before[tn_table_slot_number(&index.table, place)];
                if (!place.key || *before > chunk_number)
                    continue;
                *before = chunk_number + 1;
                tn_buffer *frame = tn_framer_for(out, chunk_number);
                if (tn_packed_is_null(place.key_end))
                    lookup_add_list(self, frame, place, batch.records[i].key, partition->paged);
                else
                    lookup_add_answer(frame, place, place.key_end);
            }
        }
    }
    tn_buffer_free(&spare);
    tn_memory_release(answered_before);
    tn_record_index_free(&index);
    tn_memory_release((void *)records.ptr);
}

tn_sink *tn_lookup_open(const tn_lookup_spec *spec)
{
    lookup_sink *self = tn_alloc(sizeof *self);
    self->sink = (tn_sink){.lanes = TN_LANES, .commit = lookup_commit, .finish = lookup_finish};
    self->keeper = (tn_spillable){
        .fits = lookup_fits,
        .view_size = sizeof(tn_lookup_view),
        .arrive = lookup_arrive,
        .leave = lookup_leave,
        .free_view = lookup_free_view,
        .spill = lookup_spill,
        .memory_needed = lookup_memory_needed,
        .answer = lookup_answer,
    };
    self->spec = *spec;
    pthread_mutex_init(&self->lock, NULL);
    self->lanes = tn_memory_take_zeroed(TN_LANES * sizeof *self->lanes);
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        self->records[lane] = tn_store_new_within(TN_SHARE_TABLES);
        self->lanes[lane].is_bare = spec->origin_size && !lookup_has_ranges(self);
    }
    return &self->sink;
}

tn_spillable *tn_lookup_spillable(tn_sink *sink)
{
    return &((lookup_sink *)sink)->keeper;
}

void tn_lookup_free(tn_sink *sink)
{
    lookup_sink *self = (lookup_sink *)sink;
    if (tn_buffer_size(&self->misses))
        tn_warn_of_near_miss(&self->spec, tn_buffer_text(&self->misses), self->records,
                             self->spilled ? NULL : self->indexes);
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        tn_record_index_free(&self->indexes[lane]);
        tn_store_free(self->records[lane]);
    }
    tn_memory_release((void *)self->direct.leads);
    tn_memory_release(self->lanes);
    tn_buffer_free(&self->misses);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
