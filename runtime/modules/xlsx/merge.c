/* A merged range stores its value in its first cell. This repeats it down the range's first column. */
#include <tenon/xlsx/read.h>

#include <stdlib.h>
#include <tenon/reader/line_reader.h>

#include "modules/xlsx/xlsx.h"

/* The ranges that start in one column, from the top. */
typedef struct xlsx_merged_column {
    const xlsx_range *range, *end;
    tn_buffer cell; /* the packed first cell of `range`, once it has been seen to hold something */
} xlsx_merged_column;

static int xlsx_compare_ranges(const void *a, const void *b)
{
    const xlsx_range *first = a, *second = b;
    if (first->left != second->left)
        return first->left < second->left ? -1 : 1;
    return (first->top > second->top) - (first->top < second->top);
}

bool tn_xlsx_merges_open(xlsx_merges *merges, tn_buffer *ranges, const uint32_t *fields, uint32_t field_count)
{
    merges->ranges = *ranges;
    *ranges = (tn_buffer){0};
    const xlsx_range *range = (void *)merges->ranges.data, *end = (void *)merges->ranges.at;
    if (range != end)
        qsort(merges->ranges.data, (size_t)(end - range), sizeof *range, xlsx_compare_ranges);
    while (range != end) {
        xlsx_merged_column column = {.range = range};
        while (range != end && range->left == column.range->left)
            range++;
        column.end = range;
        bool is_read = false;
        for (uint32_t i = 0; i < field_count; i++)
            is_read |= fields[i] == column.range->left;
        if (is_read)
            tn_buffer_append(&merges->columns, &column, sizeof column);
    }
    return merges->columns.data != NULL;
}

void tn_xlsx_merges_close(xlsx_merges *merges)
{
    for (xlsx_merged_column *column = (void *)merges->columns.data; column != (void *)merges->columns.at; column++)
        tn_buffer_free(&column->cell);
    tn_buffer_free(&merges->ranges);
    tn_buffer_free(&merges->columns);
    tn_buffer_free(&merges->row);
}

/* Moves `*cells` past those up to `column`, and gives that one's packed cell, or nothing if it is blank. */
static tn_str xlsx_seek_cell(tn_str *cells, uint32_t column, tn_str *raw)
{
    for (xlsx_cell cell; cells->len;) {
        tn_str packed = {cells->ptr, (size_t)(tn_xlsx_unpack_cell(cells->ptr, &cell, raw) - cells->ptr)};
        if (cell.column > column)
            break;
        *cells = (tn_str){cells->ptr + packed.len, cells->len - packed.len};
        if (cell.column == column && (cell.kind >= XLSX_ERROR || tn_without_blanks(*raw).len))
            return packed;
    }
    return *raw = TN_STR("");
}

tn_str tn_xlsx_merges_repeat(xlsx_merges *merges, uint32_t row, tn_str cells)
{
    tn_buffer_cut(&merges->row, 0);
    tn_buffer_append(&merges->row, cells.ptr, cells.len);
    for (xlsx_merged_column *column = (void *)merges->columns.data; column != (void *)merges->columns.at; column++) {
        for (; column->range != column->end && column->range->bottom < row; column->range++)
            tn_buffer_cut(&column->cell, 0);
        if (column->range == column->end || column->range->top > row)
            continue;
        tn_str raw, own = xlsx_seek_cell(&cells, column->range->left, &raw), first = tn_buffer_text(&column->cell);
        if (column->range->top == row) {
            tn_buffer_append(&column->cell, own.ptr, own.len);
        } else if (first.len && !(own.len && tn_str_equal(raw, (tn_str){first.ptr + sizeof(xlsx_cell),
                                                                        first.len - sizeof(xlsx_cell)}))) {
            tn_buffer_append(&merges->row, first.ptr, first.len);
            merges->repeated = *column->range;
        }
    }
    return tn_buffer_text(&merges->row);
}
