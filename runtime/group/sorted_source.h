/* The source behind both sorts and groups. */
#ifndef TENON_GROUP_SORTED_SOURCE_H
#define TENON_GROUP_SORTED_SOURCE_H

#include <tenon/sort.h>
#include <tenon/store.h>

/* Gives the first `limit` records by key, and takes over the store. With `payloads_only`,
 * each payload is itself a record, and is given instead. */
tn_source *tn_sorted_source(tn_store *records, uint64_t limit, bool payloads_only);

#endif
