/* Pads values to their widths, for a plain text sink. */
#ifndef TENON_FIXED_WRITE_H
#define TENON_FIXED_WRITE_H

#include <tenon/io/output.h>

typedef enum tn_fixed_align {
    TN_FIXED_LEFT,
    TN_FIXED_RIGHT,
    TN_FIXED_ZEROS, /* right, with zeros between a number's sign and its digits */
} tn_fixed_align;

/* Writes `width` characters to padded room of four bytes for each, or gives a row
 * error for text that is longer or holds a line break. Empty text is always spaces. */
bool tn_fixed_put(tn_eval *ev, char **at, tn_str text, size_t width, tn_fixed_align align, const char *column);

#endif
