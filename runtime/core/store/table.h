/* Makes and fills a tn_table. Records are handled in batches, so that their cache misses overlap. */
#ifndef TENON_CORE_STORE_TABLE_H
#define TENON_CORE_STORE_TABLE_H

#include <tenon/store/table.h>

#include "core/store/memory.h"

/* Sized for `count` keys, and at most six sevenths full with that many. */
tn_table tn_table_new(size_t count);
void tn_table_free(tn_table *table);

TN_INLINE void tn_bucket_set(tn_bucket *bucket, unsigned slot, const char *packed)
{
    memcpy(bucket->pointers[slot], (const void *)&packed, sizeof bucket->pointers[slot]);
}

/* Adds a key to a bucket that has room. */
TN_INLINE void tn_bucket_add(tn_bucket *bucket, uint64_t hash, const char *packed)
{
    unsigned slot = (unsigned)__builtin_ctz(tn_bucket_match(bucket, 0)) / 2;
    bucket->tags[slot] = tn_table_tag(hash);
    tn_bucket_set(bucket, slot, packed);
}

/* Numbers the slots, for arrays that stand beside a table. */
TN_INLINE size_t tn_table_slot_count(const tn_table *table)
{
    return table->bucket_count * TN_BUCKET_SLOTS;
}

/* The packed key in a slot, or NULL. */
TN_INLINE const char *tn_table_key(const tn_table *table, size_t slot_number)
{
    return tn_bucket_get(&table->buckets[slot_number / TN_BUCKET_SLOTS], slot_number % TN_BUCKET_SLOTS);
}

#define TN_BATCH 64

/* Adds up to a batch of packed keys, none of which is in the table yet. */
void tn_table_add_absent(const tn_table *table, const char *const *packed, size_t count);

/* Moves the keys to a table sized for `count`. */
void tn_table_resize(tn_table *table, size_t count);

typedef struct tn_batch {
    size_t count;
    bool is_short;                    /* every key is under 16 bytes */
    size_t prefetch_end, prefix_size; /* set by tn_batch_prefetch() */
    const char *starts[TN_BATCH + 1];
    tn_record records[TN_BATCH];
    uint64_t hashes[TN_BATCH];
} tn_batch;

/* Takes the next records off `rest` and hashes them, or returns false at the end. Prefetches their buckets
 * if there is a table. A null payload is followed by a pointer, which counts as part of its record. */
bool tn_batch_read(tn_batch *batch, tn_str *rest, const tn_table *table);

/* The same for the records of a store. */
TN_INLINE bool tn_batch_read_store(tn_batch *batch, tn_store_cursor *cursor, const tn_table *table)
{
    return (cursor->rest.len || tn_store_next(cursor)) && tn_batch_read(batch, &cursor->rest, table);
}

/* Prefetches a record's candidate with its prefix, or else the bucket that the search will go on to.
 * Whether there is a candidate is hard to predict, so nothing branches. */
TN_INLINE void tn_batch_prefetch_one(const tn_batch *batch, size_t i, const tn_table *table)
{
    const size_t before = batch->prefix_size, after = batch->is_short ? 15 : 32;
    const tn_bucket *bucket = tn_table_home(table, batch->hashes[i]);
    uint32_t hits = tn_bucket_match(bucket, tn_table_tag(batch->hashes[i]));
    uintptr_t key = (uintptr_t)tn_bucket_get(bucket, (unsigned)__builtin_ctz(hits | 1U << 14) / 2);
    uintptr_t onward = (uintptr_t)(bucket + (bucket->tags[TN_BUCKET_SLOTS - 1] & 1)), found = -(uintptr_t)(hits != 0);
    uintptr_t target = onward ^ ((onward ^ key) & found);
    // NOLINTBEGIN(performance-no-int-to-ptr)
    for (size_t back = 0; back < before; back += 64)
        __builtin_prefetch((const void *)(target - ((before - back) & found)));
    __builtin_prefetch((const void *)target);
    __builtin_prefetch((const void *)(target + (after & found)));
    // NOLINTEND(performance-no-int-to-ptr)
}

#define TN_PREFETCH_DISTANCE 32

/* Starts to prefetch the candidates, and `prefix_size` bytes in front of each. Only the first few are fetched now,
 * and the others by tn_batch_find(), because a CPU drops some of the prefetches of a short loop. */
TN_INLINE void tn_batch_prefetch(tn_batch *batch, const tn_table *table, size_t prefix_size)
{
    batch->prefix_size = prefix_size;
    batch->prefetch_end = table->bucket_count < 32 ? 0 : batch->count; /* a table this small stays in cache */
    for (size_t i = 0; i < TN_MIN(batch->prefetch_end, (size_t)TN_PREFETCH_DISTANCE); i++)
        tn_batch_prefetch_one(batch, i, table);
}

TN_INLINE tn_place tn_batch_find(const tn_batch *batch, size_t i, const tn_table *table)
{
    if (i + TN_PREFETCH_DISTANCE < batch->prefetch_end)
        tn_batch_prefetch_one(batch, i + TN_PREFETCH_DISTANCE, table);
    return batch->is_short ? tn_table_search(table, batch->records[i].key, batch->hashes[i], true)
                           : tn_table_search(table, batch->records[i].key, batch->hashes[i], false);
}

TN_INLINE tn_str tn_batch_bytes(const tn_batch *batch, size_t i)
{
    return (tn_str){batch->starts[i], (size_t)(batch->starts[i + 1] - batch->starts[i])};
}

TN_INLINE size_t tn_batch_size(const tn_batch *batch)
{
    return (size_t)(batch->starts[batch->count] - batch->starts[0]);
}

size_t tn_records_count(tn_str records);

#endif
