/* What the CSV scanner's kernel is given, and what it keeps from one block of text to the next. core/csv/scan.h says
 * what bounds are. A mask has a bit for each byte of a block. */
#ifndef TENON_CORE_KERNELS_SCAN_STATE_H
#define TENON_CORE_KERNELS_SCAN_STATE_H

#include <tenon/base.h>

enum { SCAN_BLOCK = 64 };

/* Marks are the rare bytes that a field's bounds do not account for: position << CSV_MARK_BITS | kind. They are an
 * escape to drop, a line end inside quotes, and text after a closing quote. */
enum { CSV_MARK_DROP, CSV_MARK_LINE, CSV_MARK_JUNK, CSV_MARK_BITS = 2 };

typedef struct scan_syntax {
    const char *separator;
    uint32_t separator_size;
    char quote, escape; /* 0 for none */
    char space;         /* ' ' to trim; otherwise '\n', which is a bound and so never counts as a space */
} scan_syntax;

typedef struct scan_masks {
    uint64_t bounds, line_ends, spaces, quotes, escapes;
    uint64_t may_open; /* the first byte of each field, after any trimmed spaces */
} scan_masks;

/* Masks of the next block's first bytes. */
typedef struct scan_carry {
    uint64_t field_start, after_space, escaped;
    uint64_t inside;                               /* within quotes: all bits or none */
    uint64_t after_closer;                         /* directly after a closing quote */
    uint64_t past_closer;                          /* after one, with nothing but spaces between */
    uint64_t separator_bytes, separator_last_byte; /* of a separator of several bytes */
} scan_carry;

/* Starts zeroed but for `syntax`, `base` and `carry.field_start`, which is 1. */
typedef struct csv_scan {
    scan_syntax syntax;
    uint32_t base;            /* where the next block starts */
    uint32_t *bounds, *marks; /* where the next ones go; the caller gives each padded room for one to a byte */
    uint32_t density;         /* the bounds that the caller expects in a block, which affects only speed */
    scan_carry carry;

    /* Of all the blocks so far. The last three are nonzero if there were any. */
    uint32_t line_ends;
    size_t empty_fields; /* of another width, or gcc moves both counts into a vector to add to them */
    uint64_t quotes, edge_spaces, high_bytes;
} csv_scan;

#endif
