/* One column of a reader's rows, on its way into a batch of row structs.
 *
 * A sweep takes the fields that are spelt in the plainest way, four at a time, and lists the rows
 * that it leaves to the readers of value_read.h. It leaves them all on a CPU that has no kernel,
 * and for a reader with null flags. So no result depends on it. */
#ifndef TENON_SOURCE_COLUMN_H
#define TENON_SOURCE_COLUMN_H

#include <tenon/pipeline/rows.h>
#include <tenon/value/value.h>

#define TN_LARGEST_BATCH 128

/* From some row on. A row's `at` is its distance times `stride`. */
typedef struct tn_column {
    const char *text;
    const uint32_t *before, *after;
    const bool *nulls;
    size_t stride;
} tn_column;

TN_INLINE tn_column tn_rows_column(const tn_rows *rows, size_t first, size_t column)
{
    size_t at = first * rows->stride + rows->field_of[column];
    return (tn_column){rows->text, rows->before + at, rows->after + at, rows->nulls ? rows->nulls + at : NULL,
                       rows->stride};
}

TN_INLINE tn_str tn_column_field(tn_column column, size_t at)
{
    return tn_text_between(column.text, column.before[at], column.after[at]);
}

/* Given a member of a batch's first row, the same member of row `r`. */
#define TN_IN_ROW(member, r, row_type) (*(__typeof__(member))(void *)((char *)(member) + (r) * sizeof(row_type)))

typedef struct tn_sweep {
    /* Members of the batch's first row, or NULL for those that it lacks. Those of a row that is left are bad_rows. */
    void *value;
    tn_str *text;
    bool *null;
    size_t row_size;
    bool takes_empty; /* as null, with the value zero */
} tn_sweep;

/* Each of these fills `left` in order, and returns its length. */

/* For an int, a double, or a decimal whose value is narrow or unwanted. */
size_t tn_sweep_numbers(const tn_column *column, size_t count, const tn_sweep *sweep, tn_type type, char mark,
                        uint8_t *left);

/* `shape` is NULL for the default, which alone can give `text`. */
size_t tn_sweep_dates(const tn_column *column, size_t count, const tn_sweep *sweep, const tn_date_shape *shape,
                      uint8_t *left);

#endif
