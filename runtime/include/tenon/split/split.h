/* A split output: a destination, in any format, that writes a file for each key.
 *
 * Generated code appends a row as the format wants it, and then its key, which is a packed text for each column that
 * the path names:
 *
 *     [ row ][ key ][ tn_split_sizes ]
 *
 * The key comes last so that a row which the format refuses leaves nothing behind. */
#ifndef TENON_SPLIT_SPLIT_H
#define TENON_SPLIT_SPLIT_H

#include <tenon/base/record.h>
#include <tenon/io/file.h>

/* A ${column} or ${column:format} in the path. */
typedef struct tn_split_hole {
    const char *spelt; /* with its braces */
    bool is_string;
    bool is_formatted; /* its text is the spec's own, and is not encoded */
} tn_split_hole;

/* What becomes of the files that the path matches, and that this run does not write. */
typedef enum tn_old_files { TN_OLD_FILES_STOP, TN_OLD_FILES_KEEP, TN_OLD_FILES_REMOVE } tn_old_files;

typedef struct tn_split {
    const tn_file *file; /* its path still has the holes; if --out has left none, every row goes to that one file */
    tn_sink *(*open)(const tn_file *file);
    const tn_split_hole *holes;
    uint32_t hole_count;
    const char *const *readers; /* the inputs that wait for this output; ends with NULL */
    tn_old_files old_files;
    bool streams; /* the format's sink keeps no rows, so that many can be open at once */
} tn_split;

tn_sink *tn_split_open(const tn_split *split);

typedef struct tn_split_sizes {
    uint32_t row, key;
} tn_split_sizes;

/* Ends the row that starts at offset `start`. Its key is from `out->at` up to `end`, where there is room for more. */
TN_INLINE void tn_split_end_row(tn_buffer *out, size_t start, char *end)
{
    const tn_split_sizes sizes = {(uint32_t)(tn_buffer_size(out) - start), (uint32_t)(end - out->at)};
    out->at = tn_pack_value(end, &sizes, sizeof sizes);
}

#endif
