/* Turns a sheet's packed rows into tn_rows, on any thread. */
#ifndef TENON_MODULES_XLSX_ROWS_H
#define TENON_MODULES_XLSX_ROWS_H

#include "modules/xlsx/xlsx.h"
#include <tenon/reader/row_builder.h>
#include <tenon/source/grid.h>

/* For each column, its null markers that are numbers, as doubles. The caller frees the buffers and their array. */
tn_buffer *tn_xlsx_null_numbers(const tn_source_options *options);

/* The table on one sheet. It does not change once its header is found. */
typedef struct xlsx_table {
    struct xlsx_table *previous;
    const tn_buffer *null_numbers;
    tn_grid grid;
    tn_origin origin;
    xlsx_calendar calendar;
} xlsx_table;

/* A row's cells as text. With `as_declared`, those that fill a column are spelt for its type. */
tn_line tn_xlsx_line(const xlsx_table *table, tn_str packed, bool as_declared, tn_buffer *cells, tn_arena *arena);

/* One thread's work. Starts zeroed. */
typedef struct xlsx_reader {
    tn_row_builder builder; /* first, so that tn_rows.reader points to both */
    const xlsx_table *table;
    tn_buffer rows, footer; /* packed */
    bool last;              /* of the sheet */

    tn_buffer starts, cells; /* const char *: where each built row is packed; and room for a tn_line */
    const char **cell_at;    /* for each of the sheet's columns, the latest cell seen in it */
    uint64_t trimmed;
} xlsx_reader;

/* Builds the chunk's part from the reader's `rows`. */
void tn_xlsx_build_rows(xlsx_reader *reader, tn_chunk *chunk);

/* Has the rules of tenon/source/grid.h look at the ends of the sheet. Chunks come in order. */
void tn_xlsx_watch_edges(xlsx_reader *reader, const tn_rows *rows, tn_edge_rows *edges);

void tn_xlsx_reader_free(xlsx_reader *reader);

#endif
