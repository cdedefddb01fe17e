/* Gives sorted records a pile at a time, each sorted by the thread that goes on to process it. */
#ifndef TENON_MODULES_GROUPING_SORTED_SOURCE_H
#define TENON_MODULES_GROUPING_SORTED_SOURCE_H

#include <tenon/grouping/sort.h>
#include <tenon/store/store.h>

/* Gives the first `limit` records by key, and takes over the store. */
tn_source *tn_sorted_source(tn_store *records, uint64_t limit);

#endif
