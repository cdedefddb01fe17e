/* The steps of a distribution sort, which are the same in memory and on disk.
 *
 * A sort partition is the records of some range of keys, in their original order. One that is too large to
 * sort in cache is distributed: each span of its blocks becomes, in parallel, one block that is ordered by bucket.
 * A smaller partition is then the same buckets from every block.
 *
 *     block 0   [ a │ b b │ c   ]
 *     block 1   [ a a │ b │ c c ]         partition b = block 0's b b, then block 1's b */
#ifndef TENON_MODULES_GROUPING_SORT_PARTITION_H
#define TENON_MODULES_GROUPING_SORT_PARTITION_H

#include <tenon/grouping/sort.h>
#include <tenon/store/store.h>

typedef struct tn_sort_partition {
    struct sort_distribution *distribution;
    size_t first_block, end_block;
    unsigned first_bucket, end_bucket;
    size_t size;
    bool is_sorted; /* all its keys are equal */
} tn_sort_partition;

/* Takes over the store. */
tn_sort_partition tn_sort_partition_of_store(tn_store *records);

bool tn_sort_partition_is_small(const tn_sort_partition *partition);

/* Replaces a partition by smaller ones, which it pushes on `stack` with the lowest keys last. */
void tn_sort_partition_divide(tn_sort_partition partition, tn_buffer *stack);

/* Adds its records to `out`. Any number of threads may read and release partitions at once. */
void tn_sort_partition_read(const tn_sort_partition *partition, tn_buffer *out);
void tn_sort_partition_release(tn_sort_partition partition);

/* Adds the first `limit` of `records` by key to `out`, and returns how many. */
size_t tn_records_sort(tn_str records, uint64_t limit, tn_buffer *scratch, tn_buffer *out);

/* Keys that cut a sort into buckets. With n splitters, bucket 2i + 1 is the keys equal
 * to splitter i, which need no sorting, and bucket 2i is those between it and the one before.
 *
 * They form a tree. A node skips the bytes that its splitters share and searches the
 * next word, so long keys that start alike cost little more than short ones. */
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
