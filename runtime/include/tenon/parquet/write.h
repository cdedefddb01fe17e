/* Writes a Parquet file. Generated code appends each row to the sink's buffer in this form:
 *
 *     [ size ][ null flag, slot ] for each column [ text ] for each string or wide decimal
 *
 * A slot is a number of 64 bits, or the 32-bit length of the column's text. The sink turns rows into columns, and its
 * file depends on the rows alone: not on the threads, the memory limit or where the buffers were cut. */
#ifndef TENON_PARQUET_WRITE_H
#define TENON_PARQUET_WRITE_H

#include <tenon/io/file.h>
#include <tenon/pipeline/pipeline.h>
#include <tenon/value/value.h>

typedef struct tn_parquet_column {
    const char *name;
    tn_type type;
} tn_parquet_column;

/* The file's `compression` is that of its pages. `columns` must last for the job. */
tn_sink *tn_parquet_sink_open(const tn_file *file, const tn_parquet_column *columns, uint32_t column_count);

#define TN_PARQUET_SIZE_BYTES sizeof(uint32_t)
#define TN_PARQUET_NUMBER_BYTES (1 + sizeof(int64_t))
#define TN_PARQUET_LENGTH_BYTES (1 + sizeof(uint32_t))

/* Each of these returns the end. A null has its type's zero, and no text. */

TN_INLINE char *tn_parquet_put_number(char *at, bool is_null, int64_t number)
{
    *at = (char)is_null;
    memcpy(at + 1, &number, sizeof number);
    return at + TN_PARQUET_NUMBER_BYTES;
}

/* A float is put as the double that equals it. */
TN_INLINE char *tn_parquet_put_real(char *at, bool is_null, double number)
{
    *at = (char)is_null;
    memcpy(at + 1, &number, sizeof number);
    return at + TN_PARQUET_NUMBER_BYTES;
}

TN_INLINE char *tn_parquet_put_length(char *at, bool is_null, size_t length)
{
    *at = (char)is_null;
    memcpy(at + 1, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
    return at + TN_PARQUET_LENGTH_BYTES;
}

TN_INLINE size_t tn_parquet_wide_length(bool is_null)
{
    return is_null ? 0 : sizeof(tn_int128);
}

/* The text of a wide decimal is its digits as a big-endian number. */
TN_INLINE char *tn_parquet_put_wide(char *at, bool is_null, tn_int128 digits)
{
    tn_store64(at, __builtin_bswap64((uint64_t)(digits >> 64)));
    tn_store64(at + 8, __builtin_bswap64((uint64_t)digits));
    return at + tn_parquet_wide_length(is_null);
}

/* Ends the row that starts at `out->at`. */
TN_INLINE void tn_parquet_end_row(tn_buffer *out, char *end)
{
    memcpy(out->at, &(uint32_t){(uint32_t)(end - out->at)}, TN_PARQUET_SIZE_BYTES);
    out->at = end;
}

#endif
