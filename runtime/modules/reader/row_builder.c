#include <tenon/reader/row_builder.h>

#include <tenon/base/utf8.h>
#include <tenon/pipeline/pipeline.h>

/* The text is "|a|b|c|d|": a bar stands at each bound, so that rows read as delimited text does. */

void tn_row_builder_start(tn_row_builder *builder, const tn_source_options *options)
{
    const uint32_t column_count = options->column_count;
    tn_buffer *buffers[] = {&builder->text,  &builder->bounds, &builder->nulls,
                            &builder->lines, &builder->faults, &builder->field_of};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_cut(buffers[i], 0);
    tn_arena_reset(&builder->arena);
    builder->columns = options->columns;
    builder->column_count = column_count;
    builder->row_count = 0;
    builder->has_faults = false;

    for (uint32_t column = 0; column < column_count; column++)
        tn_buffer_append(&builder->field_of, &column, sizeof column);
    tn_buffer_append(&builder->text, "|", 1);
    tn_buffer_append(&builder->bounds, &(uint32_t){0}, sizeof(uint32_t));
}

bool tn_row_builder_full(const tn_row_builder *builder)
{
    return builder->row_count && tn_buffer_size(&builder->text) >= tn_limits.chunk_bytes;
}

static const tn_fault *builder_keep_fault(tn_row_builder *builder, const char *column, const char *reason)
{
    tn_fault *fault = tn_arena_alloc(&builder->arena, sizeof *fault);
    fault->column = column ? tn_arena_copy(&builder->arena, column, strlen(column)).ptr : NULL;
    fault->reason = tn_arena_copy(&builder->arena, reason, strlen(reason)).ptr;
    builder->has_faults = true;
    return fault;
}

void tn_row_builder_end_row(tn_row_builder *builder, tn_origin origin, const tn_fault *fault)
{
    const uint32_t *bounds = (const uint32_t *)builder->bounds.data;
    size_t size = tn_buffer_size(&builder->text) - bounds[(size_t)builder->row_count * builder->column_count];
    if (TN_UNLIKELY(size > TN_MAX_ROW_BYTES))
        tn_fail(TN_EXIT_LIMIT, "%s: the row is longer than the limit of %zu MiB",
                tn_origin_describe(&builder->arena, origin), TN_MAX_ROW_BYTES >> 20);
    if (!builder->row_count++)
        builder->origin = origin;
    *(uint32_t *)tn_buffer_push(&builder->lines, sizeof(uint32_t)) = (uint32_t)(origin - builder->origin);
    *(const tn_fault **)tn_buffer_push(&builder->faults, sizeof(const tn_fault *)) =
        fault ? builder_keep_fault(builder, fault->column, fault->reason) : NULL;
}

static tn_str builder_spelling(const tn_rows *rows, uint32_t row, tn_arena *arena)
{
    (void)arena;
    uint32_t start = rows->before[(size_t)row * rows->stride] + 1;
    return (tn_str){rows->text + start, rows->before[((size_t)row + 1) * rows->stride] - start};
}

static void builder_mark_invalid_text(tn_row_builder *builder, const tn_rows *rows)
{
    const tn_fault **faults = (const tn_fault **)builder->faults.data;
    for (size_t row = 0; row < rows->count; row++) {
        for (uint32_t column = 0; column < rows->stride && !faults[row]; column++) {
            tn_str field = tn_rows_field(rows, row * rows->stride + column);
            if (tn_utf8_valid(field))
                continue;
            const char *shown = tn_arena_quote(&builder->arena, field);
            tn_str reason = tn_arena_printf(&builder->arena, "%s is not valid UTF-8", shown);
            faults[row] = builder_keep_fault(builder, builder->columns[column].name, reason.ptr);
        }
    }
}

void tn_row_builder_finish(tn_row_builder *builder, tn_rows *rows)
{
    const uint32_t *bounds = (const uint32_t *)builder->bounds.data;
    *rows = (tn_rows){
        .text = builder->text.data,
        .before = bounds,
        .after = bounds + 1,
        .nulls = (const bool *)builder->nulls.data,
        .field_of = (const uint32_t *)builder->field_of.data,
        .stride = builder->column_count,
        .count = builder->row_count,
        .origin = builder->origin,
        .lines = (const uint32_t *)builder->lines.data,
        .spelling = builder_spelling,
    };
    if (!tn_utf8_valid(tn_buffer_text(&builder->text)))
        builder_mark_invalid_text(builder, rows);
    if (builder->has_faults)
        rows->faults = (const tn_fault *const *)builder->faults.data;
}

void tn_row_builder_set_fault(tn_row_builder *builder, tn_rows *rows, uint32_t row, const tn_fault *fault)
{
    ((const tn_fault **)builder->faults.data)[row] = fault;
    rows->faults = (const tn_fault *const *)builder->faults.data;
}

void tn_row_builder_free(tn_row_builder *builder)
{
    tn_buffer_free(&builder->text);
    tn_buffer_free(&builder->bounds);
    tn_buffer_free(&builder->nulls);
    tn_buffer_free(&builder->lines);
    tn_buffer_free(&builder->faults);
    tn_buffer_free(&builder->field_of);
    tn_arena_free(&builder->arena);
}
