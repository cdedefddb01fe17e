/* Turns a sheet's packed rows into tn_rows, on any thread. */
#ifndef TENON_MODULES_XLSX_ROWS_H
#define TENON_MODULES_XLSX_ROWS_H

#include "modules/xlsx/xlsx.h"
#include <tenon/reader/row_builder.h>
#include <tenon/source/grid.h>

/* How cells are spelt for an input's columns. */
typedef struct xlsx_columns {
    const tn_source_options *options;
    tn_xlsx_column *each;
    tn_buffer null_numbers; /* double: the null markers that are numbers */
} xlsx_columns;

void tn_xlsx_columns_open(xlsx_columns *columns, const tn_source_options *options);
void tn_xlsx_columns_close(xlsx_columns *columns);

/* The table on one sheet. It does not change once its header is found. */
typedef struct xlsx_table {
    struct xlsx_table *previous;
    const xlsx_columns *columns;
    tn_grid grid;
    tn_origin origin;
    xlsx_calendar calendar;
} xlsx_table;

/* A row's cells as text. With `as_declared`, those that fill a column are spelt for its type. */
tn_line tn_xlsx_line(const xlsx_table *table, tn_str packed, bool as_declared, tn_buffer *cells, tn_arena *arena);

/* One thread's work. Starts zeroed. */
typedef struct xlsx_reader {
    const xlsx_table *table;
    tn_buffer rows, footer; /* packed */
    bool last;              /* of the sheet */

    tn_row_builder builder;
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
