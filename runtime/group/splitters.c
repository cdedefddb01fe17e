#include <tenon/sort.h>

#include "group/splitters.h"

static tn_splitters splitters_node(const tn_str *keys, uint32_t first, uint32_t count, tn_arena *arena)
{
    tn_str lowest = keys[first], highest = keys[first + count - 1];
    tn_splitters node = {.shared = lowest.ptr, .first = first, .count = count};
    while (node.depth < TN_MIN(lowest.len, highest.len) && lowest.ptr[node.depth] == highest.ptr[node.depth])
        node.depth++;
    if (count == 1)
        return node;

    uint64_t *words = tn_arena_alloc(arena, count * sizeof *words);
    tn_splitters *children = tn_arena_alloc(arena, count * sizeof *children);
    for (uint32_t start = first, end = first; start < first + count; start = end) {
        uint64_t word = tn_key_word(keys[start], node.depth);
        while (end < first + count && tn_key_word(keys[end], node.depth) == word)
            end++;
        words[node.word_count] = word;
        children[node.word_count++] = splitters_node(keys, start, end - start, arena);
    }
    node.words = words;
    node.children = children;
    return node;
}

tn_splitters tn_splitters_pick(tn_str sorted, size_t count, size_t wanted, tn_arena *arena)
{
    size_t stride = count / wanted + 1;
    tn_str *keys = tn_arena_alloc(arena, (wanted + 1) * sizeof *keys);
    uint32_t picked = 0;
    const char *at = sorted.ptr;
    for (size_t i = 0; i < count; i++) {
        tn_record record;
        at = tn_record_read(at, &record);
        if (i % stride == stride / 2 && !(picked && tn_str_equal(keys[picked - 1], record.key)))
            keys[picked++] = record.key;
    }
    return splitters_node(keys, 0, picked, arena);
}
