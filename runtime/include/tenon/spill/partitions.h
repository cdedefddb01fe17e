/* Hash partitioning: distributes records to stores on disk by their keys, so that a spill can be processed
 * one partition at a time. Each depth of partitioning uses a hash of its own. A key's records keep their order. */
#ifndef TENON_SPILL_PARTITIONS_H
#define TENON_SPILL_PARTITIONS_H

#include <tenon/store/hash.h>
#include <tenon/store/store.h>

#define TN_MOST_PARTITIONS 16

/* Starts zeroed but for `depth`. */
typedef struct tn_partitions {
    unsigned count, depth;
    tn_store *stores[TN_MOST_PARTITIONS];
    size_t record_counts[TN_MOST_PARTITIONS];
    tn_buffer pending[TN_MOST_PARTITIONS];
} tn_partitions;

/* Opens enough partitions for each to have `room` of the `bytes`, up to TN_MOST_PARTITIONS. */
void tn_partitions_open(tn_partitions *partitions, size_t bytes, size_t room);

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

/* Leaves only the stores, which then hold no memory and are the caller's to free. */
void tn_partitions_close(tn_partitions *partitions);

/* Opens partitions, adds all the records of a store, and closes them. */
tn_partitions tn_partitions_of_store(tn_store *records, size_t bytes, size_t room, unsigned depth);

#endif
