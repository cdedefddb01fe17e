#include <tenon/store/table.h>

#include "core/store/partitions.h"

tn_partitions tn_partitions_open(size_t bytes, size_t room, unsigned depth)
{
    size_t count = (bytes + bytes / 8) / (room + 1) + 1;
    tn_partitions partitions = {.count = (unsigned)TN_MIN(count, (size_t)TN_MOST_PARTITIONS), .depth = depth};
    for (unsigned i = 0; i < partitions.count; i++)
        partitions.stores[i] = tn_store_new_within(TN_SHARE_NONE);
    return partitions;
}

tn_partitions *tn_partitions_for_the_rest(size_t bytes_read, size_t bytes_expected, unsigned depth)
{
    tn_partitions *partitions = tn_alloc(sizeof *partitions);
    *partitions = tn_partitions_open(bytes_expected - TN_MIN(bytes_read, bytes_expected), bytes_read, depth);
    return partitions;
}

void tn_partitions_flush(tn_partitions *partitions, unsigned number)
{
    tn_store_append(partitions->stores[number], tn_buffer_text(&partitions->pending[number]));
    tn_buffer_empty(&partitions->pending[number], 4 * tn_memory_block_size());
}

void tn_partitions_add_store(tn_partitions *partitions, const tn_store *records)
{
    tn_buffer spare = {0};
    tn_batch batch;
    for (size_t block = 0; block < tn_store_block_count(records); block++) {
        for (tn_str rest = tn_store_block(records, block, &spare); tn_batch_read(&batch, &rest, NULL);) {
            for (size_t i = 0; i < batch.count; i++)
                tn_partitions_add(partitions, tn_batch_bytes(&batch, i), batch.hashes[i]);
        }
    }
    tn_buffer_free(&spare);
}

void tn_partitions_close(tn_partitions *partitions)
{
    for (unsigned i = 0; i < partitions->count; i++) {
        tn_partitions_flush(partitions, i);
        tn_buffer_free(&partitions->pending[i]);
        tn_store_spill(partitions->stores[i]);
    }
}
