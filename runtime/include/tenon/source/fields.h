/* Fills a batch of row structs from a reader's rows, one column at a time, so that each loop is small. Text is parsed,
 * and the values of a tn_vector are copied.
 *
 * Each function is given the members of the batch's first row that take the column's value, its default text and its
 * null flag, or NULL for those that the job has no use for. A field that does not fit marks its row as bad. */
#ifndef TENON_SOURCE_FIELDS_H
#define TENON_SOURCE_FIELDS_H

#include <tenon/source/column.h>
#include <tenon/source/source.h>

/* The bad rows of a batch. */
typedef struct tn_bad_rows {
    bool any;
    int16_t columns[TN_LARGEST_BATCH]; /* set only if `any`: for each row 0, or its first wrong column from 1 */
} tn_bad_rows;

/* Stands for the column where the reader has found the fault. */
enum { TN_READER_FAULT = -1 };

void tn_mark_bad_row(tn_bad_rows *bad_rows, size_t row, int column) TN_COLD;

typedef struct tn_field_batch {
    const tn_source_options *options;
    const tn_rows *rows;
    size_t first, count; /* its rows among those */
    size_t row_size;     /* of the struct that they are parsed into */
    tn_arena *arena;     /* for default texts that differ from their fields */
    tn_bad_rows *bad_rows;
} tn_field_batch;

void tn_parse_strings(const tn_field_batch *batch, uint32_t column, tn_str *value, bool *null);
void tn_parse_ints(const tn_field_batch *batch, uint32_t column, int64_t *value, tn_str *text, bool *null);
void tn_parse_decimals(const tn_field_batch *batch, uint32_t column, int64_t *value, tn_str *text, bool *null);
void tn_parse_wide_decimals(const tn_field_batch *batch, uint32_t column, tn_int128 *value, tn_str *text, bool *null);
void tn_parse_doubles(const tn_field_batch *batch, uint32_t column, double *value, tn_str *text, bool *null);
void tn_parse_floats(const tn_field_batch *batch, uint32_t column, float *value, tn_str *text, bool *null);
void tn_parse_bools(const tn_field_batch *batch, uint32_t column, bool *value, tn_str *text, bool *null);
void tn_parse_dates(const tn_field_batch *batch, uint32_t column, int32_t *value, tn_str *text, bool *null);
void tn_parse_timestamps(const tn_field_batch *batch, uint32_t column, int64_t *value, tn_str *text, bool *null);

/* For decimals whose point is implied. They give no `text`. */
void tn_parse_implied_decimals(const tn_field_batch *batch, uint32_t column, int64_t *value, tn_str *text, bool *null);
void tn_parse_implied_wide_decimals(const tn_field_batch *batch, uint32_t column, tn_int128 *value, tn_str *text,
                                    bool *null);

/* Why a row is bad. `number` is what tn_bad_rows has for it. Returns false for a row that the reader has skipped. */
bool tn_explain_bad_row(const tn_source_options *options, const tn_rows *rows, uint32_t row, int number,
                        tn_arena *arena, tn_fault *fault) TN_COLD;

#endif
