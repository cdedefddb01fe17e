/* Reads lines whose fields stand at fixed places, counted in characters. */
#ifndef TENON_FIXED_READ_H
#define TENON_FIXED_READ_H

#include <tenon/io/file.h>
#include <tenon/source/source.h>

typedef struct tn_fixed_place {
    uint32_t start, width; /* `start` is from 0 */
} tn_fixed_place;

typedef struct tn_fixed_input {
    const tn_file *file;
    const tn_source_options *source;
    const tn_fixed_place *places; /* for each column */
    uint32_t width;               /* of a whole line */
    const char **starts_with;     /* NULL, or how the records that are rows may start, up to a NULL */
} tn_fixed_input;

tn_source *tn_fixed_source_open(const tn_fixed_input *input);

#endif
