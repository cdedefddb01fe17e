/* One column of a reader's rows, on its way into a batch of row structs.
 *
 * The column parsers take the fields that are spelt in the plainest way, several at a time, and list the rest for the
 * readers of tenon/value/read.h. On some CPUs, and for a reader with null flags, they list every row. */
#ifndef TENON_SOURCE_COLUMN_H
#define TENON_SOURCE_COLUMN_H

#include <tenon/kernels/kernels.h>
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

/* Each of these lists the rows that it did not parse in `rest`, in order, and returns their number. */

/* For an int, a double, or a decimal whose value is narrow or unwanted. */
size_t tn_parse_number_column(const tn_column *column, size_t count, const tn_column_target *target, tn_type type,
                              char mark, uint8_t *rest);

/* `shape` is NULL for the default, which alone can give `text`. */
size_t tn_parse_date_column(const tn_column *column, size_t count, const tn_column_target *target,
                            const tn_date_shape *shape, uint8_t *rest);

#endif
