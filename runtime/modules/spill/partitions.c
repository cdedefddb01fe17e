/* Opens, fills and closes hash partitions. */
#include <tenon/spill/partitions.h>

#include "core/store/table.h"

void tn_partitions_open(tn_partitions *partitions, size_t bytes, size_t room)
{
    partitions->count = (unsigned)TN_MIN((bytes + bytes / 8) / (room + 1) + 1, (size_t)TN_MOST_PARTITIONS);
    for (unsigned i = 0; i < partitions->count; i++)
        partitions->stores[i] = tn_store_new_within(TN_SHARE_NONE);
}

void tn_partitions_flush(tn_partitions *partitions, unsigned number)
{
    tn_store_append(partitions->stores[number], tn_buffer_text(&partitions->pending[number]));
    tn_buffer_empty(&partitions->pending[number], 4 * tn_memory_block_size());
}

void tn_partitions_close(tn_partitions *partitions)
{
    for (unsigned i = 0; i < partitions->count; i++) {
        tn_partitions_flush(partitions, i);
        tn_buffer_free(&partitions->pending[i]);
        tn_store_spill(partitions->stores[i]);
    }
}

tn_partitions tn_partitions_of_store(tn_store *records, size_t bytes, size_t room, unsigned depth)
{
    tn_partitions partitions = {.depth = depth};
    tn_partitions_open(&partitions, bytes, room);
    tn_batch batch;
    for (tn_store_cursor cursor = {.store = records}; tn_batch_read_store(&batch, &cursor, NULL);) {
        for (size_t i = 0; i < batch.count; i++)
            tn_partitions_add(&partitions, tn_batch_bytes(&batch, i), batch.hashes[i]);
    }
    tn_partitions_close(&partitions);
    return partitions;
}
