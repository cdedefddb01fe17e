/* A lookup needs its rows' origins only to name two rows with one key, and most lookups have no such rows.
 * So origins are set aside as they come, at a byte each, and put back only if they turn out to be needed. */
#ifndef TENON_CORE_JOIN_ORIGINS_H
#define TENON_CORE_JOIN_ORIGINS_H

#include <tenon/join/join.h>
#include <tenon/store/store.h>

/* Starts zeroed. */
typedef struct tn_origins {
    tn_origin latest;
    tn_buffer steps; /* from each origin to the next: a byte, or 255 and then the origin in full */
} tn_origins;

/* Appends records to `store` without the origins that their payloads start with, and returns how many. */
size_t tn_origins_set_aside(tn_origins *origins, tn_str records, tn_store *store);

/* Frees `bare` and the origins, and gives a store of the records as they came. */
tn_store *tn_origins_put_back(tn_origins *origins, tn_store *bare);

#endif
