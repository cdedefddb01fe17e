/* The parts of the Parquet source.
 *
 *     file.c      opens a file, and finds the declared columns in its schema or its folders
 *     source.c    plans ahead which pages are needed, has any thread load them, and cuts them into chunks
 *     vectors.c   gives one chunk's rows to the job */
#ifndef TENON_MODULES_PARQUET_READER_H
#define TENON_MODULES_PARQUET_READER_H

#include "modules/parquet/cells.h"

/* Where a file has one declared column. One that is neither a node nor a folder need not be read. */
typedef struct tn_pq_binding {
    const tn_pq_node *node;
    bool is_folder;     /* or it is optional and absent, which is like a folder for null */
    tn_pq_cells folder; /* its one cell, or none for null */
} tn_pq_binding;

typedef struct tn_pq_file {
    const char *name;
    tn_input *input;
    tn_file copy; /* of a pipe, in `copy_fd`; which is otherwise -1 */
    int copy_fd;
    tn_pq_footer footer;
    tn_origin origin;
    tn_pq_binding *bindings;
} tn_pq_file;

tn_pq_file *tn_pq_file_open(const tn_file *file, const char *path, const tn_source_options *options);
void tn_pq_file_close(tn_pq_file *file);

#define TN_PQ_MOST_CHUNK_ROWS 8192

/* The cells of one column in one chunk. Row r has cell indices[r], or else first + r. */
typedef struct tn_pq_slice {
    const tn_pq_cells *cells; /* NULL for a column that is not read */
    const uint32_t *indices;
    size_t first;
    bool has_nulls;
} tn_pq_slice;

/* Sets the chunk's rows. `slices` has one for each declared column, and must last as long as they do. */
void tn_pq_give_rows(tn_chunk *chunk, const tn_source_options *options, const tn_pq_slice *slices, size_t count,
                     tn_origin origin);

#endif
