/* Finds totals and repeated headers among delimited rows, and counts what was trimmed or skipped. */
#include <tenon/csv/read.h>

#include "core/csv/reader.h"

static void csv_check_total(csv_part *part, uint32_t row, bool is_last, tn_buffer *cells)
{
    const tn_fault *fault = tn_grid_total_fault(&part->layout->grid, tn_csv_line(&part->rows, row, cells), is_last);
    if (fault)
        tn_csv_set_fault(part, row, fault);
    part->skips_rows |= fault == &tn_skipped_row;
}

/* The first row from `low` on that ends after `at`, or the last. */
static uint32_t csv_row_at(const tn_rows *rows, uint32_t low, const char *at)
{
    for (uint32_t high = rows->count - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const tn_str spelling = rows->spelling(rows, middle, NULL);
        if (spelling.ptr + spelling.len <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Searching the text for the label costs far less than looking at each row. */
static void csv_check_totals(csv_part *part)
{
    const tn_rows *rows = &part->rows;
    const char *at = rows->text + part->start, *end = rows->text + part->end;
    tn_buffer cells = {0};
    for (uint32_t row = 0; row < rows->count && (at = tn_find_total(at, end)) < end; row++) {
        row = csv_row_at(rows, row, at);
        csv_check_total(part, row, false, &cells);
        const tn_str spelling = rows->spelling(rows, row, NULL);
        at = spelling.ptr + spelling.len;
    }
    tn_buffer_free(&cells);
}

/* Rows that were found by their stride are neither short nor blank. */
static bool csv_may_have_gaps(const csv_part *part)
{
    const uint32_t in_line_ends = part->stride > part->layout->usual_fields ? part->rows.count : 0;
    return !part->stride || part->index.has_edge_spaces || part->index.empty_fields > in_line_ends ||
           part->layout->usual_fields < part->layout->grid.width;
}

void tn_csv_check_rows(csv_part *part)
{
    const tn_grid *grid = &part->layout->grid;
    part->skips_rows = false;
    part->trimmed = tn_csv_count_trimmed(part);
    for (uint32_t row = 0; (row = tn_grid_find_header(grid, &part->rows, row)) < part->rows.count; row++)
        tn_csv_set_fault(part, row, &tn_repeated_header);
    const tn_totals_rule rule = grid->options->totals_rule;
    if (rule == TN_TOTALS_SKIP || (rule == TN_TOTALS_ARE_BAD && csv_may_have_gaps(part)))
        csv_check_totals(part);
}

void tn_csv_check_last_row(csv_part *part)
{
    tn_buffer cells = {0};
    if (part->rows.count > 0)
        csv_check_total(part, part->rows.count - 1, true, &cells);
    tn_buffer_free(&cells);
}

uint64_t tn_csv_count_trimmed(const csv_part *part)
{
    const csv_layout *layout = part->layout;
    const tn_rows *rows = &part->rows;
    if (!part->index.has_edge_spaces || rows->count == 0)
        return 0;
    const uint32_t *bounds = csv_items(&part->index.bounds), *firsts = csv_items(&part->firsts) + part->dropped;
    const uint32_t *widths = csv_items(&part->widths) + part->dropped;
    uint64_t count = 0;
    for (uint32_t column = 0; column < layout->columns; column++) {
        if (!tn_column_is_text(&layout->grid.options->columns[column]))
            continue;
        const uint32_t field = layout->grid.field_of[column], separator = field ? layout->dialect.separator_size : 1;
        const char quote = layout->dialect.quote;
        for (uint32_t row = 0; row < rows->count; row++) {
            if (field >= widths[row])
                continue;
            const uint32_t *own = bounds + firsts[row] + field;
            const tn_str text = tn_rows_field(rows, (size_t)row * rows->stride + rows->field_of[column]);
            count += (text.len != own[1] - own[0] - separator) & (!quote || text.ptr[-1] != quote);
        }
    }
    return count;
}

uint64_t tn_csv_count_skipped(const csv_part *part)
{
    uint64_t count = csv_count(&part->blanks);
    for (uint32_t row = 0; part->skips_rows && row < part->rows.count; row++)
        count += part->rows.faults[row] == &tn_skipped_row;
    return count;
}
