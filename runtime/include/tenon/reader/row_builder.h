/* Fills tn_rows field by field, for formats that cannot be indexed in place.
 *
 *     tn_row_builder_start(builder, options);
 *     while (!tn_row_builder_full(builder) && ...) {
 *         a tn_row_builder_add() or _add_null() for each declared column, in order
 *         tn_row_builder_end_row(builder, origin, NULL);
 *     }
 *     tn_row_builder_finish(builder, &chunk->parts[chunk->part_count++]); */
#ifndef TENON_READER_ROW_BUILDER_H
#define TENON_READER_ROW_BUILDER_H

#include <tenon/pipeline/rows.h>
#include <tenon/source/source.h>

/* Starts zeroed, and is reused from chunk to chunk. */
typedef struct tn_row_builder {
    tn_buffer text, bounds, nulls, lines, faults, field_of;
    tn_arena arena; /* for faults and their reasons; reset at each start */
    const tn_source_column *columns;
    uint32_t column_count, row_count;
    tn_origin origin;
    bool has_faults;
} tn_row_builder;

void tn_row_builder_start(tn_row_builder *builder, const tn_source_options *options);
bool tn_row_builder_full(const tn_row_builder *builder);

/* Room for a field of up to `most` bytes, which tn_row_builder_end_field() closes. */
TN_INLINE char *tn_row_builder_reserve(tn_row_builder *builder, size_t most)
{
    return tn_buffer_reserve(&builder->text, most + 1);
}

TN_INLINE void tn_row_builder_end_field(tn_row_builder *builder, char *end, bool is_null)
{
    *end = '|';
    builder->text.at = end + 1;
    *(uint32_t *)tn_buffer_push(&builder->bounds, sizeof(uint32_t)) = (uint32_t)(end - builder->text.data);
    *(bool *)tn_buffer_push(&builder->nulls, sizeof(bool)) = is_null;
}

/* `bytes` needs no padding. */
TN_INLINE void tn_row_builder_add(tn_row_builder *builder, const char *bytes, size_t size)
{
    char *at = tn_row_builder_reserve(builder, size);
    memcpy(at, bytes, size);
    tn_row_builder_end_field(builder, at + size, false);
}

TN_INLINE void tn_row_builder_add_null(tn_row_builder *builder)
{
    tn_row_builder_end_field(builder, tn_row_builder_reserve(builder, 0), true);
}

/* The rows of one chunk come from one file, in order. `fault` is copied, and
 * is NULL for a sound row. */
void tn_row_builder_end_row(tn_row_builder *builder, tn_origin origin, const tn_fault *fault);

/* Marks rows with invalid UTF-8 as bad, and points `rows` into the builder.
 * It is the part that can run in parallel, in a source's `fill`. */
void tn_row_builder_finish(tn_row_builder *builder, tn_rows *rows);

/* Makes one of the finished rows bad. `fault` must outlast the chunk. */
void tn_row_builder_set_fault(tn_row_builder *builder, tn_rows *rows, uint32_t row, const tn_fault *fault);

void tn_row_builder_free(tn_row_builder *builder);

#endif
