/* What the files of the CSV reader share. A part is a run of whole rows
 * within one block of the input, with the index of its fields. */
#ifndef TENON_CORE_CSV_READER_H
#define TENON_CORE_CSV_READER_H

#include "core/csv/scan.h"
#include <tenon/io/input.h>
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
    uint32_t stride;                 /* or, if those lists are empty, the number of bounds in each row */
    tn_buffer pairs, pair_of; /* fields that have bounds of their own, side by side; and where each column's are */
    tn_buffer faults;
    tn_arena arena; /* for faults */
    struct {
        uint32_t width;
        const tn_fault *fault;
    } width_faults[2]; /* the latest for a short row, and for a long one */
} csv_part;

/* ---- rows.c: turns a part's text into tn_rows, without moving it ---- */

/* Empties the text, but for its margin. */
void tn_csv_part_reset(csv_part *part);
void tn_csv_part_free(csv_part *part);

/* Scans from `start` to `end`, and keeps the whole rows but for the last `hold`
 * that are not blank. Returns false, and keeps none, if there are fewer than that. */
bool tn_csv_part_scan(csv_part *part, const csv_dialect *dialect, uint32_t start, uint32_t end, uint64_t hold);

/* Holds back the last row too if it may be a total, which a reader can only tell once it knows what follows. */
bool tn_csv_part_hold_total(csv_part *part, const csv_dialect *dialect);

/* Fills `rows` from what the scan kept. */
void tn_csv_part_parse(csv_part *part, const csv_layout *layout);

/* Keeps only the rows and blanks that start in this range of the text. */
void tn_csv_part_narrow(csv_part *part, uint32_t from, uint32_t to);

/* Every field of the row that follows the bound `first`, with no outer spaces or quotes, but still escaped. */
tn_line tn_csv_part_line(const csv_part *part, const csv_dialect *dialect, uint32_t first, tn_buffer *cells);

/* The same for a parsed row, as a tn_row_splitter. */
tn_line tn_csv_line(const tn_rows *rows, uint32_t row, tn_buffer *cells);

/* The first bound from `bound` on that ends a line, or one past `last_bound`. */
uint32_t tn_csv_part_line_end(const csv_part *part, uint32_t bound);

/* `start` is that of a whole line. */
TN_INLINE bool csv_is_comment(const csv_dialect *dialect, const char *start)
{
    return dialect->comment && strncmp(start, dialect->comment, strlen(dialect->comment)) == 0;
}

/* Whether what follows a line end is no row: a blank one, a comment, or the second half of a CRLF. */
bool tn_csv_is_blank(const csv_dialect *dialect, const char *start);

/* Physical lines that end in this text. */
uint64_t tn_csv_count_lines(const char *start, const char *end);

/* ---- fields.c: the steps of tn_csv_part_parse() that look within fields ---- */

/* Takes the quotes off every field in one loop, which is quicker unless few of them are declared. */
void tn_csv_unquote_all(csv_part *part, const csv_layout *layout);

/* Lays out the declared columns alone, without their spaces and quotes. Needs the lists of rows. */
void tn_csv_refine(csv_part *part, const csv_layout *layout);

/* After either: unescapes, counts quoted line breaks, and finds text after quotes. May move the text. */
void tn_csv_apply_marks(csv_part *part, const csv_layout *layout);

void tn_csv_fault_invalid_utf8(csv_part *part, const csv_layout *layout) TN_COLD;

/* One field of the row that follows the bound `first`, trimmed but still escaped. */
tn_str tn_csv_cell(const csv_part *part, const csv_dialect *dialect, uint32_t first, uint32_t field, bool unquote);

/* Lasts until the part is parsed again. */
const tn_fault *tn_csv_new_fault(csv_part *part, const char *column, const char *format, ...) TN_PRINTF(3) TN_COLD;

/* Replaces any fault that the row had, since later steps find the cause of earlier ones. */
void tn_csv_set_fault(csv_part *part, uint32_t row, const tn_fault *fault);

/* ---- grid.c: applies the rules of tenon/source/grid.h to a parsed part ---- */

/* What needs no knowledge of other parts: marks totals and repeated headers, and counts trimmed strings. */
void tn_csv_check_rows(csv_part *part);

/* For the part that holds its file's last row. */
void tn_csv_check_last_row(csv_part *part);

uint64_t tn_csv_count_trimmed(const csv_part *part);
uint64_t tn_csv_count_skipped(const csv_part *part);

/* ---- head.c: what stands above a file's rows, and what that says of them ---- */

typedef struct csv_head {
    uint32_t start;    /* of the first row, in the part's text */
    uint64_t position; /* the same, from the start of the input */
    uint64_t line;     /* the number of its line, or of the one at fault */
    uint64_t skipped;  /* lines that were neither header nor rows */
    bool at_end;       /* the input has no more */
    char *problem;     /* or NULL; release with free() */
    tn_exit status;    /* for the problem */
} csv_head;

/* Reads the first blocks into `part->text`. `layout->options` is given, and the rest of `layout` is filled. */
csv_head tn_csv_read_head(tn_input *input, csv_part *part, csv_layout *layout);
void tn_csv_layout_free(csv_layout *layout);

/* Why a file cannot be split by this separator, or NULL. */
const char *tn_csv_separator_problem(const char *separator, const tn_csv_options *options);

/* At the end of the input: drops a DOS end mark, and ends the last line. */
void tn_csv_finish_text(tn_buffer *text);

#endif
