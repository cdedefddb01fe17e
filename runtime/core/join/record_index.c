#include <tenon/join/join.h>

#include "core/join/lookup.h"
#include "core/store/temp_file.h"

/* The first pass points the table at each key's first record. Where all the rows of a repeated key are
 * wanted, it points at a tally instead: a stub with an odd number for an address. A second pass, needed only
 * then, turns each tally into a list of just the right length. */

static uint64_t index_tally_of(const char *key_end)
{
    return tn_load64(key_end + 1);
}

static void index_write_stub(char *at, tn_str key, uint64_t address)
{
    at = tn_key_pack(at, key);
    *at = (char)TN_PACKED_NULL;
    tn_pack_value(at + 1, &address, sizeof address);
}

void tn_stub_write(char *at, tn_str key, const tn_list *list)
{
    index_write_stub(at, key, (uintptr_t)list);
}

static void index_tally(tn_place place, tn_str key, tn_heap *tallies)
{
    if (tn_packed_is_null(place.key_end)) {
        uint64_t tally = index_tally_of(place.key_end) + 2;
        tn_pack_value((char *)place.key_end + 1, &tally, sizeof tally);
        return;
    }
    char *stub = tn_heap_take(tallies, tn_stub_size(key), 1);
    index_write_stub(stub, key, 2 * 2 + 1);
    tn_bucket_set(place.bucket, place.slot, stub);
}

static tn_list *index_start_list(tn_record_index *index, tn_place place, tn_str key, size_t count)
{
    size_t stub_room = (tn_stub_size(key) + 7) / 8 * 8;
    char *stub = tn_heap_take(&index->heap, stub_room + sizeof(tn_list) + count * sizeof(char *), 8);
    tn_list *list = (tn_list *)(stub + stub_room);
    tn_stub_write(stub, key, list);
    *list = (tn_list){.agree = true};
    tn_bucket_set(place.bucket, place.slot, stub);
    return list;
}

static bool index_agrees(const char *packed, tn_str payload, unsigned origin_size)
{
    tn_str first;
    tn_unpack_text(packed, &first);
    return first.len == payload.len && tn_str_equal((tn_str){first.ptr + origin_size, first.len - origin_size},
                                                    (tn_str){payload.ptr + origin_size, payload.len - origin_size});
}

static void index_add_repeat(tn_record_index *index, const tn_index_source *source, tn_place place, const char *start,
                             tn_heap *tallies)
{
    tn_record record;
    tn_record_read(start, &record);
    switch (source->spec->picks) {
    case TN_PICKS_ALL:
        index_tally(place, record.key, tallies);
        break;
    case TN_PICKS_FIRST:
        break;
    case TN_PICKS_LAST:
        tn_bucket_set(place.bucket, place.slot, start);
        break;
    case TN_PICKS_ONE:
        if (!tn_packed_is_null(place.key_end) &&
            !index_agrees(place.key_end, record.payload, source->is_bare ? 0 : source->spec->origin_size)) {
            tn_list *list = index_start_list(index, place, record.key, 2);
            *list = (tn_list){.count = 2};
            list->payloads[0] = place.key_end;
            list->payloads[1] = record.key.ptr + record.key.len;
        }
        break;
    }
}

/* Returns how many of the keys are new. */
static size_t index_add_keys(tn_record_index *index, const tn_index_source *source, const tn_batch *batch,
                             tn_heap *tallies)
{
    const tn_table table = index->table;
    size_t added = 0;
    for (size_t i = 0; i < batch->count; i++) {
        tn_place place = tn_batch_find(batch, i, &table);
        if (TN_UNLIKELY(place.key)) {
            index_add_repeat(index, source, place, batch->starts[i], tallies);
        } else {
            tn_bucket_add(place.bucket, batch->hashes[i], batch->starts[i]);
            added++;
        }
    }
    return added;
}

static void index_add_to_lists(tn_record_index *index, tn_batch *batch, unsigned origin_size)
{
    tn_batch_peek(batch, &index->table, 0);
    for (size_t i = 0; i < batch->count; i++) {
        const tn_record *record = &batch->records[i];
        tn_place place = tn_batch_find(batch, i, &index->table);
        if (!place.key || place.key == batch->starts[i])
            continue;
        uint64_t tally = index_tally_of(place.key_end);
        tn_list *list =
            tally % 2 ? index_start_list(index, place, record->key, tally / 2) : tn_stub_list(place.key_end);
        if (list->count && list->agree)
            list->agree = index_agrees(list->payloads[0], record->payload, origin_size);
        list->payloads[list->count++] = record->key.ptr + record->key.len;
    }
}

bool tn_record_index_build(tn_record_index *index, const tn_index_source *source)
{
    const tn_str *blocks = source->blocks, *end = blocks + source->block_count;
    tn_heap tallies = {0};
    tn_batch batch;
    size_t capacity = source->count, keys = 0, records = 0;
    index->table = tn_table_new(capacity);
    for (const tn_str *block = blocks; block < end; block++) {
        for (tn_str rest = *block; tn_batch_read(&batch, &rest, &index->table); records += batch.count) {
            if (keys + batch.count > capacity) {
                capacity = 2 * (keys + batch.count);
                tn_table_resize(&index->table, capacity);
            }
            if (records - keys > records / 16)
                tn_batch_peek(&batch, &index->table, 0);
            keys += index_add_keys(index, source, &batch, &tallies);
            if (tn_batch_size(&batch) > TN_BYTES_BETWEEN_TRIMS)
                tn_temp_trim();
        }
        if (source->is_bare && (tallies.size || index->heap.size)) {
            tn_record_index_free(index);
            tn_heap_free(&tallies);
            return false;
        }
    }

    if (keys < capacity / 4)
        tn_table_resize(&index->table, keys);
    for (const tn_str *block = blocks; tallies.size && block < end; block++) {
        for (tn_str rest = *block; tn_batch_read(&batch, &rest, &index->table);)
            index_add_to_lists(index, &batch, source->spec->origin_size);
    }
    tn_heap_free(&tallies);
    return true;
}

void tn_record_index_free(tn_record_index *index)
{
    tn_table_free(&index->table);
    tn_heap_free(&index->heap);
}
