#include <tenon/fixed_read.h>

#include <stdlib.h>
#include <tenon/feed.h>
#include <tenon/header.h>
#include <tenon/row_index.h>

typedef struct fixed_source {
    tn_source source;
    const tn_fixed_input *input;
    tn_feed feed;
    bool is_in_file;
    uint32_t *field_of;
    tn_edge_rows edges; /* in the source's stage */
} fixed_source;

typedef struct fixed_reader {
    tn_buffer text;
    tn_lines lines;
    tn_row_index index;
} fixed_reader;

/* A place in a line. Columns mostly come in order, so each search goes on from the last. */
typedef struct fixed_cursor {
    tn_str line;
    bool is_ascii;
    size_t characters, bytes;
} fixed_cursor;

TN_INLINE fixed_cursor fixed_cursor_of(tn_str line)
{
    uint32_t high = 0;
    size_t done = 0;
    for (; done + 16 <= line.len; done += 16)
        high |= tn_lane_bits(*(const tn_bytes16 *)(line.ptr + done));
    high |= tn_lane_bits(*(const tn_bytes16 *)(line.ptr + done)) & ((1U << (line.len - done)) - 1);
    return (fixed_cursor){line, !high, 0, 0};
}

/* The offset of a character, or of the line's end. */
TN_INLINE size_t fixed_seek(fixed_cursor *cursor, size_t character)
{
    if (TN_LIKELY(cursor->is_ascii))
        return cursor->characters = TN_MIN(character, cursor->line.len);
    if (character < cursor->characters)
        cursor->characters = cursor->bytes = 0;
    for (; cursor->characters < character && cursor->bytes < cursor->line.len; cursor->characters++)
        do
            cursor->bytes++;
        while (cursor->bytes < cursor->line.len && (cursor->line.ptr[cursor->bytes] & 0xc0) == 0x80);
    return cursor->bytes;
}

TN_INLINE tn_str fixed_cell(fixed_cursor *cursor, const tn_fixed_column *column)
{
    size_t start = fixed_seek(cursor, column->start);
    return (tn_str){cursor->line.ptr + start, fixed_seek(cursor, (size_t)column->start + column->width) - start};
}

static uint32_t fixed_count_headings(const tn_fixed_input *input, tn_str line)
{
    fixed_cursor cursor = fixed_cursor_of(line);
    uint32_t count = 0;
    for (const tn_fixed_column *column = input->columns; column < input->columns + input->column_count; column++)
        count += tn_header_same_name(column->heading, fixed_cell(&cursor, column));
    return count;
}

/* Lines above a header are dropped, so it takes more to be one the further down it stands. */
static bool fixed_is_header(const tn_fixed_input *input, tn_str line, bool is_first)
{
    if (input->header == TN_FIXED_HEADER_SKIP)
        return true;
    uint32_t count = fixed_count_headings(input, line);
    if (is_first || input->header == TN_FIXED_HEADER_REQUIRED)
        return 2 * count > input->column_count;
    return count == input->column_count && count > 1;
}

/* "---- ------", as SQL clients print under a header. */
static bool fixed_is_rule(tn_str line)
{
    return strspn(line.ptr, "-=+| ") >= line.len &&
           (memmem(line.ptr, line.len, "--", 2) || memmem(line.ptr, line.len, "==", 2));
}

static bool fixed_pass_header(const tn_fixed_input *input, tn_feed *feed)
{
    size_t end = 0;
    tn_str line;
    bool is_first = true;
    for (int count = 0; count < TN_HEADER_LINES && tn_feed_peek_line(feed, &end, &line); count++) {
        if (!tn_without_blanks(line).len)
            continue;
        if (fixed_is_header(input, line, is_first)) {
            tn_feed_advance(feed, end);
            end = 0;
            if (tn_feed_peek_line(feed, &end, &line) && fixed_is_rule(line))
                tn_feed_advance(feed, end);
            return true;
        }
        is_first = false;
    }
    if (input->header == TN_FIXED_HEADER_REQUIRED)
        tn_fail(TN_EXIT_DATA,
                "%s: none of the first %d lines has the columns' names in their places; check the widths, or set "
                "header = \"skip\" or false",
                feed->name, TN_HEADER_LINES);
    return false;
}

static bool fixed_claim(tn_source *base, tn_chunk *chunk)
{
    fixed_source *source = (fixed_source *)base;
    fixed_reader *reader = chunk->reader;
    tn_feed *feed = &source->feed;
    if (!source->is_in_file) {
        if (!tn_feed_next_file(feed))
            return false;
        tn_feed_begin_lines(feed);
        tn_str line;
        for (size_t end = 0, count = 0; count < source->input->skip && tn_feed_peek_line(feed, &end, &line); count++) {
            tn_feed_advance(feed, end);
            end = 0;
        }
        bool has_header = source->input->header != TN_FIXED_HEADER_NONE && fixed_pass_header(source->input, feed);
        if (!tn_input_splits(feed->file) || tn_shard.number == 1)
            chunk->skipped += feed->line - 1 - (has_header && feed->line > 1);
    }
    reader->lines = tn_feed_lines(feed, &reader->text);
    source->is_in_file = !reader->lines.last;
    chunk->skipped += reader->lines.skipped;
    return true;
}

/* Editors strip the spaces that end a line, so a short line is sound unless it cuts into a value padded on the left. */
static bool fixed_is_cut(tn_str cell)
{
    bool has_zeros = cell.len > 1 && cell.ptr[0] == '0' && strspn(cell.ptr, "0123456789") >= cell.len;
    return tn_without_blanks(cell).len && (cell.ptr[0] == ' ' || has_zeros);
}

TN_INLINE void fixed_index_line(const tn_fixed_input *input, tn_row_index *index, const char *text, tn_str line)
{
    tn_fields fields = tn_row_index_next(index);
    fixed_cursor cursor = fixed_cursor_of(line);
    for (uint32_t field = 0; field < input->column_count; field++) {
        const tn_fixed_column *column = &input->columns[field];
        tn_str cell = fixed_cell(&cursor, column);
        bool is_short = cursor.characters < (size_t)column->start + column->width;
        if (TN_UNLIKELY(is_short) && !column->is_text && !input->ragged && fixed_is_cut(cell))
            tn_row_index_fault(index, column->name,
                               "the line ends inside the value %s; check the widths, or set ragged = true",
                               tn_arena_quote(&index->arena, cell));
        cell = input->trim || !column->is_text ? tn_without_blanks(cell) : cell;
        tn_fields_set(fields, field, (size_t)(cell.ptr - text), cell.len, false);
    }
    size_t used = fixed_seek(&cursor, input->width);
    tn_str rest = tn_without_blanks((tn_str){line.ptr + used, line.len - used});
    if (TN_UNLIKELY(rest.len) && !input->ragged)
        tn_row_index_fault(index, NULL,
                           "%s stands past the columns' %u characters; check the widths, or set ragged = true",
                           tn_arena_quote(&index->arena, rest), input->width);
}

static void fixed_fill(tn_source *base, tn_chunk *chunk)
{
    fixed_source *source = (fixed_source *)base;
    fixed_reader *reader = chunk->reader;
    tn_str text = reader->lines.text;
    tn_row_index_start(&reader->index, source->input->column_count);
    uint32_t number = 0;
    for (const char *at = text.ptr, *end; at < text.ptr + text.len; at = end + 1, number++) {
        end = memchr(at, '\n', (size_t)(text.ptr + text.len - at));
        tn_str line = {at, (size_t)(end - at) - (end > at && end[-1] == '\r')};
        if (!tn_without_blanks(line).len) {
            chunk->skipped++;
            continue;
        }
        fixed_index_line(source->input, &reader->index, text.ptr, line);
        tn_row_index_add(&reader->index, number, (size_t)(at - text.ptr), (size_t)(at - text.ptr) + line.len);
    }
    tn_rows *rows = &chunk->parts[chunk->part_count++];
    tn_row_index_finish(&reader->index, text, reader->lines.origin, source->field_of, rows);
    if (!tn_input_splits(source->input->file))
        tn_edge_rows_watch(&source->edges, chunk, source->input->column_count, reader->lines.last,
                           source->input->footer);
}

static void fixed_free_reader(tn_source *base, void *state)
{
    (void)base;
    fixed_reader *reader = state;
    tn_buffer_free(&reader->text);
    tn_row_index_free(&reader->index);
}

static void fixed_close(tn_source *base)
{
    fixed_source *source = (fixed_source *)base;
    tn_feed_close(&source->feed);
    free(source->field_of);
    free(source);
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
    source->feed = tn_feed_of(input->file);
    source->feed.footer = input->footer;
    source->field_of = tn_alloc(input->column_count * sizeof(uint32_t));
    for (uint32_t column = 0; column < input->column_count; column++)
        source->field_of[column] = column;
    return &source->source;
}
