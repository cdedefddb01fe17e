#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/base/record.h>

#include "modules/xlsx/rows.h"

/* One column of a sheet, from its XML to its vector. */
typedef struct sheet_column {
    tn_source_column declared;
    tn_source_options options;
    xlsx_table table;
    xlsx_reader reader;
    tn_chunk chunk;
    const tn_rows *rows;
} sheet_column;

static sheet_column column;

/* Each cell is a row. Style 1 is a date. */
static void read_cells(tn_type type, xlsx_calendar calendar, const char *const *cells)
{
    static const tn_buffer no_numbers;
    xlsx_book book = {0};
    const xlsx_format formats[] = {tn_xlsx_builtin_format(0), tn_xlsx_builtin_format(14)};
    tn_buffer_append(&book.formats, formats, sizeof formats);
    tn_buffer_append(&book.styles, (const uint32_t[]){0, 1}, 2 * sizeof(uint32_t));
    tn_buffer xml = {0};
    tn_buffer_printf(&xml, "<worksheet><sheetData>");
    for (; *cells; cells++)
        tn_buffer_printf(&xml, "<row>%s</row>", *cells);
    tn_buffer_printf(&xml, "</sheetData></worksheet>");
    xlsx_sheet sheet;
    tn_xlsx_sheet_open(&sheet, &book);
    assert_true(tn_markup_parse(&sheet.text.markup, tn_buffer_text(&xml), true));

    column = (sheet_column){.declared = {.name = "a", .rule.type = type}, .rows = column.chunk.parts};
    column.options =
        (tn_source_options){.flow = "rows", .columns = &column.declared, .column_count = 1, .has_null_flags = true};
    tn_source_resolve(&column.options);
    column.table = (xlsx_table){.null_numbers = &no_numbers, .calendar = calendar};
    tn_grid_open(&column.table.grid, &column.options);
    column.reader.table = &column.table;
    tn_buffer_append(&column.reader.rows, sheet.rows.data, tn_buffer_size(&sheet.rows));
    tn_xlsx_build_rows(&column.reader, &column.chunk);

    tn_xlsx_sheet_close(&sheet);
    tn_buffer_free(&xml);
    tn_buffer_free(&book.formats);
    tn_buffer_free(&book.styles);
}

static int free_column(void **state)
{
    (void)state;
    tn_xlsx_reader_free(&column.reader);
    tn_grid_close(&column.table.grid);
    return 0;
}

static void assert_cell(uint32_t row, tn_cell_form form, const char *text)
{
    assert_int_equal(column.rows->vectors->forms[row], form);
    const tn_str found = tn_rows_text(column.rows, row, 0);
    assert_string_equal(tn_arena_copy(&column.reader.builder.arena, found.ptr, found.len).ptr, text);
}

static void date_cells_are_values_beside_text(void **state)
{
    (void)state;
    read_cells((tn_type){.kind = TN_DATE}, XLSX_1900,
               (const char *[]){"<c s='1'><v>45355</v></c>", "<c t='d'><v>2024-03-05T00:00:00</v></c>",
                                "<c t='str'><v> 2024-03-06 </v></c>", "<c s='1'><v>45355.5</v></c>", NULL});
    const int32_t *days = column.rows->vectors->values;
    assert_cell(0, TN_CELL_USUAL, "");
    assert_cell(1, TN_CELL_USUAL, "");
    assert_int_equal(days[0], tn_days_from_civil(2024, 3, 4));
    assert_int_equal(days[1], tn_days_from_civil(2024, 3, 5));
    assert_cell(2, TN_CELL_TEXT, "2024-03-06");
    assert_cell(3, TN_CELL_DEFAULT_TEXT, "2024-03-04 12:00:00");
}

static void timestamps_follow_the_books_calendar(void **state)
{
    (void)state;
    read_cells((tn_type){.kind = TN_TIMESTAMP}, XLSX_1904, (const char *[]){"<c s='1'><v>1.25</v></c>", NULL});
    assert_cell(0, TN_CELL_USUAL, "");
    assert_int_equal(*(const int64_t *)column.rows->vectors->values,
                     tn_timestamp_from_parts(tn_days_from_civil(1904, 1, 2), (tn_time_of_day){.hour = 6}));
}

static void decimals_lose_only_the_residue_of_binary(void **state)
{
    (void)state;
    read_cells((tn_type){TN_DECIMAL, 10, 2}, XLSX_1900,
               (const char *[]){"<c><v>19.989999999999998</v></c>", "<c><v>0.30000000000000004</v></c>",
                                "<c><v>1.0049999999999999</v></c>", "<c><v>2.5</v></c>", NULL});
    assert_cell(0, TN_CELL_USUAL, "");
    assert_int_equal(*(const int64_t *)column.rows->vectors->values, 1999);
    assert_cell(1, TN_CELL_TEXT, "0.3");
    assert_cell(2, TN_CELL_TEXT, "1.005");
    assert_cell(3, TN_CELL_TEXT, "2.5");
}

static void a_string_column_shows_every_kind_and_refuses_errors(void **state)
{
    (void)state;
    read_cells((tn_type){.kind = TN_STRING}, XLSX_1900,
               (const char *[]){"<c s='1'><v>45355</v></c>", "<c t='b'><v>1</v></c>", "<c><v>1E+3</v></c>",
                                "<c t='e'><v>#DIV/0!</v></c>", NULL});
    assert_cell(0, TN_CELL_USUAL, "2024-03-04");
    assert_cell(1, TN_CELL_USUAL, "true");
    assert_cell(2, TN_CELL_USUAL, "1000");
    assert_null(column.rows->faults[2]);
    assert_non_null(strstr(column.rows->faults[3]->reason, "cell A4 holds the error"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(date_cells_are_values_beside_text, free_column),
        cmocka_unit_test_teardown(timestamps_follow_the_books_calendar, free_column),
        cmocka_unit_test_teardown(decimals_lose_only_the_residue_of_binary, free_column),
        cmocka_unit_test_teardown(a_string_column_shows_every_kind_and_refuses_errors, free_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
