/* Builds a join's hash table. The first pass points the table at each key's first record. Where all the rows
 * of a repeated key are wanted, it points at a tally instead: a stub that holds 2 * count + 1, which no address
 * can be. A second pass, needed only then, turns each tally into a list of just the right length. */
#include <tenon/join/join.h>

#include "core/join/lookup.h"

static void build_write_stub(char *at, tn_str key, uintptr_t list)
{
    at = tn_key_pack(at, key);
    *at = (char)TN_PACKED_NULL;
    tn_pack_value(at + 1, &list, sizeof list);
}

static void build_tally(tn_place place, tn_str key, tn_heap *tallies)
{
    if (tn_packed_is_null(place.key_end)) {
        uint64_t tally = tn_load64(place.key_end + 1) + 2;
        tn_pack_value((char *)place.key_end + 1, &tally, sizeof tally);
        return;
    }
    char *stub = tn_heap_take(tallies, tn_stub_size(key), 1);
    build_write_stub(stub, key, 2 * 2 + 1);
    tn_bucket_set(place.bucket, place.slot, stub);
}

static tn_list *build_start_list(tn_join_table *built, tn_place place, tn_str key, size_t count)
{
    size_t stub_room = (tn_stub_size(key) + 7) / 8 * 8;
    char *stub = tn_heap_take(&built->heap, stub_room + sizeof(tn_list) + count * sizeof(char *), 8);
    tn_list *list = (tn_list *)(stub + stub_room);
    build_write_stub(stub, key, (uintptr_t)list);
    *list = (tn_list){.agree = true};
    tn_bucket_set(place.bucket, place.slot, stub);
    return list;
}

static bool build_agrees(const char *packed, tn_str payload, const tn_build_input *input)
{
    const size_t skipped = (input->is_stripped ? 0 : input->spec->origin_size) + input->spec->numbers_size;
    tn_str first;
    tn_unpack_text(packed, &first);
    return first.len == payload.len && tn_str_equal((tn_str){first.ptr + skipped, first.len - skipped},
                                                    (tn_str){payload.ptr + skipped, payload.len - skipped});
}

static void build_add_repeat(tn_join_table *built, const tn_build_input *input, tn_place place, const char *start,
                             tn_heap *tallies)
{
    tn_record record;
    tn_record_read(start, &record);
    switch (input->spec->match) {
    case TN_MATCH_ALL:
        build_tally(place, record.key, tallies);
        break;
    case TN_MATCH_FIRST:
        break;
    case TN_MATCH_LAST:
        tn_bucket_set(place.bucket, place.slot, start);
        break;
    case TN_MATCH_ONE:
    case TN_MATCH_UNIQUE:
        if (!tn_packed_is_null(place.key_end) &&
            (input->spec->match == TN_MATCH_UNIQUE || !build_agrees(place.key_end, record.payload, input))) {
            tn_list *list = build_start_list(built, place, record.key, 2);
            *list = (tn_list){.count = 2, .rival = 1};
            list->payloads[0] = place.key_end;
            list->payloads[1] = record.key.ptr + record.key.len;
        }
        break;
    }
}

/* Returns how many of the keys are new. */
static size_t build_add_keys(tn_join_table *built, const tn_build_input *input, const tn_batch *batch, tn_heap *tallies)
{
    const tn_table table = built->table;
    size_t added = 0;
    for (size_t i = 0; i < batch->count; i++) {
        tn_place place = tn_batch_find(batch, i, &table);
        if (TN_UNLIKELY(place.key)) {
            build_add_repeat(built, input, place, batch->starts[i], tallies);
        } else {
            tn_bucket_add(place.bucket, batch->hashes[i], batch->starts[i]);
            added++;
        }
    }
    return added;
}

static void build_add_to_lists(tn_join_table *built, tn_batch *batch, const tn_build_input *input)
{
    tn_batch_prefetch(batch, &built->table, 0);
    for (size_t i = 0; i < batch->count; i++) {
        const tn_record *record = &batch->records[i];
        tn_place place = tn_batch_find(batch, i, &built->table);
        if (!place.key || place.key == batch->starts[i])
            continue;
        uint64_t tally = tn_load64(place.key_end + 1);
        tn_list *list =
            tally % 2 ? build_start_list(built, place, record->key, tally / 2) : tn_stub_list(place.key_end);
        if (list->count && list->agree) {
            list->agree = build_agrees(list->payloads[0], record->payload, input);
            list->rival = (uint32_t)list->count;
        }
        list->payloads[list->count++] = record->key.ptr + record->key.len;
    }
}

bool tn_join_table_build(tn_join_table *built, const tn_build_input *input)
{
    const tn_str *blocks = input->blocks, *end = blocks + input->block_count;
    tn_heap tallies = {0};
    tn_batch batch;
    size_t capacity = input->count, keys = 0, records = 0;
    built->table = tn_table_new(capacity);
    for (const tn_str *block = blocks; block < end; block++) {
        for (tn_str rest = *block; tn_batch_read(&batch, &rest, &built->table); records += batch.count) {
            if (keys + batch.count > capacity) {
                capacity = 2 * (keys + batch.count);
                tn_table_resize(&built->table, capacity);
            }
            if (records - keys > records / 16) /* only a repeated key has a candidate to compare with */
                tn_batch_prefetch(&batch, &built->table, 0);
            keys += build_add_keys(built, input, &batch, &tallies);
        }
        if (input->is_stripped && (tallies.size || built->heap.size)) {
            tn_join_table_free(built);
            tn_heap_free(&tallies);
            return false;
        }
    }

    if (keys < capacity / 4)
        tn_table_resize(&built->table, keys);
    for (const tn_str *block = blocks; tallies.size && block < end; block++) {
        for (tn_str rest = *block; tn_batch_read(&batch, &rest, &built->table);)
            build_add_to_lists(built, &batch, input);
    }
    tn_heap_free(&tallies);
    return true;
}

void tn_join_table_free(tn_join_table *built)
{
    tn_table_free(&built->table);
    tn_heap_free(&built->heap);
}
