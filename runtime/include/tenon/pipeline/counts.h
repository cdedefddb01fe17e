/* Counts that a source or a sink adds to its flow's line in the summary and the stats, such as "trimmed" or
 * "updated". A count of zero is not shown. */
#ifndef TENON_PIPELINE_COUNTS_H
#define TENON_PIPELINE_COUNTS_H

#include <tenon/base.h>

/* Any thread may call it. Both names must last for the job. */
void tn_job_count(const char *flow, const char *what, uint64_t rows);

typedef struct tn_extra_count {
    const char *flow, *what;
    uint64_t rows; /* atomic */
    struct tn_extra_count *next;
} tn_extra_count;

/* The flow's first count, or the one after `previous`, in the order in which they began. NULL at the end. */
const tn_extra_count *tn_extra_count_next(const char *flow, const tn_extra_count *previous);

#endif
