/* What the groups of one table hold outside their states: text, and the values that they have counted. */
#ifndef TENON_MODULES_GROUPING_HEAP_H
#define TENON_MODULES_GROUPING_HEAP_H

#include <tenon/grouping/group.h>

#include "core/store/partitions.h"

/* Keys are the address of a count, then a value. Once the set is full, new ones wait on disk for a set of their own. */
typedef struct tn_counted {
    tn_set set;
    size_t bytes_read, bytes_expected;
    unsigned depth;
    tn_partitions *waiting;
} tn_counted;

/* Starts zeroed. */
struct tn_group_heap {
    tn_heap texts;
    tn_counted counted;
    tn_buffer pending; /* records of keys to count, at the end of the batch */
};

size_t tn_group_heap_bytes(const tn_group_heap *heap);
void tn_group_heap_count_pending(tn_group_heap *heap);

/* Brings every count up to date, and frees all but the texts. */
void tn_group_heap_finish_counts(tn_group_heap *heap);

#endif
