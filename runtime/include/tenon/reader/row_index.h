/* Fills tn_rows with fields that stay where they are in the text, in any order.
 *
 *     tn_row_index_start(index, field_count);
 *     for each row
 *         tn_fields fields = tn_row_index_next(index);     set every one of them
 *         tn_row_index_add(index, line, start, end);
 *     tn_row_index_finish(index, text, origin, field_of, rows); */
#ifndef TENON_READER_ROW_INDEX_H
#define TENON_READER_ROW_INDEX_H

#include <tenon/pipeline/rows.h>

/* Starts zeroed, and is reused from chunk to chunk. */
typedef struct tn_row_index {
    uint32_t *before, *after;
    bool *nulls;
    uint32_t *lines, *starts, *ends;
    const tn_fault **faults;
    uint32_t stride, count, capacity;
    bool has_faults;
    tn_arena arena;
} tn_row_index;

typedef struct tn_fields {
    uint32_t *before, *after;
    bool *nulls;
} tn_fields;

/* `stride` is the same at every start. */
void tn_row_index_start(tn_row_index *index, uint32_t stride);
void tn_row_index_grow(tn_row_index *index);
void tn_row_index_free(tn_row_index *index);

TN_INLINE tn_fields tn_row_index_next(tn_row_index *index)
{
    if (TN_UNLIKELY(index->count == index->capacity))
        tn_row_index_grow(index);
    size_t first = (size_t)index->count * index->stride;
    index->faults[index->count] = NULL;
    return (tn_fields){index->before + first, index->after + first, index->nulls + first};
}

TN_INLINE void tn_fields_set(tn_fields fields, uint32_t field, size_t start, size_t size, bool is_null)
{
    fields.before[field] = (uint32_t)start - 1;
    fields.after[field] = (uint32_t)(start + size);
    fields.nulls[field] = is_null;
}

/* Makes the row in progress a bad one. Its first fault stands. `column` may be NULL, and is not copied. */
void tn_row_index_fault(tn_row_index *index, const char *column, const char *format, ...) TN_PRINTF(3) TN_COLD;

/* Gives any row a fault that outlasts the chunk, in place of one that it has. */
TN_INLINE void tn_row_index_set_fault(tn_row_index *index, uint32_t row, const tn_fault *fault)
{
    index->faults[row] = fault;
    index->has_faults = true;
}

/* Ends a row, which the text spells from `start` to `end`, `line` lines after the chunk's origin. */
TN_INLINE void tn_row_index_add(tn_row_index *index, uint32_t line, size_t start, size_t end)
{
    index->lines[index->count] = line;
    index->starts[index->count] = (uint32_t)start;
    index->ends[index->count++] = (uint32_t)end;
}

/* Marks rows with invalid UTF-8 as bad, and points `rows` into the index. */
void tn_row_index_finish(tn_row_index *index, tn_str text, tn_origin origin, const uint32_t *field_of, tn_rows *rows);

#endif
