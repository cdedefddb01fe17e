/* Keys that cut a sort into buckets. With n splitters, bucket 2i + 1 is the keys equal
 * to splitter i, which need no sorting, and bucket 2i is those between it and the one before.
 *
 * They form a tree. A node skips the bytes that its splitters share and searches the
 * next word, so long keys that start alike cost little more than short ones. */
#ifndef TENON_MODULES_GROUPING_SPLITTERS_H
#define TENON_MODULES_GROUPING_SPLITTERS_H

#include <tenon/grouping/sort.h>

typedef struct tn_splitters {
    const char *shared; /* one of its keys, all of which agree in the bytes before `depth` */
    size_t depth;
    uint32_t first, count;
    size_t word_count;
    const uint64_t *words; /* in order */
    const struct tn_splitters *children;
} tn_splitters;

/* Takes at most `wanted` keys evenly from sorted records. There is at least one, and they must outlive the tree. */
tn_splitters tn_splitters_choose(tn_str sorted, size_t count, size_t wanted, tn_arena *arena);

#define TN_SPLITTERS_BATCH 32

/* Gives the buckets of up to a batch of keys. */
void tn_splitters_classify(const tn_splitters *root, const tn_str *keys, size_t count, uint16_t *buckets);

#endif
