/* The start of a fixed-width file. A header's names are cut to their widths, which makes it hard to recognise. */
#include <tenon/fixed/read.h>

#include "modules/fixed/line.h"

/* A name that is cut to fewer letters could as well be a code. */
enum { FIXED_FEWEST_TELLING_LETTERS = 4 };

tn_line tn_fixed_line(const tn_fixed_input *input, tn_str text, tn_buffer *cells)
{
    fixed_cursor cursor = fixed_cursor_of(text);
    tn_buffer_cut(cells, 0);
    for (uint32_t column = 0; column < input->source->column_count; column++)
        *(tn_str *)tn_buffer_push(cells, sizeof(tn_str)) =
            tn_without_spaces(fixed_cell(&cursor, input->places[column]));
    return tn_line_in(cells);
}

typedef struct fixed_headings {
    uint32_t count;    /* of the columns whose places hold their names */
    uint32_t expected; /* all the columns, less the optional ones whose places are blank */
    bool are_telling;
} fixed_headings;

static fixed_headings fixed_count_headings(const tn_fixed_input *input, tn_line line)
{
    fixed_headings found = {0};
    for (uint32_t column = 0; column < line.count; column++) {
        const tn_source_column *declared = &input->source->columns[column];
        const uint32_t width = input->places[column].width;
        found.expected += !declared->is_optional || line.cells[column].len > 0;
        const char *name;
        for (size_t rank = 0; (name = tn_column_nth_heading(declared, rank)); rank++) {
            fixed_cursor whole = {.line = {name, strlen(name)}};
            const tn_str cut = fixed_cell(&whole, (tn_fixed_place){0, width});
            if (!tn_header_same_name(cut, line.cells[column]))
                continue;
            found.count++;
            found.are_telling |= cut.len == whole.line.len || width >= FIXED_FEWEST_TELLING_LETTERS;
            break;
        }
    }
    return found;
}

/* Lines above a header are dropped, so it takes more to be one the further down it stands. */
static bool fixed_is_header(const tn_fixed_input *input, const tn_grid *grid, tn_line line, bool is_first)
{
    const fixed_headings found = fixed_count_headings(input, line);
    uint32_t values;
    if (tn_grid_types_fit(grid, line, &values) && values > 0 && found.count < found.expected)
        return false;
    if (input->source->header == TN_HEADER_BY_NAME)
        return 2 * (size_t)found.count > found.expected;
    return found.are_telling &&
           (is_first ? 2 * (size_t)found.count > found.expected : found.count == found.expected && found.count > 1);
}

/* "---- ------", as SQL clients print under a header. */
static bool fixed_is_rule(tn_str line)
{
    return strspn(line.ptr, "-=+| ") >= line.len &&
           (memmem(line.ptr, line.len, "--", 2) || memmem(line.ptr, line.len, "==", 2));
}

static bool fixed_skip_line(tn_line_reader *line_reader, tn_str *line)
{
    size_t end = 0;
    const bool is_line = tn_line_reader_line_at(line_reader, &end, line);
    tn_line_reader_advance(line_reader, end);
    return is_line;
}

/* How many lines below `from` a header has more than `count` names, and lacks only optional ones; or 0. A header with
 * only some may be a title, or that of earlier rows. */
static uint32_t fixed_find_fuller_header(const tn_fixed_input *input, tn_line_reader *line_reader, size_t from,
                                         uint32_t most, uint32_t count, tn_buffer *cells)
{
    uint32_t fullest = 0;
    tn_str text;
    for (uint32_t below = 1;
         below < most && count < input->source->column_count && tn_line_reader_line_at(line_reader, &from, &text);
         below++) {
        const fixed_headings found = fixed_count_headings(input, tn_fixed_line(input, text, cells));
        if (found.count == found.expected && found.count > count && found.are_telling &&
            !tn_is_comment(input->source->comment, text))
            fullest = below, count = found.count;
    }
    return fullest;
}

/* Returns how many lines stand above the header, or TN_HEADER_LINES if there is none. */
static uint32_t fixed_find_header(const tn_fixed_input *input, tn_line_reader *line_reader, const tn_grid *grid,
                                  tn_buffer *cells)
{
    size_t end = 0;
    tn_str text;
    bool is_first = true;
    for (uint32_t above = 0; above < TN_HEADER_LINES && tn_line_reader_line_at(line_reader, &end, &text); above++) {
        const bool is_foreign = input->source->header == TN_HEADER_IF_ANY ? fixed_is_foreign(input, text)
                                                                          : tn_is_comment(input->source->comment, text);
        if (!tn_without_blanks(text).len || is_foreign)
            continue;
        const tn_line line = tn_fixed_line(input, text, cells);
        const uint32_t count = fixed_count_headings(input, line).count;
        if (input->source->header == TN_HEADER_SKIP)
            return above;
        if (fixed_is_header(input, grid, line, is_first))
            return above + fixed_find_fuller_header(input, line_reader, end, TN_HEADER_LINES - above, count, cells);
        if (is_first && !input->source->has_typed_column && !input->source->quiet && count == line.count)
            tn_warn("%s: the first line spells the starts of the columns' names, and is read as data; header = true "
                    "or false settles it",
                    line_reader->name);
        is_first = false;
    }
    return TN_HEADER_LINES;
}

/* Cutting a sentence into cells would make it look like a row. Rows have padding, or else fill their line. */
static bool fixed_is_sentence(const tn_fixed_input *input, tn_str text)
{
    const tn_str words = tn_without_spaces(text);
    return !input->source->has_typed_column && words.len != input->width && !memmem(words.ptr, words.len, "  ", 2);
}

static void fixed_pass_titles(const tn_fixed_input *input, tn_line_reader *line_reader, const tn_grid *grid,
                              uint32_t count, tn_buffer *cells)
{
    tn_titles titles = {0};
    for (tn_str text; count > 0 && fixed_skip_line(line_reader, &text); count--) {
        const tn_line line = tn_fixed_line(input, text, cells);
        const fixed_headings found = fixed_count_headings(input, line);
        const bool is_lesser_header = found.count > 0 && found.count == found.expected && found.count < line.count;
        if (fixed_is_foreign(input, text) || fixed_is_rule(text) || !tn_without_blanks(text).len ||
            (!is_lesser_header && !titles.lesser_header_cells && fixed_is_sentence(input, text)))
            continue;
        tn_titles_note(&titles, grid, line, line_reader->line - 1);
        titles.lesser_header_cells = is_lesser_header ? line.count : 0; /* its names may be cut */
        titles.header_cells *= titles.shares_names; /* every line has as many cells here, so that proves nothing */
    }
    const char *problem = tn_titles_problem(&titles, line_reader->line);
    if (problem)
        tn_fail(TN_EXIT_DATA, "%s, line %llu: %s", line_reader->name, (unsigned long long)titles.line, problem);
}

uint64_t tn_fixed_pass_head(const tn_fixed_input *input, tn_line_reader *line_reader, const tn_grid *grid,
                            tn_buffer *header)
{
    const tn_source_options *options = input->source;
    tn_str text;
    for (uint64_t count = 0; count < options->skip && fixed_skip_line(line_reader, &text); count++)
        continue;
    while (options->comment && tn_line_reader_line_at(line_reader, &(size_t){0}, &text) &&
           (tn_is_comment(options->comment, text) || !tn_without_blanks(text).len))
        fixed_skip_line(line_reader, &text);
    tn_buffer cells = {0};
    const uint32_t above =
        options->header == TN_HEADER_NONE ? TN_HEADER_LINES : fixed_find_header(input, line_reader, grid, &cells);
    const bool has_header = above < TN_HEADER_LINES;
    if (has_header) {
        fixed_pass_titles(input, line_reader, grid, above, &cells);
        fixed_skip_line(line_reader, &text);
        if (options->header != TN_HEADER_SKIP)
            tn_buffer_append(header, text.ptr, text.len);
        if (tn_line_reader_line_at(line_reader, &(size_t){0}, &text) && fixed_is_rule(text))
            fixed_skip_line(line_reader, &text);
    } else if (options->header == TN_HEADER_BY_NAME) {
        tn_fail(TN_EXIT_DATA,
                "%s: none of the first %d lines has the columns' names in their places; check the widths, or set "
                "header = \"skip\" or false",
                line_reader->name, TN_HEADER_LINES);
    }
    tn_buffer_free(&cells);
    return line_reader->line - 1 - (has_header && line_reader->line > 1);
}
