/* Finds a table's header among its first lines, for any format that has cells.
 *
 *     tn_header *header = tn_header_new(names, count);
 *     for each of the first TN_HEADER_LINES lines
 *         if (tn_header_try(header, cells, cell_count, line, field_of))
 *             break;
 *     if (tn_header_problem(header, &line)) fail with it
 *
 * Names match whatever their letter case and outer spaces. Within a name, a
 * run of spaces and line breaks is like an underscore. */
#ifndef TENON_HEADER_H
#define TENON_HEADER_H

#include <tenon/pipeline.h>

#define TN_HEADER_LINES 50

typedef struct tn_header tn_header;

/* One search. `names` has one for each declared column, and must outlive it. */
tn_header *tn_header_new(const char *const *names, uint32_t count);
void tn_header_free(tn_header *header);

/* What is the same in all names that match. */
tn_str tn_header_key(tn_arena *arena, tn_str name);

/* Whether two names match. It is too slow to call for every row. */
bool tn_header_same_name(tn_str a, tn_str b);

/* Returns true if the cells hold all the names, and then `field_of` gives the cell of each. */
bool tn_header_try(tn_header *header, const tn_str *cells, size_t cell_count, uint64_t line, uint32_t *field_of);

/* NULL once a sound header is found. Otherwise the message, with its mend, for a
 * name that stands twice or for the closest line; `line` says which. It lasts as long as `header`. */
const char *tn_header_problem(tn_header *header, uint64_t *line);

/* Watches for a first or last row that is mostly empty while the row beside it
 * is not, as rows of units and totals are, and for a last row labelled "Total".
 * One for each table; starts zeroed. */
typedef struct tn_edge_rows {
    struct tn_edge_row {
        tn_origin origin;
        uint32_t filled;
        bool says_total;
    } first[2], last[2];
    uint32_t columns;
} tn_edge_rows;

/* Takes a table's rows in any order, one call at a time. */
void tn_edge_rows_note(tn_edge_rows *edges, const tn_rows *rows, uint32_t column_count);

/* The same for one row, of which the cells from `count` to `columns` are empty. */
void tn_edge_rows_note_cells(tn_edge_rows *edges, tn_origin origin, const tn_str *cells, size_t count,
                             uint32_t columns);

/* At the table's end. `footer` is the option's present value. Returns whether it warned. */
bool tn_edge_rows_warn(const tn_edge_rows *edges, uint64_t footer);

/* Both, for a source's `fill`: notes the chunk's rows in the source's stage, and warns after a table's last chunk. */
void tn_edge_rows_watch(tn_edge_rows *edges, tn_chunk *chunk, uint32_t column_count, bool is_last, uint64_t footer);

#endif
