/* Filling a tn_table: records a batch at a time, and a table that grows. */
#ifndef TENON_CORE_STORE_SET_H
#define TENON_CORE_STORE_SET_H

#include <tenon/store/table.h>

#include "core/store/memory.h"

/* Sized for `count` keys, and at most six sevenths full with that many. */
tn_table tn_table_new(size_t count);
size_t tn_table_bytes(const tn_table *table);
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

TN_INLINE size_t tn_table_slot_number(const tn_table *table, tn_place place)
{
    return (size_t)(place.bucket - table->buckets) * TN_BUCKET_SLOTS + place.slot;
}

/* The packed key in a slot, or NULL. */
TN_INLINE const char *tn_table_key(const tn_table *table, size_t slot_number)
{
    return tn_bucket_get(&table->buckets[slot_number / TN_BUCKET_SLOTS], slot_number % TN_BUCKET_SLOTS);
}

/* Moves the keys to a table sized for `count`. */
void tn_table_resize(tn_table *table, size_t count);

#define TN_BATCH 64

typedef struct tn_batch {
    size_t count;
    bool is_short;               /* every key is under 16 bytes */
    size_t peeked_until, before; /* see tn_batch_peek() */
    const char *starts[TN_BATCH + 1];
    tn_record records[TN_BATCH];
    uint64_t hashes[TN_BATCH];
} tn_batch;

/* Takes the next records off `rest`, if there are any, and starts to fetch their buckets. */
bool tn_batch_read(tn_batch *batch, tn_str *rest, const tn_table *table);

#define TN_PEEK_LEAD 12

TN_INLINE void tn_batch_peek_at(const tn_batch *batch, size_t i, const tn_table *table)
{
    tn_table_peek(table, batch->hashes[i], batch->before, batch->is_short ? 15 : 32);
}

/* Starts to fetch the keys that they most likely are, and `before` bytes in front of each. Only the first few are
 * fetched now, and the others by the searches before theirs: a CPU drops some of the fetches of a short loop. */
TN_INLINE void tn_batch_peek(tn_batch *batch, const tn_table *table, size_t before)
{
    batch->before = before;
    batch->peeked_until = table->bucket_count < 32 ? 0 : batch->count; /* so few keys stay in cache */
    for (size_t i = 0; i < TN_MIN(batch->peeked_until, (size_t)TN_PEEK_LEAD); i++)
        tn_batch_peek_at(batch, i, table);
}

TN_INLINE tn_place tn_batch_find(const tn_batch *batch, size_t i, const tn_table *table)
{
    if (i + TN_PEEK_LEAD < batch->peeked_until)
        tn_batch_peek_at(batch, i + TN_PEEK_LEAD, table);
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

/* A table that owns its keys. Starts zeroed, but for the room that its user wants in front of each. */
typedef struct tn_set {
    tn_table table;
    size_t count, capacity;
    tn_heap heap;
    size_t before, alignment_mask;
} tn_set;

/* Must come before a search, with the most keys that may then be added. */
void tn_set_reserve(tn_set *set, size_t more);
size_t tn_set_bytes(const tn_set *set);
void tn_set_free(tn_set *set);

/* The memory that a batch of new keys would take for a larger table, if any. */
TN_INLINE size_t tn_set_next_growth(const tn_set *set)
{
    return set->count + TN_BATCH > set->capacity ? 2 * tn_table_bytes(&set->table) : 0;
}

/* Copies an absent key in, and returns the unset room in front of it. */
TN_INLINE char *tn_set_add(tn_set *set, tn_place place, tn_str key, uint64_t hash)
{
    size_t before = set->before;
    char *start = tn_heap_take(&set->heap, before + tn_packed_size(key.len), set->alignment_mask + 1);
    set->count++;
    tn_key_pack(start + before, key);
    tn_bucket_add(place.bucket, hash, start + before);
    return start;
}

/* Visits the keys in the order in which they were added. */
typedef struct tn_set_walk {
    const tn_set *set;
    tn_heap_block *block;
    char *at;
} tn_set_walk;

TN_INLINE tn_set_walk tn_set_start_walk(const tn_set *set)
{
    return (tn_set_walk){set, set->heap.first, set->heap.first ? set->heap.first->pieces : NULL};
}

/* Returns the room in front of the next key, or NULL at the end. */
TN_INLINE char *tn_set_step(tn_set_walk *walk, tn_str *key)
{
    if (TN_UNLIKELY(walk->at == walk->set->heap.at))
        return NULL;
    if (TN_UNLIKELY(walk->block->next && walk->at == walk->block->end)) {
        walk->block = walk->block->next;
        walk->at = walk->block->pieces;
    }
    char *start = walk->at + (-(uintptr_t)walk->at & walk->set->alignment_mask);
    walk->at = (char *)tn_unpack_text(start + walk->set->before, key);
    return start;
}

/* Adds the keys of a batch, and says which were new. */
void tn_set_add_batch(tn_set *set, tn_batch *batch, bool *is_new);

#endif
