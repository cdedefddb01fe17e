/* Finds the fields of delimited text. Its kernel is the only code that knows the rules of quoting.
 *
 *     text     7 , " a , b " \r \n 8 , c \n
 *     bounds  ^  ^           ^  ^    ^   ^      the first is the byte before the start
 *
 * A bound is a CR, an LF or the first byte of a separator, outside quotes. So
 * CRLF is two bounds, with an empty field between them that nothing reads.
 * A comment is a row of one field, whatever it holds. */
#ifndef TENON_CORE_CSV_SCAN_H
#define TENON_CORE_CSV_SCAN_H

#include "core/kernels/scan_state.h"
#include <tenon/csv/read.h>

typedef struct csv_dialect {
    char separator[TN_CSV_MAX_SEPARATOR + 1];
    uint32_t separator_size;
    char quote, escape;  /* 0 for none */
    const char *comment; /* NULL for none */
    bool trim;
    tn_csv_blanks blanks;
} csv_dialect;

typedef struct csv_index {
    tn_buffer bounds, marks; /* of uint32_t, in order; scan_state.h says what marks are */
    uint32_t line_ends;      /* how many of the bounds are CR or LF */
    uint32_t empty_fields;   /* at least as many as there are, with the one inside each CRLF */
    bool has_quotes, has_edge_spaces, has_high_bytes, has_comments;
    bool ends_in_quotes;
} csv_index;

/* Text begins this far into its buffer, so that a vector may end at any byte of it. */
enum { CSV_MARGIN = 16 };

/* `start` is where a row starts. `text` is padded, and is left as it was; `end` is below 1 << 30. */
void tn_csv_scan(const csv_dialect *dialect, char *text, uint32_t start, uint32_t end, csv_index *index);

/* Where the first row after `start` most likely starts, or 0 if none seems to. */
uint32_t tn_csv_guess_row_start(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end);

TN_INLINE uint32_t *csv_items(const tn_buffer *list)
{
    return (uint32_t *)(void *)list->data;
}

TN_INLINE uint32_t csv_count(const tn_buffer *list)
{
    return (uint32_t)(tn_buffer_size(list) / sizeof(uint32_t));
}

TN_INLINE uint32_t *csv_resize(tn_buffer *list, size_t count)
{
    tn_buffer_cut(list, 0);
    return tn_buffer_push(list, count * sizeof(uint32_t));
}

TN_INLINE void csv_push(tn_buffer *list, uint32_t item)
{
    *(uint32_t *)tn_buffer_push(list, sizeof item) = item;
}

TN_INLINE bool csv_is_line_end(char byte)
{
    return (byte == '\n') | (byte == '\r');
}

#endif
