/* The source of `values`: rows that the spec lists. */
#ifndef TENON_VALUES_SOURCE_H
#define TENON_VALUES_SOURCE_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/source/source.h>

typedef struct tn_literal_rows {
    const char *name;
    const tn_source_options *source;
    const tn_str *cells; /* row after row, with a NULL `ptr` for null; they need no padding */
    uint32_t row_count;
    bool is_main; /* --shard divides the rows */
} tn_literal_rows;

tn_source *tn_literal_rows_open(const tn_literal_rows *rows);

#endif
