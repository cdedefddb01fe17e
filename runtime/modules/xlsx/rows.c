#include <tenon/xlsx/read.h>

#include "modules/xlsx/rows.h"
#include <stdlib.h>
#include <tenon/base/record.h>
#include <tenon/reader/line_reader.h>

static tn_xlsx_column xlsx_column_for(const tn_value_rule *rule)
{
    static const tn_xlsx_want wants[] = {
        [TN_STRING] = TN_XLSX_TEXT, [TN_INT] = TN_XLSX_EXACT,          [TN_DECIMAL] = TN_XLSX_EXACT,
        [TN_DOUBLE] = TN_XLSX_REAL, [TN_FLOAT] = TN_XLSX_REAL,         [TN_BOOL] = TN_XLSX_BOOL,
        [TN_DATE] = TN_XLSX_DATE,   [TN_TIMESTAMP] = TN_XLSX_TIMESTAMP};
    tn_xlsx_column column = {.want = wants[rule->type.kind], .scale = (uint32_t)rule->type.scale};
    for (const char *const *format = rule->formats; format && *format; format++)
        column.has_day_before_month |= strncmp(*format, "%Y-%d", strlen("%Y-%d")) == 0 && !strstr(*format, "%z");
    return column;
}

void tn_xlsx_columns_open(xlsx_columns *columns, const tn_source_options *options)
{
    *columns = (xlsx_columns){.options = options, .each = tn_alloc(options->column_count * sizeof *columns->each)};
    for (uint32_t column = 0; column < options->column_count; column++)
        columns->each[column] = xlsx_column_for(&options->columns[column].rule);
    for (uint32_t i = 0; i < options->null_marker_count; i++) {
        tn_value value;
        if (tn_value_parse(&(tn_value_rule){.type.kind = TN_DOUBLE}, &options->numbers, options->null_markers[i],
                           &value, NULL, NULL))
            tn_buffer_append(&columns->null_numbers, &value.real, sizeof value.real);
    }
}

void tn_xlsx_columns_close(xlsx_columns *columns)
{
    free(columns->each);
    tn_buffer_free(&columns->null_numbers);
}

static tn_fault xlsx_cell_fault(const char *column, xlsx_cell cell, tn_str raw, uint32_t row, tn_arena *arena)
{
    const char *name = tn_xlsx_cell_name(cell.column, row, arena), *shown = tn_arena_quote(arena, raw);
    if (!column)
        return (tn_fault){NULL, tn_arena_printf(arena,
                                                "cell %s holds %s, past the last column; declare more columns, "
                                                "or set ragged = true",
                                                name, shown)
                                    .ptr};
    if (cell.kind == XLSX_ERROR)
        return (tn_fault){
            column,
            tn_arena_printf(arena, "cell %s holds the error %s; if it means no value, list it in nulls", name, shown)
                .ptr};
    if (cell.kind == XLSX_PLACEHOLDER)
        return (tn_fault){column, tn_arena_printf(arena,
                                                  "cell %s is a formula that was never calculated, and stores %s in "
                                                  "place of a result; recalculate the workbook in a spreadsheet and "
                                                  "save it, or set formulas = \"stored\" if that is its result",
                                                  name, shown)
                                      .ptr};
    return (tn_fault){column, tn_arena_printf(arena,
                                              "cell %s is a formula with no stored result; open the workbook "
                                              "in a spreadsheet and save it",
                                              name)
                                  .ptr};
}

/* Whether `nulls` lists the cell's error or its number. One number has many spellings: -999, -999.0, -9.99E2. */
static bool xlsx_is_listed_null(const xlsx_columns *columns, xlsx_cell cell, tn_str text, tn_xlsx_want want)
{
    if (cell.kind == XLSX_ERROR)
        return tn_is_null_marker(columns->options, text);
    const tn_buffer *listed = &columns->null_numbers;
    double number;
    if (listed->data && cell.kind == XLSX_NUMBER && tn_xlsx_wants_number(want) && tn_xlsx_parse_number(text, &number))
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

/* Returns false if the cell is a null marker. */
static bool xlsx_spell_for(const xlsx_table *table, uint32_t index, xlsx_cell cell, tn_str *text, tn_arena *arena)
{
    const xlsx_columns *columns = table->columns;
    const tn_number_style *numbers = &columns->options->numbers;
    const tn_xlsx_column *column = &columns->each[index];
    *text = tn_xlsx_spell(cell, *text, column, table->calendar, arena);
    if (columns->options->null_marker_count && xlsx_is_listed_null(columns, cell, *text, column->want))
        return false;
    if (numbers->mark != '.' && cell.kind != XLSX_STRING && tn_xlsx_wants_number(column->want))
        *text = xlsx_with_mark(*text, numbers->decimal, arena);
    return true;
}

tn_line tn_xlsx_line(const xlsx_table *table, tn_str packed, bool as_declared, tn_buffer *cells, tn_arena *arena)
{
    static const tn_xlsx_column as_text = {.want = TN_XLSX_TEXT};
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
        if (!is_typed)
            text = tn_xlsx_spell(cell, text, &as_text, table->calendar, arena);
        else if (!xlsx_spell_for(table, column, cell, &text, arena))
            text.len = 0;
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
static bool xlsx_place_cells(xlsx_reader *reader, tn_str cells, uint32_t number, tn_fault *fault)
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
        if (TN_UNLIKELY(is_extra) && !options->ragged && !fault->reason && tn_without_blanks(raw).len)
            *fault = xlsx_cell_fault(NULL, cell, raw, number, &reader->builder.arena);
        if (cell.kind == XLSX_STRING) {
            raw = tn_without_spaces(raw);
            const char *end = raw.ptr + raw.len;
            may_be_total |= tn_find_total(end - TN_MIN(raw.len, (size_t)LABEL_ENDING), end) < end;
        }
    }
    return may_be_total;
}

static void xlsx_add_fields(xlsx_reader *reader, tn_str cells, uint32_t number, tn_fault *fault)
{
    const xlsx_table *table = reader->table;
    const tn_source_options *options = table->grid.options;
    tn_row_builder *builder = &reader->builder;
    for (uint32_t index = 0; index < options->column_count; index++) {
        const tn_source_column *column = &options->columns[index];
        const uint32_t field = table->grid.field_of[index];
        if (field >= XLSX_MAX_COLUMNS || (uintptr_t)reader->cell_at[field] < (uintptr_t)cells.ptr) {
            tn_row_builder_add_null(builder);
            continue;
        }
        xlsx_cell cell;
        tn_str raw;
        tn_xlsx_unpack_cell(reader->cell_at[field], &cell, &raw);
        tn_str text = raw;
        if (!xlsx_spell_for(table, index, cell, &text, &builder->arena)) {
            tn_row_builder_add_null(builder);
            continue;
        }
        if (TN_UNLIKELY(cell.kind >= XLSX_ERROR) && !fault->reason)
            *fault = xlsx_cell_fault(column->name, cell, raw, number, &builder->arena);
        text = tn_column_is_text(column) ? tn_trim_field(options, column, text, &reader->trimmed)
                                         : tn_without_blanks(text);
        /* Only Tenon's own workbooks have cells with no text, and there they are empty strings. */
        bool is_null = !text.len && (raw.len || !tn_column_is_text(column));
        tn_row_builder_end_field(builder, tn_put(tn_row_builder_reserve(builder, text.len), text), is_null);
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
        tn_fault fault = {0};
        if (xlsx_place_cells(reader, cells, row.number, &fault) || is_last)
            total = tn_grid_total_fault(&table->grid,
                                        tn_xlsx_line(table, cells, false, &reader->cells, &builder->arena), is_last);
        if (total == &tn_skipped_row) {
            chunk->skipped++;
            continue;
        }
        xlsx_add_fields(reader, cells, row.number, &fault);
        tn_row_builder_end_row(builder, table->origin + row.number, total ? total : fault.reason ? &fault : NULL);
        tn_buffer_append(&reader->starts, (const void *)&at, sizeof at);
    }
    free(reader->cell_at);

    tn_rows *rows = &chunk->parts[chunk->part_count++];
    tn_row_builder_finish(builder, rows);
    rows->reader = reader;
    for (uint32_t row = 0; (row = tn_grid_find_header(&table->grid, rows, row)) < rows->count; row++)
        tn_row_builder_set_fault(builder, rows, row, &tn_repeated_header);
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
