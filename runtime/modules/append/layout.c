/* For each format, whether the old file has the layout of the new rows. */
#include <tenon/append/append.h>

#include "modules/append/old_file.h"

#include <stdlib.h>
#include <strings.h>

enum { APPEND_MOST_TITLES = 20 };

static tn_sink *append_expect(tn_sink *sink, tn_append_layout layout)
{
    tn_append_layout *kept = memcpy(tn_alloc(sizeof layout), &layout, sizeof layout);
    tn_on_success(TN_PHASE_RELEASE, free, kept);
    tn_text_sink_expect(sink, kept);
    return sink;
}

static bool append_is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static tn_str append_trim_end(tn_str text)
{
    while (text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    return text;
}

static void append_drop(tn_str *text, size_t size)
{
    *text = (tn_str){text->ptr + size, text->len - size};
}

static void append_drop_any(tn_str *text, const char *bytes)
{
    while (text->len && *text->ptr && strchr(bytes, *text->ptr))
        append_drop(text, 1);
}

/* Takes the next line that is not empty. */
static tn_str append_take_line(tn_str *text)
{
    append_drop_any(text, "\r\n");
    tn_str line = {text->ptr, 0};
    while (line.len < text->len && !append_is_line_end(line.ptr[line.len]))
        line.len++;
    append_drop(text, line.len);
    return line;
}

static const char *append_other_header(tn_arena *arena, tn_str old, tn_str ours)
{
    return tn_arena_printf(arena, "it starts with %s, but the new rows' columns are %s",
                           tn_arena_quote(arena, append_take_line(&old)), tn_arena_quote(arena, ours))
        .ptr;
}

/* How one row of the old file compares with the names. */
typedef struct append_row {
    size_t fields, filled, in_place, misplaced;
} append_row;

static bool append_at_separator(const tn_append_layout *csv, tn_str text)
{
    return text.len >= strlen(csv->separator) && memcmp(text.ptr, csv->separator, strlen(csv->separator)) == 0;
}

static void append_take_field(const tn_append_layout *csv, tn_str *text, tn_buffer *field)
{
    tn_buffer_cut(field, 0);
    while (text->len && *text->ptr == ' ' && !append_at_separator(csv, *text))
        append_drop(text, 1);
    bool is_quoted = csv->quote && text->len && *text->ptr == csv->quote;
    append_drop(text, is_quoted);
    for (; text->len; append_drop(text, 1)) {
        if (!is_quoted && (append_is_line_end(*text->ptr) || append_at_separator(csv, *text)))
            return;
        if (is_quoted && *text->ptr == csv->escape && text->len > 1 &&
            (text->ptr[1] == csv->quote || text->ptr[1] == csv->escape)) {
            append_drop(text, 1);
        } else if (is_quoted && *text->ptr == csv->quote) {
            is_quoted = false;
            continue;
        }
        tn_buffer_append(field, text->ptr, 1);
    }
}

/* The column that a field names, or `count`. An exact match is preferred to one in another letter case. */
static size_t append_column_named(const tn_append_layout *csv, tn_str field, size_t expected)
{
    size_t found = csv->count;
    for (size_t step = 0; step < csv->count; step++) {
        size_t column = (expected + step) % csv->count;
        const char *start = csv->names[column] + strspn(csv->names[column], " ");
        tn_str name = append_trim_end((tn_str){start, strlen(start)});
        if (name.len != field.len || strncasecmp(name.ptr, field.ptr, name.len) != 0)
            continue;
        if (memcmp(name.ptr, field.ptr, name.len) == 0)
            return column;
        found = found == csv->count ? column : found;
    }
    return found;
}

static append_row append_take_row(const tn_append_layout *csv, tn_str *text)
{
    append_row row = {0};
    tn_buffer content = {0};
    append_drop_any(text, "\r\n");
    for (bool has_more = true; has_more; row.fields++) {
        append_take_field(csv, text, &content);
        tn_str field = tn_buffer_text(&content);
        append_drop_any(&field, " ");
        field = append_trim_end(field);
        size_t column = append_column_named(csv, field, row.fields);
        row.filled += field.len > 0;
        row.in_place += column < csv->count && column == row.fields;
        row.misplaced += column < csv->count && column != row.fields;
        has_more = append_at_separator(csv, *text);
        append_drop(text, has_more ? strlen(csv->separator) : 0);
    }
    tn_buffer_free(&content);
    return row;
}

static const char *append_check_csv(const tn_append_layout *csv, const tn_old_file *old, tn_arena *arena)
{
    tn_str rest = old->start;
    append_row row = append_take_row(csv, &rest);
    if (old->needs_header) {
        for (int title = 0; title < APPEND_MOST_TITLES && row.filled <= 1 && csv->count > 1; title++)
            row = append_take_row(csv, &rest);
        if (row.fields == csv->count && row.in_place == csv->count)
            return NULL;
    } else if (!row.misplaced || 2 * (row.in_place + row.misplaced) <= row.fields) {
        if (row.fields == csv->count || (!rest.len && !old->is_whole))
            return NULL;
        return tn_arena_printf(arena, "its first row has %zu field%s, but the new rows have %zu", row.fields,
                               row.fields == 1 ? "" : "s", csv->count)
            .ptr;
    }
    tn_buffer names = {0};
    for (size_t i = 0; i < csv->count; i++)
        tn_buffer_printf(&names, "%s%s", i ? csv->separator : "", csv->names[i]);
    const char *problem = append_other_header(arena, old->start, tn_buffer_text(&names));
    tn_buffer_free(&names);
    return problem;
}

tn_sink *tn_append_to_csv(tn_sink *sink, const tn_csv_style *style, const char *const *names, size_t count)
{
    return append_expect(sink, (tn_append_layout){append_check_csv, NULL, names, count, style->separator.ptr,
                                                  style->quote, style->escape});
}

static size_t append_count_characters(tn_str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (text.ptr[i] & 0xc0) != 0x80;
    return count;
}

/* Headings may touch, so the same ones in another order or in other widths are known by their letters alone. */
static bool append_has_same_letters(tn_str a, tn_str b)
{
    size_t counts[2][256] = {{0}};
    for (size_t i = 0; i < a.len; i++)
        counts[0][(unsigned char)a.ptr[i]] += a.ptr[i] != ' ';
    for (size_t i = 0; i < b.len; i++)
        counts[1][(unsigned char)b.ptr[i]] += b.ptr[i] != ' ';
    return memcmp(counts[0], counts[1], sizeof counts[0]) == 0;
}

static const char *append_check_fixed(const tn_append_layout *layout, const tn_old_file *old, tn_arena *arena)
{
    const tn_str headings = {layout->headings, strlen(layout->headings)}, header = append_trim_end(headings);
    tn_str rest = old->start, line = append_take_line(&rest), first = append_trim_end(line);
    if (first.len == header.len && strncasecmp(first.ptr, header.ptr, header.len) == 0)
        return NULL;
    if (old->needs_header || append_has_same_letters(first, header))
        return append_other_header(arena, old->start, headings);

    /* The longest line gives the width, since others may have lost their last spaces. */
    size_t width = append_count_characters(headings), longest = 0;
    if (!rest.len && !old->is_whole && append_count_characters(line) <= width)
        return NULL;
    for (; line.len; line = append_take_line(&rest))
        longest = TN_MAX(longest, append_count_characters(line));
    if (longest == width)
        return NULL;
    return tn_arena_printf(arena, "its lines have %zu characters, but the new ones have %zu", longest, width).ptr;
}

tn_sink *tn_append_to_fixed(tn_sink *sink, const char *headings)
{
    return append_expect(sink, (tn_append_layout){append_check_fixed, .headings = headings});
}

static const char *append_check_json_lines(const tn_append_layout *layout, const tn_old_file *old, tn_arena *arena)
{
    (void)layout;
    tn_str rest = old->start;
    append_drop_any(&rest, " \t\r\n");
    tn_str line = append_trim_end(append_take_line(&rest));
    bool is_cut = !rest.len && !old->is_whole;
    if (!line.len || (*line.ptr == '{' && (is_cut || line.ptr[line.len - 1] == '}')))
        return NULL;
    return tn_arena_printf(arena, "it starts with %s, which is not a line of JSON Lines", tn_arena_quote(arena, line))
        .ptr;
}

tn_sink *tn_append_to_json_lines(tn_sink *sink)
{
    return append_expect(sink, (tn_append_layout){.check = append_check_json_lines});
}
