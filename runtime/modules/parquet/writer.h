/* The parts of the Parquet writer.
 *
 *     rows ──► blocks ──► row groups ──► pages ──► file
 *        transpose.c   sink.c      column_chunk.c   metadata.c
 *
 * A column holds either numbers of 64 bits, or texts: strings, and wide decimals as 16 big-endian bytes. */
#ifndef TENON_MODULES_PARQUET_WRITER_H
#define TENON_MODULES_PARQUET_WRITER_H

#include "modules/parquet/format.h"

#include <tenon/parquet/write.h>

typedef struct tn_pq_table {
    const tn_parquet_column *columns;
    uint32_t column_count;
    size_t fixed_bytes; /* of a row's flags and slots */
    tn_pq_codec codec;
} tn_pq_table;

TN_INLINE bool tn_pq_holds_text(tn_type type)
{
    return type.kind == TN_STRING || (type.kind == TN_DECIMAL && type.precision > TN_NARROW_PRECISION);
}

TN_INLINE size_t tn_pq_slot_bytes(tn_type type)
{
    return tn_pq_holds_text(type) ? sizeof(uint32_t) : sizeof(int64_t);
}

/* Whether a number is stored in 32 bits. */
TN_INLINE bool tn_pq_is_short(tn_type type)
{
    return type.kind == TN_DATE || type.kind == TN_FLOAT || (type.kind == TN_DECIMAL && type.precision <= 9);
}

/* Turns a buffer's rows into blocks, in place. A block is a 32-bit count of rows, and then for each column its null
 * flags, its slots and its texts. */
void tn_pq_transpose(const tn_pq_table *table, tn_buffer *rows);

/* One column of one row group. */
typedef struct tn_pq_column_chunk {
    tn_buffer nulls, slots, text;

    /* What tn_pq_encode_column() makes of them: */
    tn_buffer pages;
    size_t dictionary_bytes; /* at the start of `pages` */
    size_t plain_bytes;      /* the size of `pages` before compression */
    size_t null_count;
    tn_pq_encoding encoding;
    tn_buffer least, greatest;
    bool has_bounds, is_least_exact, is_greatest_exact;
} tn_pq_column_chunk;

/* The values of a column that are not null. */
typedef struct tn_pq_values {
    size_t count;
    const int64_t *numbers; /* NULL for texts */
    const uint32_t *lengths;
    tn_str text;
} tn_pq_values;

/* A thread's working memory. Starts zeroed. */
typedef struct tn_pq_encoder {
    tn_buffer table, indices, entry_slots, entry_text; /* of a dictionary */
    tn_buffer levels, page, packed;
    void *zstd;
} tn_pq_encoder;

/* Leaves the chunk's rows in disorder. */
void tn_pq_encode_column(tn_pq_encoder *encoder, tn_pq_column_chunk *chunk, tn_type type, tn_pq_codec codec);
void tn_pq_encoder_free(tn_pq_encoder *encoder);

typedef struct tn_pq_range {
    int64_t least, greatest;
} tn_pq_range;

/* Sets the chunk's bounds from values, of which there is at least one. Gives those of whole numbers too. */
tn_pq_range tn_pq_find_bounds(tn_pq_column_chunk *chunk, const tn_pq_values *values, tn_type type);

/* Lists the distinct values in `entries`, and puts each value's index in `encoder->indices`. Gives up, with false,
 * past `most` of them. `range` is that of whole numbers, or NULL. */
bool tn_pq_build_dictionary(tn_pq_encoder *encoder, const tn_pq_values *values, const tn_pq_range *range, size_t most,
                            tn_pq_values *entries);

/* The encodings. Each appends to `out`. */
void tn_pq_put_runs(tn_buffer *out, const uint32_t *numbers, size_t count, unsigned width);
void tn_pq_put_run(tn_buffer *out, uint32_t number, size_t count, unsigned width);

/* The numbers' range must be below 2^TN_PQ_WIDEST_DELTA_RANGE. */
#define TN_PQ_WIDEST_DELTA_RANGE 55
void tn_pq_put_deltas(tn_buffer *out, const int64_t *numbers, size_t count);

/* About how many bits tn_pq_put_deltas() would take for each number, from a sample. */
double tn_pq_delta_bits(const int64_t *numbers, size_t count);

/* These take the first `count` off `values`. */
void tn_pq_put_plain(tn_buffer *out, tn_pq_values *values, size_t count, tn_type type);
void tn_pq_put_delta_lengths(tn_buffer *out, tn_pq_values *values, size_t count, tn_buffer *scratch);

/* Appends the footer's entry for a row group whose pages start at `offset`. */
void tn_pq_put_row_group(tn_buffer *out, const tn_pq_table *table, const tn_pq_column_chunk *chunks, size_t row_count,
                         uint64_t offset);

/* Appends all that follows the pages. `groups` is those entries. */
void tn_pq_put_footer(tn_buffer *out, const tn_pq_table *table, tn_str groups, size_t group_count, uint64_t row_count);

#endif
