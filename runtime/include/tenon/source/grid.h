/* A grid is a table as people lay it out in a delimited file, a fixed-width file or a sheet:
 *
 *     Sales in March          titles are skipped, unless they look like rows
 *     region  item  amount    the header
 *     north   nut       10
 *     Total             10    totals are bad rows
 *     Printed on 1 April      the footer is held back
 *
 * These are the rules that tell its data from the rest. Readers give them lines as cells, with no outer spaces. */
#ifndef TENON_SOURCE_GRID_H
#define TENON_SOURCE_GRID_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/source/header.h>

/* One line, with every field that the file has, declared or not. */
typedef struct tn_line {
    const tn_str *cells;
    size_t count;
} tn_line;

/* The line in a buffer of tn_str. */
TN_INLINE tn_line tn_line_in(const tn_buffer *cells)
{
    return (tn_line){(const tn_str *)(const void *)cells->data, tn_buffer_size(cells) / sizeof(tn_str)};
}

TN_INLINE tn_str tn_line_cell(tn_line line, size_t field)
{
    return field < line.count ? line.cells[field] : TN_STR("");
}

#define TN_GRID_KEY_WORDS 64

/* One file or sheet. Once its header is known, any thread may read it. */
typedef struct tn_grid {
    const tn_source_options *options;
    uint32_t *field_of; /* for each column, or TN_NO_FIELD */
    uint32_t width;     /* the fields up to the last that has a name */
    bool *is_typed;     /* for each of those: whether it fills a column that is not a string */

    /* A Bloom filter of the header's names, used where every column is a string.
     * Otherwise a repeated header is found because its names do not parse. */
    bool seeks_header;
    uint64_t header_keys[TN_GRID_KEY_WORDS];
} tn_grid;

/* Starts with the columns in their declared order. */
void tn_grid_open(tn_grid *grid, const tn_source_options *options);
void tn_grid_close(tn_grid *grid);

/* Call it with the header, once tn_header_try() has filled in `field_of`. */
void tn_grid_set_header(tn_grid *grid, tn_line header);

/* Whether every column that is not a string has a value or a null, and how many have a value. */
bool tn_grid_types_fit(const tn_grid *grid, tn_line line, uint32_t *values);

/* ---- Titles ---- */

/* What is known of the lines above a header. Starts zeroed. */
typedef struct tn_titles {
    uint64_t line;       /* where the problem starts */
    const char *problem; /* NULL while the lines may be skipped */

    uint64_t previous;   /* the latest line that was not blank */
    uint32_t run;        /* how many lines of one cell end there */
    size_t header_cells; /* its cells, if it looks like a header */
    uint32_t header_filled;
    bool shares_names;
    size_t lesser_header_cells; /* its cells, if it would be the header but for the optional columns that it lacks */
} tn_titles;

/* Takes each line above the header, in order. */
void tn_titles_note(tn_titles *titles, const tn_grid *grid, tn_line line, uint64_t number);

/* Why those lines may be rows, and the mend; or NULL. Release with free(). */
char *tn_titles_problem(tn_titles *titles, uint64_t header_line);

/* ---- Rows that are not data ---- */

/* The first place from `at` on that may be in the label of a total; or `end`. The text is padded. */
const char *tn_find_total(const char *at, const char *end);

/* Whether a row, as its file spells it, may be a total if it proves to be the last. A reader holds such a row back. */
bool tn_may_be_total(tn_str spelling);

/* The fault of a row that is a total, or NULL. Under totals = "skip" it is &tn_skipped_row. Under the
 * default, only the last row and those with an empty field can have one. */
const tn_fault *tn_grid_total_fault(const tn_grid *grid, tn_line line, bool is_last);

/* The reader counts a row with this fault as skipped, and nothing else sees it. */
extern const tn_fault tn_skipped_row;

extern const tn_fault tn_repeated_header;

/* Whether the row has a declared name in each column that has a field. */
bool tn_row_is_header(const tn_source_options *options, const uint32_t *field_of, const tn_rows *rows, uint32_t row);

/* The first row from `row` on that is the header again, or `rows->count`. */
uint32_t tn_grid_find_header(const tn_grid *grid, const tn_rows *rows, uint32_t row);

/* ---- Rows that are kept or held back, but are worth a warning ---- */

/* One for each source, used by one thread at a time. Starts zeroed. */
typedef struct tn_edge_rows {
    struct tn_edge_row {
        tn_origin origin;
        uint32_t filled;
    } first[2], last[2];
    tn_origin data_in_footer;
    unsigned warned_grids;
} tn_edge_rows;

/* Gives a row's cells, in `cells` or elsewhere. */
typedef tn_line tn_row_splitter(const tn_rows *rows, uint32_t row, tn_buffer *cells);

/* Takes a grid's rows in order, and looks at the first and last of them. */
void tn_edge_rows_note(tn_edge_rows *edges, const tn_grid *grid, const tn_rows *rows, tn_row_splitter *read);

/* Takes each row that `footer` holds back. */
void tn_edge_rows_note_footer(tn_edge_rows *edges, const tn_grid *grid, tn_line line, tn_origin origin);

/* Warns, and gets ready for the next grid. A shard may lack the grid's start or its end. */
void tn_edge_rows_warn(tn_edge_rows *edges, const tn_grid *grid, bool has_start, bool has_end);

#endif
