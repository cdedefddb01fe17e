/* Turns a sheet's packed rows into vectors, and into lines for the rules of tenon/source/grid.h. */
#include <tenon/xlsx/read.h>

#include "modules/xlsx/rows.h"
#include <stdlib.h>
#include <tenon/base/record.h>
#include <tenon/reader/line_reader.h>

tn_buffer *tn_xlsx_null_numbers(const tn_source_options *options)
{
    tn_buffer *numbers = tn_alloc(options->column_count * sizeof *numbers);
    for (uint32_t column = 0; column < options->column_count; column++) {
        const tn_null_rule *nulls = tn_column_nulls(options, &options->columns[column]);
        tn_value value;
        for (uint32_t i = 0; i < nulls->marker_count; i++)
            if (tn_value_parse(&(tn_value_rule){.type.kind = TN_DOUBLE}, &options->numbers, nulls->markers[i], &value,
                               NULL, NULL))
                tn_buffer_append(&numbers[column], &value.real, sizeof value.real);
    }
    return numbers;
}

/* For a cell that has no value, or that no column takes. */
static void xlsx_refuse_cell(tn_row_builder *builder, const char *column, xlsx_cell cell, tn_str raw, uint32_t row)
{
    const char *name = tn_xlsx_cell_name(cell.column, row, &builder->arena);
    const char *shown = tn_arena_quote(&builder->arena, raw);
    if (!column)
        tn_row_builder_fault(builder, NULL,
                             "cell %s holds %s, past the last column; declare more columns, or set ragged = true", name,
                             shown);
    else if (cell.kind == XLSX_ERROR)
        tn_row_builder_fault(builder, column, "cell %s holds the error %s; if it means no value, list it in nulls",
                             name, shown);
    else if (cell.kind == XLSX_PLACEHOLDER)
        tn_row_builder_fault(builder, column,
                             "cell %s is a formula that was never calculated, and stores %s in place of a result; "
                             "recalculate the workbook in a spreadsheet and save it, or set formulas = \"stored\" if "
                             "that is its result",
                             name, shown);
    else
        tn_row_builder_fault(
            builder, column,
            "cell %s is a formula with no stored result; open the workbook in a spreadsheet and save it", name);
}

/* Whether `nulls` lists the cell's error or its number. One number has many spellings: -999, -999.0, -9.99E2. */
static bool xlsx_is_listed_null(const xlsx_table *table, uint32_t column, xlsx_cell cell, tn_str text)
{
    const tn_source_column *declared = &table->grid.options->columns[column];
    const tn_kind kind = declared->rule.type.kind;
    if (cell.kind == XLSX_ERROR)
        return tn_is_null_marker(tn_column_nulls(table->grid.options, declared), text);
    const tn_buffer *listed = &table->null_numbers[column];
    double number;
    if (listed->data && cell.kind == XLSX_NUMBER && tn_kind_is_number(kind) && tn_xlsx_parse_number(text, &number))
        for (const double *each = (void *)listed->data; each != (void *)listed->at; each++)
            if (*each == number)
                return true;
    return false;
}

/* Every field of a column is parsed with the source's marks, but only text cells are written with them. */
static tn_str xlsx_with_mark(tn_str number, const char *mark, tn_arena *arena)
{
    const char *point = memchr(number.ptr, '.', number.len);
    if (!point)
        return number;
    size_t whole = (size_t)(point - number.ptr);
    char *at = stpcpy(mempcpy(tn_arena_reserve(arena, number.len + strlen(mark)), number.ptr, whole), mark);
    return tn_arena_keep(arena, mempcpy(at, point + 1, number.len - whole - 1));
}

/* The format "serial" counts as Excel mostly does, but this workbook says that its numbers count otherwise. */
static void xlsx_count_from_own_epoch(const xlsx_table *table, const tn_source_column *column, xlsx_value *value,
                                      tn_arena *arena)
{
    const char *const *format = column->rule.formats;
    while (format && *format && strcmp(*format, TN_SERIAL_FORMAT) != 0)
        format++;
    if (!format || !*format || tn_is_null_marker(tn_column_nulls(table->grid.options, column), value->text) ||
        !tn_value_parse(&column->rule, &tn_plain_numbers, value->text, NULL, NULL, NULL))
        return;
    const xlsx_value own = tn_xlsx_read_serial(XLSX_DATE, value->text, column->rule.type.kind, table->calendar, arena);
    *value = own.text.ptr ? *value : own;
}

/* Reads a cell for a declared column. Returns false if it is a null marker. */
static bool xlsx_read_for(const xlsx_table *table, uint32_t column, xlsx_cell cell, tn_str raw, xlsx_value *value,
                          tn_arena *arena)
{
    const tn_source_options *options = table->grid.options;
    const tn_type type = options->columns[column].rule.type;
    *value = tn_xlsx_read_cell(cell, raw, type, table->calendar, arena);
    if (!value->text.ptr)
        return true;
    if (cell.kind != XLSX_STRING && xlsx_is_listed_null(table, column, cell, value->text))
        return false;
    if (TN_UNLIKELY(table->calendar != XLSX_1900) && cell.kind == XLSX_NUMBER)
        xlsx_count_from_own_epoch(table, &options->columns[column], value, arena);
    if (options->numbers.mark != '.' && cell.kind != XLSX_STRING && tn_kind_is_number(type.kind))
        value->text = xlsx_with_mark(value->text, options->numbers.decimal, arena);
    return true;
}

tn_line tn_xlsx_line(const xlsx_table *table, tn_str packed, bool as_declared, tn_buffer *cells, tn_arena *arena)
{
    const tn_grid *grid = &table->grid;
    tn_buffer_cut(cells, 0);
    for (const char *at = packed.ptr; at < packed.ptr + packed.len;) {
        xlsx_cell cell;
        tn_str text;
        at = tn_xlsx_unpack_cell(at, &cell, &text);
        while (tn_line_in(cells).count <= cell.column)
            *(tn_str *)tn_buffer_push(cells, sizeof(tn_str)) = TN_STR("");
        uint32_t column = 0;
        const bool is_typed = as_declared && cell.column < grid->width && grid->is_typed[cell.column];
        while (is_typed && grid->field_of[column] != cell.column)
            column++;
        xlsx_value value;
        if (!is_typed)
            value = tn_xlsx_read_cell(cell, text, (tn_type){.kind = TN_STRING}, table->calendar, arena);
        else if (!xlsx_read_for(table, column, cell, text, &value, arena))
            value.text = TN_STR("");
        text = value.text.ptr ? value.text : tn_native_text(value.moment, arena);
        ((tn_str *)(void *)cells->data)[cell.column] = tn_without_spaces(text);
    }
    return tn_line_in(cells);
}

/* Gives the row's cells. */
static tn_str xlsx_unpack_row(const char *at, xlsx_row *row)
{
    const char *cells = tn_unpack_value(at, row, sizeof *row);
    return (tn_str){cells, row->size};
}

/* Notes where the row's cells are. Returns whether one may be the label of a total, which ends in that word. */
static bool xlsx_place_cells(xlsx_reader *reader, tn_str cells, uint32_t number)
{
    enum { LABEL_ENDING = 8 };
    const tn_source_options *options = reader->table->grid.options;
    bool may_be_total = false;
    for (const char *at = cells.ptr, *next; at < cells.ptr + cells.len; at = next) {
        xlsx_cell cell;
        tn_str raw;
        next = tn_xlsx_unpack_cell(at, &cell, &raw);
        reader->cell_at[cell.column] = at;
        bool is_extra = cell.column >= options->column_count && options->header != TN_HEADER_BY_NAME;
        if (TN_UNLIKELY(is_extra) && !options->ragged && !reader->builder.faults[reader->builder.count] &&
            tn_without_blanks(raw).len)
            xlsx_refuse_cell(&reader->builder, NULL, cell, raw, number);
        if (cell.kind == XLSX_STRING) {
            raw = tn_without_spaces(raw);
            const char *end = raw.ptr + raw.len;
            may_be_total |= tn_find_total(end - TN_MIN(raw.len, (size_t)LABEL_ENDING), end) < end;
        }
    }
    return may_be_total;
}

/* Excel stores 19.99 as 19.989999999999998. Nearly every such number is the nearest double to a short decimal, and
 * then needs no rounding as text. */
static bool xlsx_try_decimal(xlsx_reader *reader, uint32_t index, xlsx_cell cell, tn_str raw)
{
    tn_native number = {.kind = TN_DOUBLE};
    return raw.len > XLSX_DIGITS + 1 && cell.kind == XLSX_NUMBER && cell.style.meaning == XLSX_PLAIN &&
           !reader->table->null_numbers[index].data && tn_xlsx_parse_number(raw, &number.real) &&
           tn_row_builder_try_native(&reader->builder, index, number);
}

static void xlsx_set_cell(xlsx_reader *reader, uint32_t index, const char *packed, uint32_t row)
{
    const tn_source_options *options = reader->table->grid.options;
    const tn_source_column *column = &options->columns[index];
    tn_row_builder *builder = &reader->builder;
    xlsx_cell cell;
    xlsx_value value;
    tn_str raw;
    tn_xlsx_unpack_cell(packed, &cell, &raw);
    if (column->rule.type.kind == TN_DECIMAL && xlsx_try_decimal(reader, index, cell, raw))
        return;
    if (!xlsx_read_for(reader->table, index, cell, raw, &value, &builder->arena)) {
        tn_row_builder_set_null(builder, index);
        return;
    }
    if (!value.text.ptr) {
        tn_row_builder_set_native(builder, index, value.moment);
        return;
    }
    if (TN_UNLIKELY(cell.kind >= XLSX_ERROR))
        xlsx_refuse_cell(builder, column->name, cell, raw, row);
    const bool is_text = tn_column_is_text(column);
    const tn_str text =
        is_text ? tn_trim_field(options, column, value.text, &reader->trimmed) : tn_without_blanks(value.text);

    /* Only Tenon's own workbooks have cells with no text, and there they are empty strings. */
    if (text.len || (is_text && !raw.len))
        tn_row_builder_set_text(builder, index, text, TN_CELL_TEXT);
    else
        tn_row_builder_set_null(builder, index);
}

static void xlsx_set_cells(xlsx_reader *reader, tn_str cells, uint32_t row)
{
    const tn_grid *grid = &reader->table->grid;
    for (uint32_t index = 0; index < grid->options->column_count; index++) {
        const uint32_t field = grid->field_of[index];
        if (field < XLSX_MAX_COLUMNS && (uintptr_t)reader->cell_at[field] >= (uintptr_t)cells.ptr)
            xlsx_set_cell(reader, index, reader->cell_at[field], row);
        else
            tn_row_builder_set_null(&reader->builder, index);
    }
}

void tn_xlsx_build_rows(xlsx_reader *reader, tn_chunk *chunk)
{
    const xlsx_table *table = reader->table;
    tn_row_builder *builder = &reader->builder;
    reader->cell_at = tn_alloc(XLSX_MAX_COLUMNS * sizeof(const char *));
    reader->trimmed = 0;
    tn_buffer_cut(&reader->starts, 0);
    tn_row_builder_start(builder, table->grid.options);
    for (const char *at = reader->rows.data, *next; at != reader->rows.at; at = next) {
        xlsx_row row;
        const tn_str cells = xlsx_unpack_row(at, &row);
        next = cells.ptr + cells.len;
        const bool is_last = reader->last && next == reader->rows.at;
        const tn_fault *total = NULL;
        tn_row_builder_begin_row(builder);
        if (xlsx_place_cells(reader, cells, row.number) || is_last)
            total = tn_grid_total_fault(&table->grid,
                                        tn_xlsx_line(table, cells, false, &reader->cells, &builder->arena), is_last);
        if (total == &tn_skipped_row) {
            chunk->skipped++;
            continue;
        }
        if (total)
            tn_row_builder_set_fault(builder, builder->count, total);
        xlsx_set_cells(reader, cells, row.number);
        tn_row_builder_end_row(builder, table->origin + row.number);
        tn_buffer_append(&reader->starts, (const void *)&at, sizeof at);
    }
    free(reader->cell_at);

    tn_rows *rows = &chunk->parts[chunk->part_count++];
    tn_row_builder_finish(builder, rows);
    for (uint32_t row = 0; (row = tn_grid_find_header(&table->grid, rows, row)) < rows->count; row++) {
        tn_row_builder_set_fault(builder, row, &tn_repeated_header);
        rows->faults = builder->faults;
    }
    tn_source_count_trimmed(table->grid.options, reader->trimmed);
}

static tn_line xlsx_built_line(const tn_rows *rows, uint32_t number, tn_buffer *cells)
{
    xlsx_reader *reader = (xlsx_reader *)rows->reader;
    xlsx_row row;
    const tn_str packed = xlsx_unpack_row(((const char **)(void *)reader->starts.data)[number], &row);
    return tn_xlsx_line(reader->table, packed, false, cells, &reader->builder.arena);
}

void tn_xlsx_watch_edges(xlsx_reader *reader, const tn_rows *rows, tn_edge_rows *edges)
{
    const xlsx_table *table = reader->table;
    tn_edge_rows_note(edges, &table->grid, rows, xlsx_built_line);
    for (const char *at = reader->footer.data; at != reader->footer.at;) {
        xlsx_row row;
        const tn_str cells = xlsx_unpack_row(at, &row);
        const tn_line line = tn_xlsx_line(table, cells, true, &reader->cells, &reader->builder.arena);
        tn_edge_rows_note_footer(edges, &table->grid, line, table->origin + row.number);
        at = cells.ptr + cells.len;
    }
    if (reader->last)
        tn_edge_rows_warn(edges, &table->grid, true, true);
}

void tn_xlsx_reader_free(xlsx_reader *reader)
{
    tn_buffer *buffers[] = {&reader->rows, &reader->footer, &reader->starts, &reader->cells};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    tn_row_builder_free(&reader->builder);
}
