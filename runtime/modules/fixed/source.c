/* The source of a fixed-width file: cuts each line into fields at the columns' places. */
#include <tenon/fixed/read.h>

#include "modules/fixed/line.h"
#include <stdlib.h>
#include <tenon/reader/row_builder.h>

typedef struct fixed_source {
    tn_source source;
    const tn_fixed_input *input;
    tn_grid grid;
    tn_grid line_order; /* the same columns from left to right, since a total is known by what stands before it */
    tn_line_reader line_reader;
    bool is_in_file;
    tn_buffer header;   /* of the file at hand */
    tn_edge_rows edges; /* in the source's stage */
} fixed_source;

typedef struct fixed_reader {
    tn_buffer text, header, cells;
    tn_lines lines;
    tn_row_builder index;
    uint64_t trimmed;
} fixed_reader;

static bool fixed_claim(tn_source *base, tn_chunk *chunk)
{
    fixed_source *source = (fixed_source *)base;
    fixed_reader *reader = chunk->reader;
    tn_line_reader *line_reader = &source->line_reader;
    if (!source->is_in_file) {
        if (!tn_line_reader_next_file(line_reader))
            return false;
        tn_line_reader_begin_lines(line_reader);
        tn_buffer_cut(&source->header, 0);
        const uint64_t skipped = tn_fixed_pass_head(source->input, line_reader, &source->grid, &source->header);
        chunk->skipped += !tn_input_splits(line_reader->file) || tn_shard.number == 1 ? skipped : 0;
    }
    tn_buffer_cut(&reader->header, 0);
    tn_buffer_append(&reader->header, source->header.data, tn_buffer_size(&source->header));
    reader->lines = tn_line_reader_lines(line_reader, &reader->text);
    source->is_in_file = !reader->lines.last;
    return true;
}

/* Whether a value shows by its own form that none of it is missing. */
static bool fixed_is_whole(const tn_source_options *options, const tn_source_column *column, tn_str cell)
{
    const tn_type type = column->rule.type;
    if (type.kind == TN_DECIMAL && type.scale > 0)
        return cell.len > (size_t)type.scale &&
               cell.ptr[cell.len - 1 - (size_t)type.scale] == *options->numbers.decimal;
    const tn_date_shape *shape = column->rule.formats ? column->shape : &tn_iso_date_shape;
    return type.kind == TN_BOOL || (type.kind == TN_DATE && shape && cell.len == shape->pattern.len);
}

/* Editors strip the spaces that end a line, so a short line is sound unless it cuts into a value padded on the left.
 * They do not strip the line's end, so a last line that lacks one may have been cut anywhere. */
static bool fixed_is_cut(tn_str cell, bool lacks_line_end)
{
    bool has_zeros = cell.len > 1 && cell.ptr[0] == '0' && strspn(cell.ptr, "0123456789") >= cell.len;
    return tn_without_spaces(cell).len &&
           (cell.ptr[0] == ' ' || has_zeros || (lacks_line_end && cell.ptr[cell.len - 1] != ' '));
}

/* In the accounting style a positive amount ends in a space, where a negative one has its sign. */
static bool fixed_lacks_only_sign(const tn_source_options *options, const tn_source_column *column, tn_str cell,
                                  uint32_t width)
{
    fixed_cursor cursor = fixed_cursor_of(cell);
    fixed_seek(&cursor, width);
    return options->accounting && tn_kind_is_number(column->rule.type.kind) && cursor.characters + 1 == width;
}

TN_INLINE void fixed_index_line(const tn_fixed_input *input, fixed_reader *reader, tn_str line, bool lacks_line_end)
{
    const tn_source_options *options = input->source;
    tn_row_builder *index = &reader->index;
    tn_fields fields = tn_row_builder_next_fields(index);
    fixed_cursor cursor = fixed_cursor_of(line);
    for (uint32_t field = 0; field < options->column_count; field++) {
        const tn_source_column *column = &options->columns[field];
        const tn_fixed_place place = input->places[field];
        tn_str cell = fixed_cell(&cursor, place);
        bool is_short = cursor.characters < (size_t)place.start + place.width;
        if (TN_UNLIKELY(is_short) && !tn_column_is_text(column) && !options->ragged &&
            (lacks_line_end || !fixed_lacks_only_sign(options, column, cell, place.width)) &&
            fixed_is_cut(cell, lacks_line_end && !fixed_is_whole(options, column, cell)))
            tn_row_builder_fault(index, column->name,
                                 "the line ends inside the value %s; check that the file is whole and the widths are "
                                 "right, or set ragged = true",
                                 tn_arena_quote(&index->arena, cell));
        cell = tn_trim_field(options, column, cell, &reader->trimmed);
        tn_fields_set(fields, field, (size_t)(cell.ptr - reader->lines.text.ptr), cell.len, false);
    }
    size_t used = fixed_seek(&cursor, input->width);
    tn_str rest = tn_without_blanks((tn_str){line.ptr + used, line.len - used});
    if (TN_UNLIKELY(rest.len) && !options->ragged)
        tn_row_builder_fault(index, NULL,
                             "%s stands past the columns' %u characters; check the widths, or set ragged = true",
                             tn_arena_quote(&index->arena, rest), input->width);
}

/* Takes the first line off text in which each has its end. */
TN_INLINE tn_str fixed_take_line(tn_str *text)
{
    const char *start = text->ptr, *end = memchr(start, '\n', text->len);
    *text = (tn_str){end + 1, text->len - (size_t)(end + 1 - start)};
    return (tn_str){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

static const tn_fault *fixed_total_fault(const fixed_source *source, tn_str line, tn_buffer *cells, bool is_last)
{
    const tn_grid *grid = &source->line_order;
    fixed_cursor cursor = fixed_cursor_of(line);
    tn_buffer_cut(cells, 0);
    tn_str *ordered = tn_buffer_push(cells, grid->width * sizeof *ordered);
    for (uint32_t column = 0; column < grid->width; column++)
        ordered[grid->field_of[column]] = tn_without_spaces(fixed_cell(&cursor, source->input->places[column]));
    return tn_grid_total_fault(grid, tn_line_in(cells), is_last);
}

static void fixed_index_lines(const fixed_source *source, tn_chunk *chunk)
{
    fixed_reader *reader = chunk->reader;
    const tn_str text = reader->lines.text, header = tn_without_spaces(tn_buffer_text(&reader->header));
    const tn_str content = tn_without_last_comments(source->input->source->comment, text);
    const char *end = text.ptr + text.len, *total = tn_find_total(text.ptr, end);
    const bool has_foreign_lines = source->input->starts_with || source->input->source->comment;
    uint32_t number = 0;
    for (tn_str rest = text; rest.len > 0; number++) {
        const tn_str line = fixed_take_line(&rest);
        const bool is_passed =
            !tn_without_blanks(line).len || (has_foreign_lines && fixed_is_foreign(source->input, line));
        const bool is_last = reader->lines.ends_file && rest.ptr >= content.ptr + content.len;
        const tn_fault *fault = NULL;
        if (TN_UNLIKELY(total < rest.ptr || is_last) && !is_passed) {
            fault = fixed_total_fault(source, line, &reader->cells, is_last);
            total = tn_find_total(rest.ptr, end);
        }
        if (is_passed || fault == &tn_skipped_row) {
            chunk->skipped++;
            continue;
        }
        fixed_index_line(source->input, reader, line, reader->lines.lacks_line_end && rest.len == 0);
        if (header.len > 0 && tn_str_equal(tn_without_spaces(line), header))
            fault = &tn_repeated_header;
        if (fault)
            tn_row_builder_set_fault(&reader->index, reader->index.count, fault);
        tn_row_builder_add_line(&reader->index, number, (size_t)(line.ptr - text.ptr),
                                (size_t)(line.ptr - text.ptr) + line.len);
    }
}

static tn_line fixed_row_cells(const tn_rows *rows, uint32_t row, tn_buffer *cells)
{
    tn_buffer_cut(cells, 0);
    for (uint32_t field = 0; field < rows->stride; field++)
        *(tn_str *)tn_buffer_push(cells, sizeof(tn_str)) =
            tn_without_spaces(tn_rows_field(rows, (size_t)row * rows->stride + field));
    return tn_line_in(cells);
}

static void fixed_watch_edges(fixed_source *source, tn_chunk *chunk)
{
    fixed_reader *reader = chunk->reader;
    const tn_lines *lines = &reader->lines;
    const bool is_whole = !tn_input_splits(source->input->file);
    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    tn_edge_rows_note(&source->edges, &source->grid, &chunk->parts[0], fixed_row_cells);
    tn_origin origin = lines->origin + (lines->footer.len ? tn_count_line_ends(lines->text) : 0);
    for (tn_str rest = lines->footer; rest.len > 0; origin++, chunk->skipped++) {
        const tn_str line = fixed_take_line(&rest);
        if (!fixed_is_foreign(source->input, line))
            tn_edge_rows_note_footer(&source->edges, &source->grid, tn_fixed_line(source->input, line, &reader->cells),
                                     origin);
    }
    if (lines->last)
        tn_edge_rows_warn(&source->edges, &source->grid, is_whole || tn_shard.number == 1, lines->ends_file);
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);
}

static void fixed_fill(tn_source *base, tn_chunk *chunk)
{
    fixed_source *source = (fixed_source *)base;
    fixed_reader *reader = chunk->reader;
    reader->trimmed = 0;
    tn_row_builder_start_index(&reader->index, source->input->source->column_count);
    fixed_index_lines(source, chunk);
    tn_row_builder_finish_index(&reader->index, reader->lines.text, reader->lines.origin, source->grid.field_of,
                                &chunk->parts[chunk->part_count++]);
    tn_source_count_trimmed(source->input->source, reader->trimmed);
    fixed_watch_edges(source, chunk);
}

static void fixed_free_reader(tn_source *base, void *state)
{
    (void)base;
    fixed_reader *reader = state;
    tn_buffer_free(&reader->text);
    tn_buffer_free(&reader->header);
    tn_buffer_free(&reader->cells);
    tn_row_builder_free(&reader->index);
}

static void fixed_close(tn_source *base)
{
    fixed_source *source = (fixed_source *)base;
    tn_line_reader_close(&source->line_reader);
    tn_grid_close(&source->grid);
    tn_grid_close(&source->line_order);
    tn_buffer_free(&source->header);
    free(source);
}

static void fixed_open_line_order(tn_grid *grid, const tn_fixed_input *input)
{
    tn_grid_open(grid, input->source);
    for (uint32_t column = 0; column < grid->width; column++) {
        const uint32_t start = input->places[column].start;
        uint32_t field = 0;
        for (uint32_t other = 0; other < grid->width; other++)
            field += input->places[other].start < start || (input->places[other].start == start && other < column);
        grid->field_of[column] = field;
        grid->is_typed[field] = !tn_column_is_text(&input->source->columns[column]);
    }
}

tn_source *tn_fixed_source_open(const tn_fixed_input *input)
{
    fixed_source *source = tn_alloc(sizeof *source);
    source->source = (tn_source){.reader_size = sizeof(fixed_reader),
                                 .claim = fixed_claim,
                                 .fill = fixed_fill,
                                 .free_reader = fixed_free_reader,
                                 .close = fixed_close};
    source->input = input;
    tn_grid_open(&source->grid, input->source);
    fixed_open_line_order(&source->line_order, input);
    source->line_reader = tn_line_reader_of(input->file);
    source->line_reader.footer = input->source->footer;
    source->line_reader.comment = input->source->comment;
    source->line_reader.holds_last = input->source->totals_rule == TN_TOTALS_KEEP ? NULL : tn_may_be_total;
    return &source->source;
}
