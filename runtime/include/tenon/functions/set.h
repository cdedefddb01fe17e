/* The constants of an `in` list or a `case`: filled once, then read by any thread. A search gives the position, from
 * 1, of the first item that is equal, or 0. */
#ifndef TENON_FUNCTIONS_SET_H
#define TENON_FUNCTIONS_SET_H

#include <tenon/store/hash.h>

/* In place of an item's size, for an array of tn_str. */
#define TN_FN_SET_OF_TEXT 0

typedef struct tn_fn_set {
    const void *items;
    uint32_t *slots; /* an item's position from 1, or 0; at most a quarter are taken */
    uint32_t mask;
} tn_fn_set;

/* Keeps `items`. An item has at most 16 bytes, unless it is text. */
void tn_fn_set_fill(tn_fn_set *set, const void *items, uint32_t count, size_t size);

TN_INLINE uint32_t tn_fn_set_find_text(const tn_fn_set *set, tn_str text)
{
    for (uint32_t slot = (uint32_t)tn_hash(text) & set->mask; set->slots[slot]; slot = (slot + 1) & set->mask)
        if (tn_str_equal(((const tn_str *)set->items)[set->slots[slot] - 1], text))
            return set->slots[slot];
    return 0;
}

TN_INLINE uint32_t tn_fn_set_hash(const void *item, size_t size)
{
    uint64_t words[2] = {0, 0};
    memcpy(words, item, size);
    return (uint32_t)tn_hash_mix(tn_hash_mix(words[0] ^ tn_hash_seeds[0], words[1] ^ tn_hash_seeds[1]),
                                 tn_hash_seeds[4]);
}

TN_INLINE uint32_t tn_fn_set_find(const tn_fn_set *set, const void *item, size_t size)
{
    for (uint32_t slot = tn_fn_set_hash(item, size) & set->mask; set->slots[slot]; slot = (slot + 1) & set->mask)
        if (memcmp((const char *)set->items + (set->slots[slot] - 1) * size, item, size) == 0)
            return set->slots[slot];
    return 0;
}

#endif
