/* The source of `range`: ints or dates at even steps. */
#ifndef TENON_SERIES_SOURCE_H
#define TENON_SERIES_SOURCE_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/source/source.h>

typedef struct tn_range_input {
    const char *name;
    const tn_source_options *source; /* of one column */
    const char *from, *to, *step;    /* as text, which may hold parameters */
    bool is_main;                    /* --shard divides the rows */
} tn_range_input;

tn_source *tn_range_source_open(const tn_range_input *range);

#endif
