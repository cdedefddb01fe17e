/* Reads lines whose fields stand at fixed places, counted in characters. */
#ifndef TENON_FIXED_READ_H
#define TENON_FIXED_READ_H

#include <tenon/job.h>

typedef struct tn_fixed_column {
    const char *name;
    tn_str heading;        /* what a header shows for it, cut to its width */
    uint32_t start, width; /* `start` is from 0 */
    bool is_text;          /* other types always lose their outer spaces */
} tn_fixed_column;

typedef enum tn_fixed_header {
    TN_FIXED_HEADER_NONE,
    TN_FIXED_HEADER_SKIP, /* the first line that is not blank, whatever it says */
    TN_FIXED_HEADER_IF_ANY,
    TN_FIXED_HEADER_REQUIRED,
} tn_fixed_header;

typedef struct tn_fixed_input {
    const tn_file *file;
    const tn_fixed_column *columns;
    uint32_t column_count;
    uint32_t width; /* of a whole line */
    tn_fixed_header header;
    uint64_t skip, footer;
    bool trim, ragged;
} tn_fixed_input;

tn_source *tn_fixed_source_open(const tn_fixed_input *input);

#endif
