#include <tenon/reader/row_index.h>

#include <stdarg.h>
#include <stdlib.h>
#include <tenon/base/utf8.h>

void tn_row_index_start(tn_row_index *index, uint32_t stride)
{
    index->stride = stride;
    index->count = 0;
    index->has_faults = false;
    tn_arena_reset(&index->arena);
}

void tn_row_index_grow(tn_row_index *index)
{
    size_t rows = index->capacity = TN_MAX(index->capacity * 2, 64), fields = rows * index->stride;
    index->before = tn_realloc(index->before, fields * sizeof(uint32_t));
    index->after = tn_realloc(index->after, fields * sizeof(uint32_t));
    index->nulls = tn_realloc(index->nulls, fields * sizeof(bool));
    index->lines = tn_realloc(index->lines, rows * sizeof(uint32_t));
    index->starts = tn_realloc(index->starts, rows * sizeof(uint32_t));
    index->ends = tn_realloc(index->ends, rows * sizeof(uint32_t));
    index->faults = tn_realloc(index->faults, rows * sizeof(const tn_fault *));
}

void tn_row_index_free(tn_row_index *index)
{
    void *arrays[] = {index->before, index->after, index->nulls, index->lines,
                      index->starts, index->ends,  index->faults};
    for (size_t i = 0; i < TN_COUNT(arrays); i++)
        free(arrays[i]);
    tn_arena_free(&index->arena);
}

static void row_index_set_fault(tn_row_index *index, uint32_t row, const char *column, tn_str reason)
{
    tn_fault *fault = tn_arena_alloc(&index->arena, sizeof *fault);
    *fault = (tn_fault){column, reason.ptr};
    tn_row_index_set_fault(index, row, fault);
}

void tn_row_index_fault(tn_row_index *index, const char *column, const char *format, ...)
{
    if (index->faults[index->count])
        return;
    va_list arguments;
    va_start(arguments, format);
    row_index_set_fault(index, index->count, column, tn_arena_vprintf(&index->arena, format, arguments));
    va_end(arguments);
}

static tn_str row_index_spelling(const tn_rows *rows, uint32_t row, tn_arena *arena)
{
    (void)arena;
    const tn_row_index *index = rows->reader;
    return (tn_str){rows->text + index->starts[row], index->ends[row] - index->starts[row]};
}

static void row_index_mark_invalid_text(tn_row_index *index, const tn_rows *rows)
{
    for (uint32_t row = 0; row < rows->count; row++) {
        tn_str spelling = row_index_spelling(rows, row, NULL);
        if (tn_utf8_valid(spelling))
            continue;
        const char *end = spelling.ptr + spelling.len, *at = tn_utf8_first_invalid(spelling.ptr, end);
        const char *shown = tn_arena_quote(&index->arena, (tn_str){at, TN_MIN((size_t)(end - at), 20)});
        row_index_set_fault(index, row, NULL,
                            tn_arena_printf(&index->arena,
                                            "the text at %s is not valid UTF-8; give the input its `encoding`, such as "
                                            "\"windows-1252\"",
                                            shown));
    }
}

void tn_row_index_finish(tn_row_index *index, tn_str text, tn_origin origin, const uint32_t *field_of, tn_rows *rows)
{
    *rows = (tn_rows){
        .text = text.ptr,
        .before = index->before,
        .after = index->after,
        .nulls = index->nulls,
        .field_of = field_of,
        .stride = index->stride,
        .count = index->count,
        .origin = origin,
        .lines = index->lines,
        .spelling = row_index_spelling,
        .reader = index,
    };
    if (!tn_utf8_valid(text))
        row_index_mark_invalid_text(index, rows);
    if (index->has_faults)
        rows->faults = index->faults;
}
