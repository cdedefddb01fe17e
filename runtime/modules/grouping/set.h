/* A hash table that grows and owns its keys, for groups and distinct values. Each key has a prefix for its user.
 *
 *     entry   [ prefix ][ packed key ] */
#ifndef TENON_MODULES_GROUPING_SET_H
#define TENON_MODULES_GROUPING_SET_H

#include "core/store/table.h"

/* Starts zeroed but for the layout of its prefixes. */
typedef struct tn_set {
    tn_table table;
    size_t count, capacity;
    tn_heap heap;
    size_t prefix_size, alignment_mask;
} tn_set;

TN_INLINE size_t tn_set_table_bytes(const tn_set *set)
{
    return set->table.bucket_count * sizeof(tn_bucket);
}

TN_INLINE size_t tn_set_bytes(const tn_set *set)
{
    return tn_set_table_bytes(set) + set->heap.size;
}

/* The memory that a batch of new keys would take for a larger table, if any. */
TN_INLINE size_t tn_set_next_growth(const tn_set *set)
{
    return set->count + TN_BATCH > set->capacity ? 2 * tn_set_table_bytes(set) : 0;
}

/* Copies an absent key in, and returns its prefix, which is unset. */
TN_INLINE char *tn_set_add(tn_set *set, tn_place place, tn_str key, uint64_t hash)
{
    size_t prefix_size = set->prefix_size;
    char *start = tn_heap_take(&set->heap, prefix_size + tn_packed_size(key.len), set->alignment_mask + 1);
    set->count++;
    tn_key_pack(start + prefix_size, key);
    tn_bucket_add(place.bucket, hash, start + prefix_size);
    return start;
}

#define TN_SET_READ_AHEAD 4096

/* Reads the entries in the order in which they were added. */
typedef struct tn_set_cursor {
    const tn_set *set;
    tn_heap_block *block;
    char *at;
} tn_set_cursor;

TN_INLINE tn_set_cursor tn_set_first(const tn_set *set)
{
    return (tn_set_cursor){set, set->heap.first, set->heap.first ? set->heap.first->pieces : NULL};
}

/* Gives the next key, which must exist, and returns its prefix. */
TN_INLINE char *tn_set_step(tn_set_cursor *cursor, tn_str *key)
{
    __builtin_prefetch(cursor->at + TN_SET_READ_AHEAD); /* each entry's place depends on the one before */
    if (TN_UNLIKELY(cursor->block->next && cursor->at == cursor->block->end)) {
        cursor->block = cursor->block->next;
        cursor->at = cursor->block->pieces;
    }
    char *start = cursor->at + (-(uintptr_t)cursor->at & cursor->set->alignment_mask);
    cursor->at = (char *)tn_unpack_text(start + cursor->set->prefix_size, key);
    return start;
}

/* The same, but returns NULL at the end. */
TN_INLINE char *tn_set_next(tn_set_cursor *cursor, tn_str *key)
{
    return TN_UNLIKELY(cursor->at == cursor->set->heap.at) ? NULL : tn_set_step(cursor, key);
}

/* Must come before a search, with the most keys that may then be added. */
static inline void tn_set_reserve(tn_set *set, size_t more)
{
    if (TN_LIKELY(set->table.buckets && set->count + more <= set->capacity))
        return;
    set->capacity = TN_MAX(set->count + more, 2 * set->capacity);
    tn_table_free(&set->table);
    set->table = tn_table_new(set->capacity);

    /* The keys lie together, so reading them in turn is quicker than following the old table. */
    tn_set_cursor cursor = tn_set_first(set);
    for (size_t left = set->count, count; (count = TN_MIN(left, (size_t)TN_BATCH)); left -= count) {
        const char *packed[TN_BATCH];
        for (size_t i = 0; i < count; i++)
            packed[i] = tn_set_step(&cursor, &(tn_str){0}) + set->prefix_size;
        tn_table_add_absent(&set->table, packed, count);
    }
}

static inline void tn_set_free(tn_set *set)
{
    tn_table_free(&set->table);
    tn_heap_free(&set->heap);
    *set = (tn_set){0};
}

#endif
