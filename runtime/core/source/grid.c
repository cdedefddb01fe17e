/* Keeps the field of each of a grid's columns, and finds rows that repeat its header. */
#include <tenon/source/grid.h>

#include <stdlib.h>

const tn_fault tn_repeated_header = {
    NULL, "the header stands here again; give path a glob of the files that were joined, or set bad_rows. If this "
          "row is data, read by position with header = \"skip\""};

static void grid_set_width(tn_grid *grid, uint32_t width)
{
    const tn_source_options *options = grid->options;
    free(grid->is_typed);
    grid->width = width;
    grid->is_typed = tn_alloc(width + 1);
    for (uint32_t column = 0; column < options->column_count; column++)
        if (grid->field_of[column] < width && !tn_column_is_text(&options->columns[column]))
            grid->is_typed[grid->field_of[column]] = true;
}

void tn_grid_open(tn_grid *grid, const tn_source_options *options)
{
    *grid = (tn_grid){.options = options, .field_of = tn_alloc(options->column_count * sizeof *grid->field_of)};
    for (uint32_t column = 0; column < options->column_count; column++)
        grid->field_of[column] = column;
    grid_set_width(grid, options->column_count);
}

void tn_grid_close(tn_grid *grid)
{
    free(grid->field_of);
    free(grid->is_typed);
}

/* The filter has a word for each length, and in it a bit for a name's ends, whatever their letter case. */
TN_INLINE uint64_t grid_key_bit(tn_str name)
{
    const unsigned char *bytes = (const unsigned char *)name.ptr;
    return UINT64_C(1) << ((bytes[0] + 2 * bytes[name.len - (name.len > 0)]) % 32 + 32 * (bytes[name.len / 2] % 2));
}

void tn_grid_set_header(tn_grid *grid, tn_line header)
{
    uint32_t width = 0;
    for (uint32_t field = 0; field < header.count; field++) {
        if (header.cells[field].len == 0)
            continue;
        width = field + 1;
        grid->header_keys[header.cells[field].len % TN_GRID_KEY_WORDS] |= grid_key_bit(header.cells[field]);
    }
    grid->seeks_header = !grid->options->has_typed_column;
    grid_set_width(grid, TN_MAX(width, 1));
}

/* Files that were joined may have their columns in different orders, so any declared name will do for any column. */
bool tn_row_is_header(const tn_source_options *options, const uint32_t *field_of, const tn_rows *rows, uint32_t row)
{
    for (uint32_t column = 0; column < options->column_count; column++) {
        if (field_of[column] == TN_NO_FIELD)
            continue;
        const tn_str field = tn_rows_text(rows, row, column);
        uint32_t tried = 0;
        while (tried < options->column_count &&
               !tn_header_names_column(field, &options->columns[(column + tried) % options->column_count]))
            tried++;
        if (tried == options->column_count)
            return false;
    }
    return true;
}

TN_INLINE bool grid_may_be_name(const tn_grid *grid, tn_str field)
{
    return grid->header_keys[field.len % TN_GRID_KEY_WORDS] & grid_key_bit(field);
}

/* The first field of a joined file may start with a byte order mark, so the filter is given the others. */
static bool grid_is_filtered(const tn_grid *grid, uint32_t column)
{
    return grid->field_of[column] > 0 && grid->field_of[column] != TN_NO_FIELD;
}

/* The column that the filter is given first. */
static uint32_t grid_sample_column(const tn_grid *grid)
{
    uint32_t sample = 0;
    for (uint32_t column = 0; column < grid->options->column_count; column++)
        if (grid_is_filtered(grid, column) || grid->field_of[sample] == TN_NO_FIELD)
            sample = column;
    return sample;
}

uint32_t tn_grid_find_header(const tn_grid *grid, const tn_rows *rows, uint32_t row)
{
    if (!grid->seeks_header)
        return rows->count;

    const uint32_t columns = grid->options->column_count;
    const tn_rows own = *rows;
    const uint32_t sample = grid_sample_column(grid);
    size_t at = own.count && !own.vectors ? (size_t)row * own.stride + own.field_of[sample] : 0;
    for (; row < own.count; row++, at += own.stride) {
        const tn_str field = TN_UNLIKELY(own.vectors) ? tn_rows_text(rows, row, sample) : tn_rows_field(&own, at);
        if (TN_LIKELY(!grid_may_be_name(grid, field)))
            continue;
        uint32_t column = 0;
        while (column < columns &&
               (!grid_is_filtered(grid, column) || grid_may_be_name(grid, tn_rows_text(rows, row, column))))
            column++;
        if (column == columns && tn_row_is_header(grid->options, grid->field_of, rows, row))
            break;
    }
    return row;
}

bool tn_grid_types_fit(const tn_grid *grid, tn_line line, uint32_t *values)
{
    const tn_source_options *options = grid->options;
    *values = 0;
    for (uint32_t index = 0; index < options->column_count; index++) {
        const tn_source_column *column = &options->columns[index];
        const tn_str cell = tn_line_cell(line, grid->field_of[index]);
        if (tn_column_is_text(column) || cell.len == 0 || tn_is_null_marker(tn_column_nulls(options, column), cell))
            continue;
        if (!tn_value_parse(&column->rule, &options->numbers, cell, NULL, NULL, NULL))
            return false;
        ++*values;
    }
    return true;
}
