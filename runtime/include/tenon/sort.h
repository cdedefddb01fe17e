/* Sorting: a sink of one lane that orders records by the bytes of their keys
 * (key.h), of which none may be the start of another. Equal keys keep their order.
 *
 *     tn_sink *sorted = tn_sort_open(TN_NO_LIMIT);
 *     char *at = tn_record_append(chunk->buffers + LANE, key, payload_size);
 *     tn_source *source = tn_sort_source(sorted); */
#ifndef TENON_SORT_H
#define TENON_SORT_H

#include <tenon/key.h>
#include <tenon/pipeline.h>

#define TN_NO_LIMIT UINT64_MAX

/* Only the first `limit` records come out, and the others are dropped early. */
tn_sink *tn_sort_open(uint64_t limit);

/* Once the sink has finished: its records in order, in `chunk->records`. Closing the source frees the sink. */
tn_source *tn_sort_source(tn_sink *sorted);

#endif
