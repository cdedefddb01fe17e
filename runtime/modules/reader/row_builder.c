/* The part of the row builder that both layouts share, and the index. vectors.c has the rest. */
#include <tenon/reader/row_builder.h>

#include <stdarg.h>
#include <stdlib.h>
#include <tenon/base/utf8.h>

#define BUILDER_RESIZE(array, count) ((array) = tn_realloc(array, (count) * sizeof *(array)))

void tn_row_builder_start_index(tn_row_builder *builder, uint32_t stride)
{
    builder->stride = stride;
    builder->count = 0;
    builder->has_faults = false;
    tn_arena_reset(&builder->arena);
}

void tn_row_builder_grow(tn_row_builder *builder)
{
    const size_t rows = builder->capacity = TN_MAX(builder->capacity * 2, 16), fields = rows * builder->stride;
    BUILDER_RESIZE(builder->lines, rows);
    builder->faults = tn_realloc(builder->faults, rows * sizeof(const tn_fault *));
    if (!builder->columns) {
        BUILDER_RESIZE(builder->before, fields);
        BUILDER_RESIZE(builder->after, fields);
        BUILDER_RESIZE(builder->nulls, fields);
        BUILDER_RESIZE(builder->starts, rows);
        BUILDER_RESIZE(builder->ends, rows);
        return;
    }
    for (tn_vector_builder *column = builder->columns; column < builder->columns + builder->stride; column++) {
        BUILDER_RESIZE(column->forms, rows);
        BUILDER_RESIZE(column->texts, rows);
        if (column->value_size) {
            BUILDER_RESIZE(column->values, rows * column->value_size);
            BUILDER_RESIZE(column->natives, rows);
        }
    }
}

void tn_row_builder_free(tn_row_builder *builder)
{
    for (uint32_t i = 0; builder->columns && i < builder->stride; i++) {
        free(builder->columns[i].forms);
        free(builder->columns[i].texts);
        free(builder->columns[i].values);
        free(builder->columns[i].natives);
    }
    void *arrays[] = {builder->lines, builder->faults, builder->before, builder->after,
                      builder->nulls, builder->starts, builder->ends,   builder->columns};
    for (size_t i = 0; i < TN_COUNT(arrays); i++)
        free(arrays[i]);
    tn_arena_free(&builder->arena);
}

static void builder_add_fault(tn_row_builder *builder, uint32_t row, const char *column, tn_str reason)
{
    tn_fault *fault = tn_arena_alloc(&builder->arena, sizeof *fault);
    *fault = (tn_fault){column, reason.ptr};
    tn_row_builder_set_fault(builder, row, fault);
}

void tn_row_builder_fault(tn_row_builder *builder, const char *column, const char *format, ...)
{
    if (builder->faults[builder->count])
        return;
    va_list arguments;
    va_start(arguments, format);
    builder_add_fault(builder, builder->count, column, tn_arena_vprintf(&builder->arena, format, arguments));
    va_end(arguments);
}

static tn_str builder_spell_line(const tn_rows *rows, uint32_t row, tn_arena *arena)
{
    (void)arena;
    const tn_row_builder *builder = rows->reader;
    return (tn_str){rows->text + builder->starts[row], builder->ends[row] - builder->starts[row]};
}

static void builder_mark_invalid_lines(tn_row_builder *builder, const tn_rows *rows)
{
    for (uint32_t row = 0; row < rows->count; row++) {
        tn_str line = builder_spell_line(rows, row, NULL);
        if (tn_utf8_valid(line))
            continue;
        const char *end = line.ptr + line.len, *at = tn_utf8_first_invalid(line.ptr, end);
        const char *shown = tn_arena_quote(&builder->arena, (tn_str){at, TN_MIN((size_t)(end - at), 20)});
        builder_add_fault(builder, row, NULL,
                          tn_arena_printf(&builder->arena,
                                          "the text at %s is not valid UTF-8; give the input its `encoding`, such as "
                                          "\"windows-1252\"",
                                          shown));
    }
}

void tn_row_builder_finish_index(tn_row_builder *builder, tn_str text, tn_origin origin, const uint32_t *field_of,
                                 tn_rows *rows)
{
    *rows = (tn_rows){
        .text = text.ptr,
        .before = builder->before,
        .after = builder->after,
        .nulls = builder->nulls,
        .field_of = field_of,
        .stride = builder->stride,
        .count = builder->count,
        .origin = origin,
        .lines = builder->lines,
        .spelling = builder_spell_line,
        .reader = builder,
    };
    if (!tn_utf8_valid(text))
        builder_mark_invalid_lines(builder, rows);
    if (builder->has_faults)
        rows->faults = builder->faults;
}
