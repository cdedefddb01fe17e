/* Records dealt out to stores by the hash of their keys, so that a spill can be
 * worked through a piece at a time. Each depth deals by other bits than the lanes
 * and the depths above it. A key's records keep their order. */
#ifndef TENON_CORE_STORE_PARTITIONS_H
#define TENON_CORE_STORE_PARTITIONS_H

#include "core/store/set.h"

#define TN_MOST_PARTITIONS 16

typedef struct tn_partitions {
    unsigned count, depth;
    tn_store *stores[TN_MOST_PARTITIONS];
    size_t record_counts[TN_MOST_PARTITIONS];
    tn_buffer pending[TN_MOST_PARTITIONS];
} tn_partitions;

/* As many as it takes for `bytes` to come in pieces of `room`, if that is not too many. */
tn_partitions tn_partitions_open(size_t bytes, size_t room, unsigned depth);

void tn_partitions_flush(tn_partitions *partitions, unsigned number);

TN_INLINE void tn_partitions_add(tn_partitions *partitions, tn_str record, uint64_t hash)
{
    uint64_t bits = tn_hash_mix(hash + partitions->depth, tn_hash_seeds[4]) >> 32;
    unsigned number = (unsigned)(bits * partitions->count >> 32);
    tn_buffer *pending = &partitions->pending[number];
    pending->at = tn_put_record(tn_buffer_reserve(pending, record.len), record);
    partitions->record_counts[number]++;
    if (TN_UNLIKELY(tn_buffer_size(pending) >= 2048))
        tn_partitions_flush(partitions, number);
}

void tn_partitions_add_store(tn_partitions *partitions, const tn_store *records);

/* For the keys that a full table turns away. If it filled up on `bytes_read` of records, that tells how many
 * more tables the rest of `bytes_expected` will need. Release with free(). */
tn_partitions *tn_partitions_for_the_rest(size_t bytes_read, size_t bytes_expected, unsigned depth);

/* Leaves only the stores, which then hold no memory and are the caller's to free. */
void tn_partitions_close(tn_partitions *partitions);

#endif
