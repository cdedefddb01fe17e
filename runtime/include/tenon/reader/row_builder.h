/* Fills tn_rows one row at a time, in either layout of tenon/pipeline/rows.h. It copies no text.
 *
 * An index suits fields that all lie in one text:        Vectors suit cells that lie anywhere, or are values:
 *
 *     tn_row_builder_start_index(builder, stride);           tn_row_builder_start(builder, options);
 *     for each row                                           for each row
 *         fields = tn_row_builder_next_fields(builder);          tn_row_builder_begin_row(builder);
 *         tn_fields_set() for every field                        tn_row_builder_set_...() for every column
 *         tn_row_builder_add_line(builder, ...);                 tn_row_builder_end_row(builder, origin);
 *     tn_row_builder_finish_index(builder, ..., rows);       tn_row_builder_finish(builder, rows); */
#ifndef TENON_READER_ROW_BUILDER_H
#define TENON_READER_ROW_BUILDER_H

#include <tenon/pipeline/rows.h>
#include <tenon/source/source.h>

/* A value that a source holds in binary, in a type of its own. It is never a string or a decimal. */
typedef struct tn_native {
    tn_kind kind;
    union {
        int64_t integer; /* an int, a bool, a date's days or a timestamp's microseconds */
        double real;     /* a double or a float, which must be finite */
    };
} tn_native;

/* Its default text, in `arena`. */
tn_str tn_native_text(tn_native value, tn_arena *arena);

/* The arrays behind one tn_vector. */
typedef struct tn_vector_builder {
    const tn_source_column *declared;
    uint8_t *forms;
    tn_str *texts;

    /* NULL for a string column: */
    char *values;
    size_t value_size;
    bool has_values;        /* in the chunk at hand */
    bool has_value_markers; /* its `nulls` list a number or a date, so values must be compared as text */
    tn_native *natives;     /* what each value was converted from, so that a bad row is spelt as the source has it */
} tn_vector_builder;

/* Starts zeroed, and is reused for the chunks of one source. */
typedef struct tn_row_builder {
    uint32_t count, capacity; /* in rows */
    uint32_t stride;          /* fields or columns in a row */
    uint32_t *lines;
    const tn_fault **faults;
    bool has_faults;
    tn_arena arena; /* for faults, and for any text that the reader makes; reset at each start */

    /* An index: */
    uint32_t *before, *after;
    bool *nulls;
    uint32_t *starts, *ends; /* of each row in the text */

    /* Vectors: */
    tn_vector_builder *columns;
    tn_origin origin; /* of the first row */
    size_t row_bytes; /* of the texts in the row in progress */
} tn_row_builder;

void tn_row_builder_grow(tn_row_builder *builder);
void tn_row_builder_free(tn_row_builder *builder);

/* A row that is begun and not ended leaves no trace. */
TN_INLINE void tn_row_builder_begin_row(tn_row_builder *builder)
{
    if (TN_UNLIKELY(builder->count == builder->capacity))
        tn_row_builder_grow(builder);
    builder->faults[builder->count] = NULL;
}

/* Makes the row in progress a bad one, unless it has a fault already. `column` may be NULL, and is not copied. */
void tn_row_builder_fault(tn_row_builder *builder, const char *column, const char *format, ...) TN_PRINTF(3) TN_COLD;

/* Gives any row a fault, in place of one that it has. `fault` must outlast the chunk. */
TN_INLINE void tn_row_builder_set_fault(tn_row_builder *builder, uint32_t row, const tn_fault *fault)
{
    builder->faults[row] = fault;
    builder->has_faults = true;
}

/* ---- An index ---- */

/* The part of the index for one row. */
typedef struct tn_fields {
    uint32_t *before, *after;
    bool *nulls;
} tn_fields;

void tn_row_builder_start_index(tn_row_builder *builder, uint32_t stride);

/* Begins a row. */
TN_INLINE tn_fields tn_row_builder_next_fields(tn_row_builder *builder)
{
    tn_row_builder_begin_row(builder);
    size_t first = (size_t)builder->count * builder->stride;
    return (tn_fields){builder->before + first, builder->after + first, builder->nulls + first};
}

TN_INLINE void tn_fields_set(tn_fields fields, uint32_t field, size_t start, size_t size, bool is_null)
{
    fields.before[field] = (uint32_t)start - 1;
    fields.after[field] = (uint32_t)(start + size);
    fields.nulls[field] = is_null;
}

/* Ends a row, which the text spells from `start` to `end`, `line` lines after the chunk's origin. */
TN_INLINE void tn_row_builder_add_line(tn_row_builder *builder, uint32_t line, size_t start, size_t end)
{
    builder->lines[builder->count] = line;
    builder->starts[builder->count] = (uint32_t)start;
    builder->ends[builder->count++] = (uint32_t)end;
}

/* Makes bad rows of those with invalid UTF-8, and points `rows` into the builder. */
void tn_row_builder_finish_index(tn_row_builder *builder, tn_str text, tn_origin origin, const uint32_t *field_of,
                                 tn_rows *rows);

/* ---- Vectors ---- */

void tn_row_builder_start(tn_row_builder *builder, const tn_source_options *options);

TN_INLINE void tn_row_builder_set_null(tn_row_builder *builder, uint32_t column)
{
    builder->columns[column].forms[builder->count] = TN_CELL_NULL;
}

/* Text is padded, and stays in place until the chunk is done. It is valid UTF-8, unless the row has a fault. */
TN_INLINE void tn_row_builder_set_text(tn_row_builder *builder, uint32_t column, tn_str text, tn_cell_form form)
{
    const tn_vector_builder *vector = &builder->columns[column];
    builder->row_bytes += text.len;
    vector->texts[builder->count] = text;
    vector->forms[builder->count] = vector->values ? form : TN_CELL_USUAL;
}

/* The default text of a number or a date of the source's own. Neither is read with the source's number marks, and a
 * date is not read with the column's formats. A number is, so that 20240131 can fill a date. */
TN_INLINE void tn_row_builder_set_native_text(tn_row_builder *builder, uint32_t column, tn_str text, bool is_date)
{
    const bool takes_formats = !is_date && builder->columns[column].declared->rule.formats;
    tn_row_builder_set_text(builder, column, text, takes_formats ? TN_CELL_TEXT : TN_CELL_DEFAULT_TEXT);
}

/* Has the result of tn_row_builder_set_native_text() with the value's text, but prints only where it must. */
void tn_row_builder_set_native(tn_row_builder *builder, uint32_t column, tn_native value);

/* The same, but sets nothing and returns false where it would have to print. */
bool tn_row_builder_try_native(tn_row_builder *builder, uint32_t column, tn_native value);

/* The rows of one chunk come from one file, in order. */
void tn_row_builder_end_row(tn_row_builder *builder, tn_origin origin);

/* Points `rows` into the builder. A row is spelt as its cells, with a bar between them. */
void tn_row_builder_finish(tn_row_builder *builder, tn_rows *rows);

#endif
