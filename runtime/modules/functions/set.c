/* Builds the hash table of a list of constants. */
#include <tenon/functions/set.h>

void tn_fn_set_fill(tn_fn_set *set, const void *items, uint32_t count, size_t size)
{
    uint32_t slot_count = 64;
    while (slot_count < 4 * count)
        slot_count *= 2;
    *set = (tn_fn_set){items, tn_alloc(slot_count * sizeof *set->slots), slot_count - 1};
    for (uint32_t i = 0; i < count; i++) {
        bool is_text = size == TN_FN_SET_OF_TEXT;
        const char *item = (const char *)items + i * size;
        const tn_str *texts = items;
        if (is_text ? tn_fn_set_find_text(set, texts[i]) : tn_fn_set_find(set, item, size))
            continue;
        uint32_t slot = (is_text ? (uint32_t)tn_hash(texts[i]) : tn_fn_set_hash(item, size)) & set->mask;
        while (set->slots[slot])
            slot = (slot + 1) & set->mask;
        set->slots[slot] = i + 1;
    }
}
