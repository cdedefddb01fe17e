/* The one shape that every reader fills: text, and an index of its fields.
 *
 *     text    ...\n 4 2 , A y r \n...
 *                 ^     ^       ^
 *            before[0]  after[0] = before[1]  after[1]
 *
 * Field k lies strictly between before[k] and after[k]. A reader of clean
 * delimited text sets `after = before + 1` and copies nothing. Values arrive as
 * valid UTF-8 with no quoting left; generated code gives them their types. */
#ifndef TENON_PIPELINE_ROWS_H
#define TENON_PIPELINE_ROWS_H

#include <tenon/base/buffer.h>

/* Where a row came from: a file's origin plus a line number. Zero is nowhere. */
typedef uint64_t tn_origin;

/* Registers a file or a query, whose positions are counted from 1 in `unit`s
 * ("line", "row"). `name` is copied. Later origins compare greater. */
tn_origin tn_origin_add(const char *name, const char *unit);
tn_str tn_origin_name(tn_origin origin);
int64_t tn_origin_line(tn_origin origin);

/* Gives "sales.csv, line 12". */
const char *tn_origin_describe(tn_arena *arena, tn_origin origin);

/* Why a row is bad. */
typedef struct tn_fault {
    const char *column; /* its declared name, or NULL for the whole row */
    const char *reason; /* with the value and the mend */
} tn_fault;

typedef struct tn_rows {
    const char *text;
    const uint32_t *before, *after; /* indexed by row * stride + field */
    const bool *nulls;              /* likewise; NULL where the format has no such flags */
    const uint32_t *field_of;       /* the field that holds each declared column */
    uint32_t stride, count;
    char quote; /* 0, or the byte that stands just before each field that is text whatever it spells */

    tn_origin origin;              /* of row r: origin + lines[r] */
    const uint32_t *lines;         /* NULL stands for 0, 1, 2... */
    const tn_fault *const *faults; /* NULL, or for each row NULL or what the reader found wrong */

    /* The row as its source spelt it, for `bad_rows`. */
    tn_str (*spelling)(const struct tn_rows *rows, uint32_t row, tn_arena *arena);
    const void *reader;
} tn_rows;

TN_INLINE tn_str tn_text_between(const char *text, uint32_t before, uint32_t after)
{
    uint32_t start = before + 1;
    return (tn_str){text + start, after - start};
}

TN_INLINE tn_str tn_rows_field(const tn_rows *rows, size_t at)
{
    return tn_text_between(rows->text, rows->before[at], rows->after[at]);
}

TN_INLINE tn_origin tn_rows_origin(const tn_rows *rows, uint32_t row)
{
    return rows->origin + (rows->lines ? rows->lines[row] : row);
}

/* The longest row that any reader takes. A longer one is TN_EXIT_LIMIT. */
#define TN_MAX_ROW_BYTES ((size_t)64 << 20)

#endif
