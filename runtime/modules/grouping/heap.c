#include <tenon/grouping/group.h>

#include "modules/grouping/heap.h"

#include <stdlib.h>

void tn_kept_grow(tn_group_heap *heap, tn_kept_text *kept, size_t len)
{
    if (len >= (size_t)1 << 30)
        tn_fail(TN_EXIT_LIMIT, "a text that is gathered for one group is longer than the limit of 1 GiB");
    size_t room = TN_MAX(len + 1, 2 * (size_t)kept->room);
    char *text = tn_heap_take(&heap->texts, room, 1);
    if (kept->len)
        memcpy(text, kept->ptr, kept->len);
    *kept = (tn_kept_text){text, kept->len, (uint32_t)room};
}

void tn_group_count_distinct(tn_group_heap *heap, int64_t *count, tn_str value)
{
    size_t len = sizeof count + value.len;
    char *at = tn_pack_length(tn_buffer_push(&heap->pending, tn_packed_size(len) + tn_packed_size(0)), len);
    tn_pack_length(tn_pack_value(tn_pack_value(at, (const void *)&count, sizeof count), value.ptr, value.len), 0);
}

size_t tn_group_heap_bytes(const tn_group_heap *heap)
{
    return heap->texts.size + tn_set_bytes(&heap->counted.set);
}

static bool counted_has_room(const tn_counted *counted)
{
    size_t more = tn_set_next_growth(&counted->set), bytes = tn_set_bytes(&counted->set);
    if (counted->depth)
        return bytes + more < tn_limits.memory / 8 / tn_limits.threads || !counted->set.count;
    return bytes < tn_limits.memory / 16 / TN_LANES || tn_memory_allows(TN_SHARE_TABLES, more);
}

static void counted_take(tn_counted *counted, tn_str records)
{
    tn_set *set = &counted->set;
    tn_batch batch;
    while (tn_batch_read(&batch, &records, &set->table)) {
        if (!counted->waiting && !counted_has_room(counted))
            counted->waiting = tn_partitions_for_the_rest(counted->bytes_read, counted->bytes_expected, counted->depth);
        tn_set_reserve(set, counted->waiting ? 0 : batch.count);
        tn_batch_peek(&batch, &set->table, 0);
        for (size_t i = 0; i < batch.count; i++) {
            tn_str key = batch.records[i].key;
            tn_place place = tn_batch_find(&batch, i, &set->table);
            if (place.key)
                continue;
            if (counted->waiting) {
                tn_partitions_add(counted->waiting, tn_batch_bytes(&batch, i), batch.hashes[i]);
                continue;
            }
            int64_t *count;
            tn_unpack_value(key.ptr, (void *)&count, sizeof count);
            ++*count;
            tn_set_add(set, place, key, batch.hashes[i]);
        }
        counted->bytes_read += tn_batch_size(&batch);
    }
}

void tn_group_heap_count_pending(tn_group_heap *heap)
{
    counted_take(&heap->counted, tn_buffer_text(&heap->pending));
    tn_buffer_cut(&heap->pending, 0);
}

static void counted_finish(tn_counted *full)
{
    tn_set_free(&full->set);
    if (!full->waiting)
        return;
    tn_partitions_close(full->waiting);
    for (unsigned i = 0; i < full->waiting->count; i++) {
        tn_store *values = full->waiting->stores[i];
        tn_counted counted = {.bytes_expected = tn_store_size(values), .depth = full->depth + 1};
        tn_buffer spare = {0};
        for (size_t block = 0; block < tn_store_block_count(values); block++)
            counted_take(&counted, tn_store_block(values, block, &spare));
        tn_buffer_free(&spare);
        tn_store_free(values);
        counted_finish(&counted);
    }
    free(full->waiting);
}

void tn_group_heap_finish_counts(tn_group_heap *heap)
{
    counted_finish(&heap->counted);
    tn_buffer_free(&heap->pending);
}
