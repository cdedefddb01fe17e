/* Keys that cut a sort into buckets. With n splitters, bucket 2i + 1 is the keys equal
 * to splitter i, which need no sorting, and bucket 2i is those between it and the one before.
 *
 * They form a tree. A node skips the bytes that its splitters share and searches the
 * next word, so long keys that start alike cost little more than short ones. */
#ifndef TENON_GROUP_SPLITTERS_H
#define TENON_GROUP_SPLITTERS_H

#include <tenon/sort.h>

typedef struct tn_splitters {
    const char *shared; /* a key, whose bytes from the parent's depth to this one's they all have */
    size_t depth;
    uint32_t first, count;
    size_t word_count;
    const uint64_t *words; /* in order */
    const struct tn_splitters *children;
} tn_splitters;

/* Picks at most `wanted` keys evenly from sorted records, of which there is at least one. They must outlive the tree. */
tn_splitters tn_splitters_pick(tn_str sorted, size_t count, size_t wanted, tn_arena *arena);

TN_INLINE unsigned tn_splitters_bucket(const tn_splitters *node, tn_str key)
{
    for (size_t from = 0;;) {
        for (; from < node->depth; from += 8) {
            uint64_t ours = tn_key_word((tn_str){node->shared, node->depth}, from);
            uint64_t theirs = tn_key_word((tn_str){key.ptr, TN_MIN(key.len, node->depth)}, from);
            if (ours != theirs)
                return 2 * (node->first + (theirs > ours ? node->count : 0));
        }
        if (node->count == 1)
            return 2 * node->first + 1;

        uint64_t word = tn_key_word(key, node->depth);
        const uint64_t *at = node->words;
        for (size_t left = node->word_count; left > 1; left -= left / 2)
            at += -(size_t)(at[left / 2] <= word) & left / 2;
        const tn_splitters *child = &node->children[at - node->words];
        if (TN_LIKELY(*at != word))
            return 2 * (child->first + (*at < word ? child->count : 0));
        from = node->depth;
        node = child;
    }
}

#endif
