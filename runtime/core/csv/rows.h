/* Turns a stretch of delimited text into tn_rows, without moving it. */
#ifndef TENON_CORE_CSV_ROWS_H
#define TENON_CORE_CSV_ROWS_H

#include "core/csv/scan.h"
#include <tenon/source/grid.h>

/* What holds for all the rows of one file. */
typedef struct csv_layout {
    const tn_csv_options *options;
    tn_grid grid;
    csv_dialect dialect;
    bool ragged;
    bool quotes_mark_text; /* a quoted field is never null, since the file quotes only some */
    uint32_t fields;       /* as many as the header has, or as are declared */
    uint32_t usual_fields; /* differs where the header or the rows alone end in separators */
    uint32_t columns;
    uint32_t *column_of; /* for each field: the first column that it fills, or `columns` */
    bool shares_fields;  /* some field fills several */
} csv_layout;

/* Starts zeroed, and is reused. Every list is of uint32_t. */
typedef struct csv_part {
    tn_buffer text;      /* CSV_MARGIN bytes, then the input, then unescaped fields */
    uint32_t start, end; /* of the whole rows */
    csv_index index;
    uint32_t last_bound; /* the one that ends the last row */

    tn_rows rows; /* line 0 is the one at `start` */
    uint32_t line_count;
    const csv_layout *layout;
    uint64_t trimmed; /* strings that lost spaces */
    bool skips_rows;  /* some row has the fault tn_skipped_row */
    tn_buffer blanks; /* where each blank row starts */
    uint32_t dropped; /* rows that tn_csv_part_narrow() took from the front */

    tn_buffer firsts, widths, lines; /* for each row: the bound before it, and the fields to read */
    uint32_t stride;                 /* or, if those are empty, the bounds to a row */
    tn_buffer pairs, pair_of; /* fields that have bounds of their own, side by side; and where each column's are */
    tn_buffer faults;
    tn_arena arena; /* for faults */
    struct {
        uint32_t width;
        const tn_fault *fault;
    } width_faults[2]; /* the latest for a short row, and for a long one */
} csv_part;

/* Empties the text, but for its margin. */
void tn_csv_part_reset(csv_part *part);
void tn_csv_part_free(csv_part *part);

/* Scans from `start` to `end`, and keeps the whole rows but for the last `hold`
 * that are not blank. Returns false, and keeps none, if there are fewer than that. */
bool tn_csv_part_scan(csv_part *part, const csv_dialect *dialect, uint32_t start, uint32_t end, uint64_t hold);

/* Holds back the last row too if it may be a total, which a reader can only tell once it knows what follows. */
bool tn_csv_part_hold_total(csv_part *part, const csv_dialect *dialect);

/* Fills `rows` from what the scan kept. */
void tn_csv_part_frame(csv_part *part, const csv_layout *layout);

/* Keeps only the rows and blanks that start in this range of the text. */
void tn_csv_part_narrow(csv_part *part, uint32_t from, uint32_t to);

/* Every field of the row that follows the bound `first`, with no outer spaces or quotes, but still escaped. */
tn_line tn_csv_part_line(const csv_part *part, const csv_dialect *dialect, uint32_t first, tn_buffer *cells);

/* The same for a framed row, as a tn_row_splitter. */
tn_line tn_csv_line(const tn_rows *rows, uint32_t row, tn_buffer *cells);

/* The first bound from `bound` on that ends a line, or one past `last_bound`. */
uint32_t tn_csv_part_line_end(const csv_part *part, uint32_t bound);

/* Whether what follows a line end is no row: a blank one, or the second half of a CRLF. */
bool tn_csv_is_blank(const csv_dialect *dialect, const char *start);

/* Physical lines that end in this text. */
uint64_t tn_csv_count_lines(const char *start, const char *end);

#endif
