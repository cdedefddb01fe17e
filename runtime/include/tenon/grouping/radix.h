/* A stable radix sort for what fits in cache, or nearly: by 64-bit words, most significant bits first. */
#ifndef TENON_GROUPING_RADIX_H
#define TENON_GROUPING_RADIX_H

#include <tenon/store/key.h>

typedef struct tn_radix_entry {
    uint64_t word;
    uint32_t offset, size;
} tn_radix_entry;

/* `spare` is room for as many entries. If `records` is not NULL, each entry stands for the record at
 * its offset and holds the first word of its key, and ties go by the rest. No key may be a prefix of another. */
void tn_radix_sort(tn_radix_entry *entries, tn_radix_entry *spare, size_t count, const char *records);

#endif
