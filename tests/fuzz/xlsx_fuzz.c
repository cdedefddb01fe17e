/* Takes a number format, a zero byte and a sheet's rows, and spells each cell for every kind of column. */
#include <stdlib.h>
#include <tenon/base/record.h>
#include <tenon/base/utf8.h>

#include "modules/xlsx/xlsx.h"

static void spell_cells(const char *at, const char *end)
{
    tn_arena arena = {0};
    while (at < end) {
        xlsx_cell cell;
        tn_str raw;
        at = tn_xlsx_unpack_cell(at, &cell, &raw);
        for (tn_kind kind = TN_STRING; kind <= TN_TIMESTAMP; kind++) {
            const tn_type type = {kind, .scale = kind == TN_DECIMAL ? 2 : 0};
            const xlsx_value value = tn_xlsx_read_cell(cell, raw, type, (xlsx_calendar)(cell.column % 3), &arena);
            if (!tn_utf8_valid(value.text.ptr ? value.text : tn_native_text(value.moment, &arena)))
                abort();
        }
    }
    tn_arena_free(&arena);
    if (at != end)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static xlsx_book book;
    if (!book.strings.data) {
        tn_buffer_printf(&book.strings, "shared");
        tn_buffer_append(&book.string_ends, (const size_t[]){0, 6}, 2 * sizeof(size_t));
        tn_buffer_append(&book.styles, (const uint32_t[]){0, 1, 2}, 3 * sizeof(uint32_t));
    }
    char *format = strndup((const char *)data, size);
    size_t used = TN_MIN(strlen(format) + 1, size);
    const xlsx_format formats[] = {tn_xlsx_format_of(format), tn_xlsx_builtin_format(14), tn_xlsx_builtin_format(21)};
    tn_buffer_cut(&book.formats, 0);
    tn_buffer_append(&book.formats, formats, sizeof formats);
    book.is_own = size & 1;
    book.is_uncalculated = size & 2;
    tn_arena arena = {0};
    if (strlen(tn_xlsx_part_name(&arena, format)) > strlen(format))
        abort();
    tn_arena_free(&arena);
    free(format);

    xlsx_sheet sheet;
    tn_xlsx_sheet_open(&sheet, &book);
    tn_markup_parse(&sheet.text.markup, TN_STR("<worksheet><sheetData>"), false);
    tn_markup_parse(&sheet.text.markup, (tn_str){(const char *)data + used, size - used}, false);
    xlsx_merges merges = {0};
    tn_xlsx_merges_open(&merges, &sheet.merges, (const uint32_t[]){0, 1, 27}, 3);
    for (const char *at = sheet.rows.data; at != sheet.rows.at;) {
        xlsx_row row;
        at = tn_unpack_value(at, &row, sizeof row);
        tn_str cells = tn_xlsx_merges_repeat(&merges, row.number, (tn_str){at, row.size});
        spell_cells(cells.ptr, cells.ptr + cells.len);
        at += row.size;
    }
    tn_xlsx_merges_close(&merges);
    tn_xlsx_sheet_close(&sheet);
    return 0;
}
