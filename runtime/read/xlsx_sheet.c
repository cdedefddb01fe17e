#include <tenon/xlsx_read.h>

#include <expat.h>
#include <tenon/escape.h>
#include <tenon/feed.h>
#include <tenon/unicode.h>

#include "read/xlsx.h"

const char *tn_xlsx_attribute(const char **attributes, const char *local_name)
{
    for (; *attributes; attributes += 2)
        if (!strcmp(tn_markup_local_name(attributes[0]), local_name))
            return attributes[1];
    return NULL;
}

static void xlsx_on_text(void *subject, const char *bytes, int size)
{
    xlsx_text *text = subject;
    if (TN_UNLIKELY(tn_buffer_size(text->into) - text->start + (size_t)size > XLSX_MAX_TEXT))
        tn_markup_stop(&text->markup, TN_EXIT_LIMIT, "a cell is longer than the limit of %d MiB", XLSX_MAX_TEXT >> 20);
    else
        memcpy(tn_buffer_push(text->into, (size_t)size), bytes, (size_t)size);
}

void tn_xlsx_text_listen(xlsx_text *text, bool listens)
{
    XML_SetCharacterDataHandler(text->markup.parser, listens ? xlsx_on_text : NULL);
}

void tn_xlsx_text_enter(xlsx_text *text, const char *tag)
{
    if (tag[0] == 't' && !tag[1])
        tn_xlsx_text_listen(text, !text->is_phonetic);
    else if (!strcmp(tag, "rPh"))
        text->is_phonetic = true;
}

void tn_xlsx_text_leave(xlsx_text *text, const char *tag)
{
    tn_xlsx_text_listen(text, false);
    if (text->is_phonetic && !strcmp(tag, "rPh"))
        text->is_phonetic = false;
}

void tn_xlsx_text_decode(xlsx_text *text)
{
    size_t size = tn_buffer_size(text->into) - text->start;
    const char *end = text->into->at;
    char *to = size ? memchr(text->into->data + text->start, '_', size) : NULL;
    if (!to)
        return;
    for (const char *at = to; at < end;) {
        int32_t code = tn_xlsx_escape_at(at, end), length = 7;
        if (tn_is_surrogate(code)) {
            code = tn_join_surrogates(code, tn_xlsx_escape_at(at + 7, end));
            length = 14;
        }
        if (code < 0) {
            *to++ = *at++;
        } else {
            to = tn_unicode_put(to, (uint32_t)code);
            at += length;
        }
    }
    text->into->at = to;
}

/* A whole number of at most nine digits, or UINT32_MAX. */
static uint32_t xlsx_number(const char *text, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] < '0' || text[i] > '9')
            return UINT32_MAX;
        number = number * 10 + (uint32_t)(text[i] - '0');
    }
    return size && size <= 9 ? number : UINT32_MAX;
}

static void xlsx_stop_damaged(xlsx_sheet *sheet, const char *what)
{
    tn_markup_stop(&sheet->text.markup, TN_EXIT_DATA, "the sheet is damaged at row %u: %s", sheet->row_number, what);
}

static void xlsx_begin_row(xlsx_sheet *sheet, const char **attributes)
{
    const char *given = tn_xlsx_attribute(attributes, "r");
    uint32_t number = given ? xlsx_number(given, strlen(given)) : sheet->row_number + 1;
    if (number <= sheet->row_number || number == UINT32_MAX)
        xlsx_stop_damaged(sheet, "the next row is out of order");
    sheet->row_number = number;
    sheet->next_column = 0;
    sheet->row_has_content = false;
    tn_buffer_cut(&sheet->row, 0);
}

static void xlsx_end_row(xlsx_sheet *sheet)
{
    if (!sheet->row_has_content || sheet->text.markup.problem)
        return;
    xlsx_row head = {(uint32_t)tn_buffer_size(&sheet->row), sheet->row_number};
    tn_buffer_append(&sheet->rows, &head, sizeof head);
    tn_buffer_append(&sheet->rows, sheet->row.data, head.size);
    sheet->row_count++;
    sheet->row_has_content = false;
}

/* "C7" is column 2. */
static uint32_t xlsx_column_of(const char *reference)
{
    uint32_t column = 0;
    for (unsigned letter; column <= XLSX_MAX_COLUMNS && (letter = ((unsigned)*reference | 0x20) - 'a') < 26;
         reference++)
        column = column * 26 + letter + 1;
    return column - 1;
}

static xlsx_kind xlsx_kind_of(const char *type)
{
    switch (*type) {
    case 's':
        return type[1] ? XLSX_STRING : XLSX_SHARED;
    case 'i':
        return XLSX_STRING;
    case 'b':
        return XLSX_BOOL;
    case 'd':
        return XLSX_ISO;
    case 'e':
        return XLSX_ERROR;
    default:
        return XLSX_NUMBER;
    }
}

static void xlsx_begin_cell(xlsx_sheet *sheet, const char **attributes)
{
    const tn_buffer *styles = &sheet->book->styles;
    uint32_t column = sheet->next_column, style = 0;
    xlsx_kind kind = XLSX_NUMBER;
    for (; *attributes; attributes += 2) {
        char name = (char)(attributes[0][1] ? '\0' : attributes[0][0]);
        if (name == 'r')
            column = xlsx_column_of(attributes[1]);
        else if (name == 's')
            style = xlsx_number(attributes[1], strlen(attributes[1]));
        else if (name == 't')
            kind = xlsx_kind_of(attributes[1]);
    }
    if (column < sheet->next_column || column >= XLSX_MAX_COLUMNS)
        xlsx_stop_damaged(sheet, "a cell is out of order");
    sheet->next_column = column + 1;
    sheet->cell = (xlsx_cell){0, (uint16_t)column, (uint8_t)kind,
                              style < tn_buffer_size(styles) ? (uint8_t)styles->data[style] : XLSX_PLAIN};
    sheet->in_cell = true;
    sheet->has_formula = sheet->has_value = false;
    tn_buffer_push(&sheet->row, sizeof(xlsx_cell));
    sheet->text.start = tn_buffer_size(&sheet->row);
}

static tn_str xlsx_cell_text(const xlsx_sheet *sheet)
{
    return (tn_str){sheet->row.data + sheet->text.start, tn_buffer_size(&sheet->row) - sheet->text.start};
}

static void xlsx_fetch_shared(xlsx_sheet *sheet)
{
    const xlsx_book *book = sheet->book;
    const size_t *ends = (const size_t *)book->string_ends.data;
    tn_str digits = tn_without_blanks(xlsx_cell_text(sheet));
    uint32_t index = xlsx_number(digits.ptr, digits.len);
    tn_buffer_cut(&sheet->row, sheet->text.start);
    sheet->cell.kind = XLSX_STRING;
    if (index < tn_buffer_size(&book->string_ends) / sizeof *ends) {
        size_t start = index ? ends[index - 1] : 0;
        tn_str string = {tn_buffer_text(&book->strings).ptr + start, ends[index] - start};
        tn_put(tn_buffer_push(&sheet->row, string.len), string);
    } else if (digits.len) {
        xlsx_stop_damaged(sheet, "a cell names a shared string that is not there");
    }
}

static void xlsx_end_cell(xlsx_sheet *sheet)
{
    xlsx_cell *cell = &sheet->cell;
    bool has_result = xlsx_cell_text(sheet).len || (sheet->has_value && cell->kind == XLSX_STRING);
    if (sheet->has_formula && !has_result)
        cell->kind = XLSX_NO_RESULT;
    else if (cell->kind == XLSX_SHARED)
        xlsx_fetch_shared(sheet);
    else if (cell->kind == XLSX_STRING)
        tn_xlsx_text_decode(&sheet->text);

    tn_str text = xlsx_cell_text(sheet);
    size_t start = sheet->text.start - sizeof *cell;
    cell->size = (uint32_t)text.len;
    memcpy(sheet->row.data + start, cell, sizeof *cell);
    if (!text.len && cell->kind != XLSX_NO_RESULT)
        tn_buffer_cut(&sheet->row, start);
    sheet->row_has_content |= cell->kind == XLSX_NO_RESULT || tn_without_blanks(text).len;
    sheet->in_cell = false;
    if (tn_buffer_size(&sheet->row) > TN_MAX_ROW_BYTES)
        tn_markup_stop(&sheet->text.markup, TN_EXIT_LIMIT, "row %u is longer than the limit of %zu MiB",
                       sheet->row_number, TN_MAX_ROW_BYTES >> 20);
}

/* worksheet / sheetData / row / c */
enum { XLSX_ROW_DEPTH = 3, XLSX_CELL_DEPTH = 4 };

static void xlsx_sheet_on_start(void *subject, const char *name, const char **attributes)
{
    xlsx_sheet *sheet = subject;
    tn_markup_enter(&sheet->text.markup);
    const char *tag = tn_markup_local_name(name);
    char letter = (char)(tag[0] && tag[1] ? '\0' : tag[0]);
    if (sheet->in_cell) {
        sheet->has_formula |= letter == 'f';
        sheet->has_value |= letter == 'v' || letter == 't';
        if (letter == 'v')
            tn_xlsx_text_listen(&sheet->text, true);
        else
            tn_xlsx_text_enter(&sheet->text, tag);
    } else if (sheet->text.markup.depth == XLSX_CELL_DEPTH && sheet->in_row && letter == 'c') {
        xlsx_begin_cell(sheet, attributes);
    } else if (sheet->text.markup.depth == XLSX_ROW_DEPTH && (sheet->in_row = !strcmp(tag, "row"))) {
        xlsx_begin_row(sheet, attributes);
    }
}

static void xlsx_sheet_on_end(void *subject, const char *name)
{
    xlsx_sheet *sheet = subject;
    uint32_t depth = sheet->text.markup.depth--;
    if (sheet->in_cell && depth > XLSX_CELL_DEPTH) {
        tn_xlsx_text_leave(&sheet->text, tn_markup_local_name(name));
    } else if (sheet->in_cell) {
        xlsx_end_cell(sheet);
    } else if (sheet->in_row && depth == XLSX_ROW_DEPTH) {
        xlsx_end_row(sheet);
        sheet->in_row = false;
    }
}

void tn_xlsx_sheet_open(xlsx_sheet *sheet, const xlsx_book *book)
{
    *sheet = (xlsx_sheet){.text.into = &sheet->row, .book = book};
    tn_markup_open(&sheet->text.markup, false, false);
    XML_SetElementHandler(sheet->text.markup.parser, xlsx_sheet_on_start, xlsx_sheet_on_end);
}

void tn_xlsx_sheet_close(xlsx_sheet *sheet)
{
    tn_markup_close(&sheet->text.markup);
    tn_buffer_free(&sheet->rows);
    tn_buffer_free(&sheet->row);
}
