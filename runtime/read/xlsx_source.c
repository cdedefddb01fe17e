#include <tenon/xlsx_read.h>

#include <stdlib.h>
#include <tenon/feed.h>
#include <tenon/header.h>
#include <tenon/record.h>
#include <tenon/row_builder.h>

#include "read/xlsx.h"

typedef struct xlsx_source {
    tn_source source;
    const tn_xlsx_input *input;
    const char **names, **headings;
    tn_feed feed;
    tn_edge_rows edges;     /* in the source's stage */
    tn_buffer null_numbers; /* double: those of the input's `nulls` that are numbers */
    const char *mark;       /* the decimal mark, or NULL for a point */

    /* The sheet at hand: */
    xlsx_book *book;
    const xlsx_entry *entry;
    xlsx_sheet sheet;
    size_t taken; /* bytes of the sheet's rows */
    bool is_in_sheet, is_parsed;
    tn_origin origin;
    uint32_t *field_of;   /* the sheet's column for each declared one */
    uint32_t last_number; /* of the latest row that was handed out, or was the header */
    uint32_t top_number;  /* of the last row above the table's own */
    xlsx_merges merges;
    bool repeats_merges;
} xlsx_source;

typedef struct xlsx_reader {
    tn_buffer rows, field_of;
    tn_origin origin;
    xlsx_calendar calendar;
    bool last;
    const char **cell_at; /* for each of the sheet's columns, the latest cell seen in it */
    tn_row_builder builder;
} xlsx_reader;

/* Makes sure that more than `held` rows are waiting, if the sheet has as many. */
static bool xlsx_has_rows(xlsx_source *source, uint64_t held)
{
    xlsx_sheet *sheet = &source->sheet;
    size_t rest = tn_buffer_size(&sheet->rows) - source->taken;
    if (source->taken > rest) {
        memmove(sheet->rows.data, sheet->rows.data + source->taken, rest);
        tn_buffer_cut(&sheet->rows, rest);
        source->taken = 0;
    }
    while (sheet->row_count <= held && !source->is_parsed)
        source->is_parsed = !tn_xlsx_part_parse(&source->book->zip, &sheet->text.markup);
    return sheet->row_count > held;
}

/* Gives the next row's cells. */
static tn_str xlsx_take_row(xlsx_source *source, xlsx_row *row)
{
    const char *cells = tn_unpack_value(source->sheet.rows.data + source->taken, row, sizeof *row);
    source->taken += sizeof *row + row->size;
    source->sheet.row_count--;
    return (tn_str){cells, row->size};
}

static void xlsx_open_sheet(xlsx_source *source, const xlsx_entry *entry)
{
    tn_xlsx_part_open(&source->book->zip, entry->part);
    tn_xlsx_sheet_open(&source->sheet, source->book);
    source->taken = 0;
    source->is_parsed = false;
}

/* Passes over the rows up to this number. */
static void xlsx_skip_rows(xlsx_source *source, uint64_t last)
{
    for (xlsx_row row; xlsx_has_rows(source, 0); xlsx_take_row(source, &row)) {
        memcpy(&row, source->sheet.rows.data + source->taken, sizeof row);
        if (row.number > last)
            break;
    }
}

static bool xlsx_try_header(xlsx_source *source, tn_header *header, tn_str packed, uint32_t number)
{
    static const tn_xlsx_column as_text = {.want = TN_XLSX_TEXT};
    tn_buffer cells = {0};
    tn_arena arena = {0};
    size_t count = 0;
    for (const char *at = packed.ptr; at < packed.ptr + packed.len; count++) {
        xlsx_cell cell;
        tn_str raw;
        at = tn_xlsx_unpack_cell(at, &cell, &raw);
        for (; count < cell.column; count++)
            *(tn_str *)tn_buffer_push(&cells, sizeof(tn_str)) = TN_STR("");
        *(tn_str *)tn_buffer_push(&cells, sizeof(tn_str)) =
            tn_xlsx_spell(cell, raw, &as_text, source->book->calendar, &arena);
    }
    bool is_header = tn_header_try(header, (const tn_str *)cells.data, count, number, source->field_of);
    tn_buffer_free(&cells);
    tn_arena_free(&arena);
    return is_header;
}

static void xlsx_find_header(xlsx_source *source, tn_chunk *chunk)
{
    tn_header *header = tn_header_new(source->headings, source->input->column_count);
    bool is_found = false;
    for (int tried = 0; !is_found && tried < TN_HEADER_LINES && xlsx_has_rows(source, 0); tried++) {
        xlsx_row row;
        tn_str cells = xlsx_take_row(source, &row);
        is_found = xlsx_try_header(source, header, cells, row.number);
        source->last_number = row.number;
    }
    uint64_t number = 0;
    const char *problem = tn_header_problem(header, &number);
    if (problem)
        tn_chunk_fail(chunk, TN_EXIT_DATA, source->origin + number,
                      "%s. This is the sheet '%s'; `sheet` chooses among %s", problem, source->entry->name.ptr,
                      source->book->sheet_names);
    tn_header_free(header);
}

static void xlsx_pass_top(xlsx_source *source, tn_chunk *chunk)
{
    const tn_xlsx_input *input = source->input;
    xlsx_row row;
    xlsx_skip_rows(source, input->skip);
    for (uint32_t column = 0; column < input->column_count; column++)
        source->field_of[column] = column;
    source->last_number = 0;
    if (input->header == TN_XLSX_HEADER_NAMES) {
        xlsx_find_header(source, chunk);
    } else if (input->header == TN_XLSX_HEADER_SKIP && xlsx_has_rows(source, 0)) {
        xlsx_take_row(source, &row);
        source->last_number = row.number;
    }
    chunk->skipped += source->last_number - (source->last_number > 0);
}

/* Passes over the header of the open sheet. Gives what two sheets with the same table have in common: nothing
 * more if the header has the declared names, else the header's text, or with no header the first row's width. */
static bool xlsx_take_signature(xlsx_source *source, tn_buffer *signature)
{
    const tn_xlsx_input *input = source->input;
    xlsx_row row;
    xlsx_skip_rows(source, input->skip);
    if (input->header == TN_XLSX_HEADER_NAMES) {
        tn_header *header = tn_header_new(source->headings, input->column_count);
        bool is_found = false;
        for (int tried = 0; !is_found && tried < TN_HEADER_LINES && xlsx_has_rows(source, 0); tried++) {
            tn_str cells = xlsx_take_row(source, &row);
            is_found = xlsx_try_header(source, header, cells, row.number);
        }
        tn_header_free(header);
        return is_found;
    }
    if (!xlsx_has_rows(source, 0))
        return false;
    xlsx_cell cell = {0};
    tn_str cells = xlsx_take_row(source, &row), raw;
    for (const char *at = cells.ptr; at < cells.ptr + cells.len;) {
        at = tn_xlsx_unpack_cell(at, &cell, &raw);
        if (input->header == TN_XLSX_HEADER_SKIP)
            tn_buffer_printf(signature, "%.*s ", (int)raw.len, raw.ptr);
    }
    tn_buffer_printf(signature, "%u", cell.column);
    return true;
}

/* With no `sheet`, the rows of a second sheet with the same table would be left out in silence. */
static void xlsx_refuse_other_tables(xlsx_source *source)
{
    const xlsx_book *book = source->book;
    bool has_header = source->input->header != TN_XLSX_HEADER_NONE;
    tn_buffer first = {0}, other = {0};
    xlsx_open_sheet(source, source->entry);
    /* A first sheet that lacks the declared names has a message of its own. */
    bool is_table = xlsx_take_signature(source, &first),
         is_empty = !is_table && source->input->header != TN_XLSX_HEADER_NAMES;
    tn_xlsx_sheet_close(&source->sheet);
    const xlsx_entry *entry = (const xlsx_entry *)book->unchosen.data;
    for (; (is_table || is_empty) && entry != (const xlsx_entry *)book->unchosen.at; entry++) {
        tn_buffer_cut(&other, 0);
        xlsx_open_sheet(source, entry);
        if (xlsx_take_signature(source, &other) && (!has_header || xlsx_has_rows(source, 0)) &&
            (is_empty || tn_header_same_name(tn_buffer_text(&first), tn_buffer_text(&other))))
            tn_fail(TN_EXIT_DATA,
                    "%s: the sheet '%s' %s the first, '%s'; set sheet = \"*\" to read every sheet, or name those to "
                    "read among %s",
                    book->zip.name, entry->name.ptr,
                    is_empty     ? "has rows, unlike"
                    : has_header ? "has the same header as"
                                 : "has as many columns as",
                    source->entry->name.ptr, book->sheet_names);
        tn_xlsx_sheet_close(&source->sheet);
    }
    tn_buffer_free(&first);
    tn_buffer_free(&other);
}

/* A sheet lists its merged cells after its rows, so this comes at its end. Returns whether any is in a column read. */
static bool xlsx_take_merges(xlsx_source *source)
{
    return tn_xlsx_merges_open(&source->merges, &source->sheet.merges, source->field_of, source->input->column_count);
}

/* Goes back to the first row below the header. */
static void xlsx_rewind(xlsx_source *source)
{
    tn_xlsx_sheet_close(&source->sheet);
    xlsx_open_sheet(source, source->entry);
    xlsx_skip_rows(source, source->top_number);
}

/* At the end of a sheet, stops the job if `merged` would have changed a row that was handed out. */
static void xlsx_refuse_merges(xlsx_source *source, tn_chunk *chunk)
{
    if (!xlsx_take_merges(source))
        return;
    for (xlsx_rewind(source); xlsx_has_rows(source, 0);) {
        xlsx_row row;
        tn_str cells = xlsx_take_row(source, &row);
        if (row.number > source->last_number)
            return;
        if (tn_xlsx_merges_repeat(&source->merges, row.number, cells).len == cells.len)
            continue;
        xlsx_range range = source->merges.repeated;
        tn_chunk_fail(chunk, TN_EXIT_DATA, source->origin + range.top,
                      "the cells %s:%s are merged; set merged = \"repeat\" to give each of those rows the value, or "
                      "merged = \"first\" to give it to the first alone",
                      tn_xlsx_cell_name(range.left, range.top, &chunk->eval.arena),
                      tn_xlsx_cell_name(range.right, range.bottom, &chunk->eval.arena));
        return;
    }
}

static bool xlsx_open_next_sheet(xlsx_source *source, tn_chunk *chunk)
{
    tn_feed *feed = &source->feed;
    if (source->book && source->entry + 1 < (const xlsx_entry *)source->book->chosen.at) {
        source->entry++;
    } else {
        if (source->book)
            tn_xlsx_book_close(source->book);
        if (!tn_feed_next_file(feed))
            return false;
        tn_feed_require_whole(feed, "a workbook");
        source->book = tn_xlsx_book_open(source->input, feed->input, feed->name);
        source->entry = (const xlsx_entry *)source->book->chosen.data;
        if (source->book->unchosen.data)
            xlsx_refuse_other_tables(source);
    }
    bool is_one_of_several = tn_buffer_size(&source->book->chosen) > sizeof(xlsx_entry);
    tn_str both = tn_arena_printf(&source->book->arena, "%s[%s]", feed->name, source->entry->name.ptr);
    source->origin = tn_origin_add(is_one_of_several ? both.ptr : feed->name, "row");
    xlsx_open_sheet(source, source->entry);
    source->is_in_sheet = true;
    if (!is_one_of_several || xlsx_has_rows(source, 0))
        xlsx_pass_top(source, chunk);
    source->top_number = (uint32_t)TN_MAX(source->last_number, TN_MIN(source->input->skip, UINT32_MAX));
    if (source->input->merged == TN_XLSX_MERGED_REPEAT && !chunk->failed) {
        xlsx_skip_rows(source, UINT64_MAX);
        source->repeats_merges = xlsx_take_merges(source);
        xlsx_rewind(source);
    }
    return !chunk->failed;
}

static bool xlsx_claim(tn_source *base, tn_chunk *chunk)
{
    xlsx_source *source = (xlsx_source *)base;
    xlsx_reader *reader = chunk->reader;
    if (!source->is_in_sheet && !xlsx_open_next_sheet(source, chunk))
        return false;
    reader->origin = source->origin;
    reader->calendar = source->book->calendar;
    tn_buffer_cut(&reader->field_of, 0);
    tn_buffer_append(&reader->field_of, source->field_of, source->input->column_count * sizeof(uint32_t));
    tn_buffer_cut(&reader->rows, 0);

    /* Empty cells take room too, once the rows are built. */
    for (size_t size = 0;
         !(reader->last = !xlsx_has_rows(source, source->input->footer)) && size < tn_limits.chunk_bytes;) {
        xlsx_row row;
        tn_str cells = xlsx_take_row(source, &row);
        if (source->repeats_merges)
            cells = tn_xlsx_merges_repeat(&source->merges, row.number, cells);
        row.size = (uint32_t)cells.len;
        memcpy(mempcpy(tn_buffer_push(&reader->rows, sizeof row + cells.len), &row, sizeof row), cells.ptr, cells.len);
        size += cells.len + source->input->column_count;
        chunk->skipped += row.number - source->last_number - 1;
        source->last_number = row.number;
    }
    if (reader->last) {
        chunk->skipped += source->sheet.row_count;
        if (source->input->merged == TN_XLSX_MERGED_STOP)
            xlsx_refuse_merges(source, chunk);
        tn_xlsx_merges_close(&source->merges);
        tn_xlsx_sheet_close(&source->sheet);
        source->is_in_sheet = false;
    }
    return true;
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
static bool xlsx_is_listed_null(const xlsx_source *source, xlsx_cell cell, tn_str text, tn_xlsx_want want)
{
    for (uint32_t i = 0; cell.kind == XLSX_ERROR && i < source->input->null_count; i++)
        if (tn_str_equal(text, source->input->nulls[i].text))
            return true;
    const tn_buffer *listed = &source->null_numbers;
    double number;
    if (listed->data && cell.kind == XLSX_NUMBER && tn_xlsx_wants_number(want) && tn_xlsx_parse_number(text, &number))
        for (const double *each = (void *)listed->data; each != (void *)listed->at; each++)
            if (*each == number)
                return true;
    return false;
}

/* Generated code parses every field of a column with the source's marks, but only text cells are written with them. */
static tn_str xlsx_with_mark(tn_str number, const char *mark, tn_arena *arena)
{
    const char *point = memchr(number.ptr, '.', number.len);
    if (!point)
        return number;
    size_t whole = (size_t)(point - number.ptr);
    char *at = stpcpy(mempcpy(tn_arena_reserve(arena, number.len + strlen(mark)), number.ptr, whole), mark);
    return tn_arena_keep(arena, mempcpy(at, point + 1, number.len - whole - 1));
}

static const char *xlsx_add_row(const xlsx_source *source, xlsx_reader *reader, const char *start)
{
    const tn_xlsx_input *input = source->input;
    tn_row_builder *builder = &reader->builder;
    xlsx_row row;
    xlsx_cell cell = {0};
    tn_str raw = TN_STR("");
    start = tn_unpack_value(start, &row, sizeof row);
    tn_fault fault = {0};
    for (const char *at = start, *next; at < start + row.size; at = next) {
        next = tn_xlsx_unpack_cell(at, &cell, &raw);
        reader->cell_at[cell.column] = at;
        bool is_extra = cell.column >= input->column_count && input->header != TN_XLSX_HEADER_NAMES;
        if (TN_UNLIKELY(is_extra) && !input->ragged && !fault.reason && tn_without_blanks(raw).len)
            fault = xlsx_cell_fault(NULL, cell, raw, row.number, &builder->arena);
    }
    for (uint32_t index = 0; index < input->column_count; index++) {
        const tn_xlsx_column *column = &input->columns[index];
        uint32_t field = ((const uint32_t *)reader->field_of.data)[index];
        if (field >= XLSX_MAX_COLUMNS || (uintptr_t)reader->cell_at[field] < (uintptr_t)start) {
            tn_row_builder_add_null(builder);
            continue;
        }
        tn_xlsx_unpack_cell(reader->cell_at[field], &cell, &raw);
        tn_str text = tn_xlsx_spell(cell, raw, column, reader->calendar, &builder->arena);
        if (input->null_count && xlsx_is_listed_null(source, cell, text, column->want)) {
            tn_row_builder_add_null(builder);
            continue;
        }
        if (TN_UNLIKELY(cell.kind >= XLSX_ERROR) && !fault.reason)
            fault = xlsx_cell_fault(column->name, cell, raw, row.number, &builder->arena);
        if (source->mark && cell.kind != XLSX_STRING && tn_xlsx_wants_number(column->want))
            text = xlsx_with_mark(text, source->mark, &builder->arena);
        text = input->trim || column->want != TN_XLSX_TEXT ? tn_without_blanks(text) : text;
        /* Only Tenon's own workbooks have cells with no text, and there they are empty strings. */
        bool is_null = !text.len && (raw.len || column->want != TN_XLSX_TEXT);
        tn_row_builder_end_field(builder, tn_put(tn_row_builder_reserve(builder, text.len), text), is_null);
    }
    tn_row_builder_end_row(builder, reader->origin + row.number, fault.reason ? &fault : NULL);
    return start + row.size;
}

static void xlsx_fill(tn_source *base, tn_chunk *chunk)
{
    xlsx_source *source = (xlsx_source *)base;
    const tn_xlsx_input *input = source->input;
    xlsx_reader *reader = chunk->reader;
    tn_rows *rows = &chunk->parts[chunk->part_count++];
    reader->cell_at = tn_alloc(XLSX_MAX_COLUMNS * sizeof(const char *));
    tn_row_builder_start(&reader->builder, input->column_count, source->names);
    for (const char *at = reader->rows.data; at != reader->rows.at;)
        at = xlsx_add_row(source, reader, at);
    tn_row_builder_finish(&reader->builder, rows);
    free(reader->cell_at);
    tn_edge_rows_watch(&source->edges, chunk, input->column_count, reader->last, input->footer);
}

static void xlsx_free_reader(tn_source *base, void *state)
{
    (void)base;
    xlsx_reader *reader = state;
    tn_buffer_free(&reader->rows);
    tn_buffer_free(&reader->field_of);
    tn_row_builder_free(&reader->builder);
}

static void xlsx_close(tn_source *base)
{
    xlsx_source *source = (xlsx_source *)base;
    tn_feed_close(&source->feed);
    tn_buffer_free(&source->null_numbers);
    free(source->names);
    free(source->headings);
    free(source->field_of);
    free(source);
}

tn_source *tn_xlsx_source_open(const tn_xlsx_input *input)
{
    xlsx_source *source = tn_alloc(sizeof *source);
    source->source = (tn_source){.reader_size = sizeof(xlsx_reader),
                                 .claim = xlsx_claim,
                                 .fill = xlsx_fill,
                                 .free_reader = xlsx_free_reader,
                                 .close = xlsx_close};
    source->input = input;
    source->feed = tn_feed_of(input->file);
    source->names = tn_alloc(input->column_count * sizeof(const char *));
    source->headings = tn_alloc(input->column_count * sizeof(const char *));
    source->field_of = tn_alloc(input->column_count * sizeof(uint32_t));
    for (uint32_t column = 0; column < input->column_count; column++) {
        source->names[column] = input->columns[column].name;
        source->headings[column] = input->columns[column].heading;
    }
    const tn_number_style *numbers = input->numbers ? input->numbers : &tn_plain_numbers;
    source->mark = numbers->mark == '.' ? NULL : numbers->decimal;
    for (uint32_t i = 0; i < input->null_count; i++) {
        tn_value value;
        if (tn_value_parse(&(tn_value_rule){.type.kind = TN_DOUBLE}, numbers, input->nulls[i].text, &value, NULL, NULL))
            tn_buffer_append(&source->null_numbers, &value.real, sizeof value.real);
    }
    return &source->source;
}
