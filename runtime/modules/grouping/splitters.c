/* Builds the tree of splitters, and finds the buckets of keys in it. */
#include <tenon/grouping/sort.h>

#include "modules/grouping/splitters.h"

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

tn_splitters tn_splitters_choose(tn_str sorted, size_t count, size_t wanted, tn_arena *arena)
{
    size_t stride = count / wanted + 1;
    tn_str *keys = tn_arena_alloc(arena, (wanted + 1) * sizeof *keys);
    uint32_t chosen = 0;
    const char *at = sorted.ptr;
    for (size_t i = 0; i < count; i++) {
        tn_record record;
        at = tn_record_read(at, &record);
        if (i % stride == stride / 2 && !(chosen && tn_str_equal(keys[chosen - 1], record.key)))
            keys[chosen++] = record.key;
    }
    return splitters_node(keys, 0, chosen, arena);
}

/* Negative, zero or positive as the key's bytes from `from` up to the node's depth compare with the shared ones. */
TN_INLINE int splitters_compare_shared(const tn_splitters *node, tn_str key, size_t from)
{
    for (; from < node->depth; from += 8) {
        uint64_t ours = tn_key_word((tn_str){node->shared, node->depth}, from);
        uint64_t theirs = tn_key_word((tn_str){key.ptr, TN_MIN(key.len, node->depth)}, from);
        if (ours != theirs)
            return theirs > ours ? 1 : -1;
    }
    return 0;
}

/* The bucket just before or just after all of a node's splitters. */
TN_INLINE uint16_t splitters_beside(const tn_splitters *node, bool after)
{
    return (uint16_t)(2 * (node->first + (node->count & -(uint32_t)after)));
}

/* Finds for each word the last of the node's that is not above it, or else the first. The searches
 * go in step, so that each one's wait for a load is spent on the others. */
TN_INLINE void splitters_search(const tn_splitters *node, const uint64_t *words, size_t count, size_t *places)
{
    const uint64_t *ours = node->words;
    memset(places, 0, count * sizeof *places);
    for (size_t left = node->word_count; left > 1; left -= left / 2) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            places[i] += -(size_t)(ours[places[i] + left / 2] <= words[i]) & left / 2;
    }
}

static uint16_t splitters_descend(const tn_splitters *node, tn_str key, size_t from)
{
    for (;;) {
        int order = splitters_compare_shared(node, key, from);
        if (order || node->count == 1)
            return order ? splitters_beside(node, order > 0) : (uint16_t)(2 * node->first + 1);
        uint64_t word = tn_key_word(key, node->depth);
        size_t place;
        splitters_search(node, &word, 1, &place);
        if (node->words[place] != word)
            return splitters_beside(&node->children[place], node->words[place] < word);
        from = node->depth + 8;
        node = &node->children[place];
    }
}

void tn_splitters_classify(const tn_splitters *root, const tn_str *keys, size_t count, uint16_t *buckets)
{
    uint64_t words[TN_SPLITTERS_BATCH];
    size_t places[TN_SPLITTERS_BATCH];
    for (size_t i = 0; i < count; i++)
        words[i] = tn_key_word(keys[i], root->depth);
    splitters_search(root, words, count, places);
    for (size_t i = 0; i < count; i++) {
        if (TN_UNLIKELY(root->count == 1 || splitters_compare_shared(root, keys[i], 0)))
            buckets[i] = splitters_descend(root, keys[i], 0);
        else if (root->words[places[i]] == words[i])
            buckets[i] = splitters_descend(&root->children[places[i]], keys[i], root->depth + 8);
        else
            buckets[i] = splitters_beside(&root->children[places[i]], root->words[places[i]] < words[i]);
    }
}
