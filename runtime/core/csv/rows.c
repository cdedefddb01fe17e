/* Turns the index of a part into tn_rows. Each step runs only where the scan has shown a need for it:
 *
 *     stride   rows that all have the right width are used where they lie
 *     walk     otherwise, finds each row, drops the blank ones and marks the bad
 *     refine   takes quotes and spaces off the declared columns
 *     marks    unescapes, counts quoted line breaks, and finds text after quotes */
#include <tenon/csv/read.h>

#include "core/csv/reader.h"
#include <tenon/base/utf8.h>

void tn_csv_part_reset(csv_part *part)
{
    tn_buffer_cut(&part->text, 0);
    memset(tn_buffer_push(&part->text, CSV_MARGIN), '\n', CSV_MARGIN);
}

void tn_csv_part_free(csv_part *part)
{
    tn_buffer *buffers[] = {&part->text,   &part->index.bounds, &part->index.marks, &part->blanks,  &part->firsts,
                            &part->widths, &part->lines,        &part->pairs,       &part->pair_of, &part->faults};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    tn_arena_free(&part->arena);
}

bool tn_csv_is_blank(const csv_dialect *dialect, const char *start)
{
    if (csv_is_comment(dialect, start))
        return true;
    if (dialect->blanks != TN_CSV_BARE_ROWS)
        return dialect->blanks == TN_CSV_EMPTY_LINES ? csv_is_line_end(*start) : start[-1] == '\r' && *start == '\n';
    for (const char *at = start;;) {
        if (*at == dialect->separator[0] &&
            (dialect->separator_size == 1 || memcmp(at, dialect->separator, dialect->separator_size) == 0))
            at += dialect->separator_size;
        else if (*at == ' ' && dialect->trim)
            at++;
        else
            return csv_is_line_end(*at);
    }
}

uint64_t tn_csv_count_lines(const char *start, const char *end)
{
    uint64_t count = 0;
    for (const char *at = start; at < end; at++)
        count += *at == '\r' || (*at == '\n' && (at == start || at[-1] != '\r'));
    return count;
}

uint32_t tn_csv_part_line_end(const csv_part *part, uint32_t bound)
{
    const uint32_t *bounds = csv_items(&part->index.bounds);
    while (bound <= part->last_bound && !csv_is_line_end(part->text.data[bounds[bound]]))
        bound++;
    return bound;
}

static uint32_t csv_line_end_before(const csv_part *part, uint32_t bound)
{
    const uint32_t *bounds = csv_items(&part->index.bounds);
    do
        bound--;
    while (bound > 0 && !csv_is_line_end(part->text.data[bounds[bound]]));
    return bound;
}

bool tn_csv_part_scan(csv_part *part, const csv_dialect *dialect, uint32_t start, uint32_t end, uint64_t hold)
{
    tn_csv_scan(dialect, part->text.data, start, end, &part->index);
    const uint32_t *bounds = csv_items(&part->index.bounds);
    uint32_t last = csv_line_end_before(part, csv_count(&part->index.bounds));
    while (hold > 0 && last > 0) {
        last = csv_line_end_before(part, last);
        part->index.line_ends--;
        hold -= !tn_csv_is_blank(dialect, part->text.data + bounds[last] + 1);
    }
    part->last_bound = last;
    part->start = start;
    part->end = bounds[last] + 1;
    return hold == 0;
}

bool tn_csv_part_hold_total(csv_part *part, const csv_dialect *dialect)
{
    const uint32_t *bounds = csv_items(&part->index.bounds);
    for (uint32_t end = part->last_bound, line_ends = 1; end > 0; line_ends++) {
        const uint32_t first = csv_line_end_before(part, end);
        const char *start = part->text.data + bounds[first] + 1;
        if (tn_csv_is_blank(dialect, start)) {
            end = first;
            continue;
        }
        if (!tn_may_be_total((tn_str){start, bounds[end] - bounds[first] - 1}))
            return false;
        part->index.line_ends -= line_ends;
        part->last_bound = first;
        part->end = bounds[first] + 1;
        return true;
    }
    return false;
}

/* Rows of only empty fields are rare, so most rows are let through by their length or their first byte. */
TN_INLINE bool csv_row_is_blank(const csv_dialect *dialect, const char *start, bool padded, bool bare_length)
{
    return TN_UNLIKELY(bare_length || (padded && (*start == ' ' || *start == dialect->separator[0]))) &&
           tn_csv_is_blank(dialect, start);
}

/* Returns the number of bounds in each row if every row has the right number of fields and ends like the first, else 0.
 */
__attribute__((noinline)) static uint32_t csv_find_stride(csv_part *part, const csv_layout *layout)
{
    const char *text = part->text.data;
    const uint32_t *bounds = csv_items(&part->index.bounds), fields = layout->usual_fields;
    if (part->last_bound < fields || !csv_is_line_end(text[bounds[fields]]))
        return 0;
    const uint32_t ending_size = memcmp(text + bounds[fields], "\r\n", 2) == 0 ? 2 : 1;
    const uint32_t stride = fields + ending_size - 1, count = part->last_bound / stride;
    if (count * stride != part->last_bound || count * ending_size != part->index.line_ends)
        return 0;

    /* With the right number of line ends in all, finding one at each stride leaves none elsewhere. */
    const uint64_t ending_mask = tn_low_bytes(UINT64_MAX, ending_size);
    const uint64_t ending = tn_load64(text + bounds[fields]) & ending_mask;
    const uint32_t bare_length = (fields - 1) * layout->dialect.separator_size;
    const uint32_t extras = fields > layout->fields ? fields - layout->fields : 0;
    const bool padded = part->index.has_edge_spaces;
    const bool is_usual = !padded && !extras;
    for (const uint32_t *row = bounds, *stop = bounds + part->last_bound; row < stop; row += stride) {
        const char *start = text + row[0] + 1, *end = text + row[fields];
        if (TN_UNLIKELY((tn_load64(end) & ending_mask) != ending))
            return 0;
        if (TN_LIKELY(is_usual && row[fields] - row[0] != bare_length + 1))
            continue;
        if (csv_row_is_blank(&layout->dialect, start, padded, end - start == bare_length) ||
            (extras && row[fields] - row[fields - extras] != extras))
            return 0;
    }
    part->rows.count = part->line_count = count;
    return stride;
}

static uint32_t csv_first_bound(const csv_part *part, uint32_t row)
{
    return part->firsts.at != part->firsts.data ? csv_items(&part->firsts)[row] : row * part->stride;
}

uint32_t tn_csv_width(const tn_rows *rows, uint32_t row)
{
    const csv_part *part = rows->reader;
    uint32_t first = csv_first_bound(part, part->dropped + row);
    return tn_csv_part_line_end(part, first + 1) - first;
}

tn_line tn_csv_part_line(const csv_part *part, const csv_dialect *dialect, uint32_t first, tn_buffer *cells)
{
    const uint32_t count = tn_csv_part_line_end(part, first + 1) - first;
    tn_buffer_cut(cells, 0);
    for (uint32_t field = 0; field < count; field++) {
        const tn_str cell = tn_csv_cell(part, dialect, first, field, true), bare = tn_without_spaces(cell);
        *(tn_str *)tn_buffer_push(cells, sizeof(tn_str)) = bare.len > 0 ? bare : cell; /* kept spaces are no gap */
    }
    return tn_line_in(cells);
}

tn_line tn_csv_line(const tn_rows *rows, uint32_t row, tn_buffer *cells)
{
    const csv_part *part = rows->reader;
    return tn_csv_part_line(part, &part->layout->dialect, csv_first_bound(part, part->dropped + row), cells);
}

static tn_str csv_spelling(const tn_rows *rows, uint32_t row, tn_arena *arena)
{
    (void)arena;
    const csv_part *part = rows->reader;
    const uint32_t *bounds = csv_items(&part->index.bounds), first = csv_first_bound(part, part->dropped + row);
    uint32_t start = bounds[first] + 1;
    return (tn_str){rows->text + start, bounds[first + tn_csv_width(rows, row)] - start};
}

static const tn_fault *csv_width_fault(csv_part *part, const csv_layout *layout, tn_str row, uint32_t width)
{
    for (const char *other = ",;\t|"; *other && width == 1; other++)
        if (*other != layout->dialect.separator[0] && memchr(row.ptr, *other, row.len))
            return tn_csv_new_fault(part, NULL,
                                    "the row has 1 field, not %u; if its fields are split by %s, set separator",
                                    layout->fields, tn_arena_quote(&part->arena, (tn_str){other, 1}));

    /* Wording a fault costs as much as reading a hundred rows, so rows of the same width share one. */
    bool is_long = width > layout->fields;
    if (part->width_faults[is_long].width != width) {
        const char *mend = !is_long ? "ragged = true pads short rows, and skip and footer pass over titles and totals"
                           : layout->fields == 1
                               ? "quote the value, or set separator to a character that the file does not use"
                               : "a value that holds the separator needs quotes; ragged = true cuts long rows";
        part->width_faults[is_long].width = width;
        part->width_faults[is_long].fault = tn_csv_new_fault(part, NULL, "the row has %u field%s, not %u; %s", width,
                                                             width == 1 ? "" : "s", layout->fields, mend);
    }
    return part->width_faults[is_long].fault;
}

static bool csv_width_is_valid(const csv_part *part, const csv_layout *layout, uint32_t first, uint32_t width)
{
    if (layout->ragged)
        return true;
    for (uint32_t field = layout->fields; field < width && width == layout->usual_fields; field++)
        if (tn_csv_cell(part, &layout->dialect, first, field, true).len > 0)
            return false;
    return width == layout->usual_fields;
}

static void csv_walk(csv_part *part, const csv_layout *layout)
{
    const char *text = part->text.data;
    const uint32_t *bounds = csv_items(&part->index.bounds), last = part->last_bound;
    uint32_t *firsts = csv_resize(&part->firsts, part->index.line_ends);
    uint32_t *widths = csv_resize(&part->widths, part->index.line_ends);
    uint32_t *lines = csv_resize(&part->lines, part->index.line_ends);
    const bool padded = part->index.has_edge_spaces;
    const uint32_t plain_width = part->index.has_comments ? 0 : layout->fields; /* of rows that need no second look */
    uint32_t row = 0, line = 0;

    for (uint32_t first = 0, next; first < last; first = next, line++) {
        for (next = first + 1; !csv_is_line_end(text[bounds[next]]);)
            next++;
        const char *start = text + bounds[first] + 1, *end = text + bounds[next];
        uint32_t width = next - first;
        next += end[0] == '\r' && end[1] == '\n' && next < last;
        if (csv_row_is_blank(&layout->dialect, start, padded,
                             end - start == (width - 1) * layout->dialect.separator_size)) {
            csv_push(&part->blanks, (uint32_t)(start - text));
            continue;
        }
        if (TN_UNLIKELY(width != plain_width)) {
            if (width == 1 && csv_is_comment(&layout->dialect, start)) {
                csv_push(&part->blanks, (uint32_t)(start - text));
                continue;
            }
            if (width != layout->fields && !csv_width_is_valid(part, layout, first, width))
                tn_csv_set_fault(part, row,
                                 csv_width_fault(part, layout, (tn_str){start, (size_t)(end - start)}, width));
        }
        firsts[row] = first;
        widths[row] = width;
        lines[row++] = line;
    }
    part->rows.count = row;
    part->rows.lines = lines;
    part->line_count = line;
}

/* Gives rows found by their stride the lists that a walk would have made. */
static void csv_list_rows(csv_part *part, uint32_t stride, uint32_t width)
{
    uint32_t count = part->rows.count, *lines = csv_resize(&part->lines, count);
    uint32_t *firsts = csv_resize(&part->firsts, count), *widths = csv_resize(&part->widths, count);
    for (uint32_t row = 0; row < count; row++)
        firsts[row] = row * stride, widths[row] = width, lines[row] = row;
    part->rows.lines = lines;
}

void tn_csv_part_parse(csv_part *part, const csv_layout *layout)
{
    const csv_index *index = &part->index;
    tn_rows *rows = &part->rows;
    *rows = (tn_rows){.text = part->text.data, .spelling = csv_spelling, .reader = part};
    part->layout = layout;
    part->line_count = part->dropped = 0;
    tn_buffer_cut(&part->blanks, 0);
    tn_buffer_cut(&part->firsts, 0);
    memset(part->width_faults, 0, sizeof part->width_faults);
    tn_arena_reset(&part->arena);
    if (part->last_bound == 0)
        return;

    bool valid = !index->has_high_bytes || tn_utf8_valid((tn_str){rows->text + part->start, part->end - part->start});
    uint32_t stride = part->stride = index->has_comments ? 0 : csv_find_stride(part, layout);
    bool has_marks = csv_count(&index->marks) > 0 && *csv_items(&index->marks) >> CSV_MARK_BITS < part->end;
    bool is_tidy = stride && !index->has_edge_spaces && layout->dialect.separator_size == 1 &&
                   !(index->has_quotes && 3 * layout->columns < stride);
    if (!stride)
        csv_walk(part, layout);
    else if (!is_tidy || !valid || has_marks)
        csv_list_rows(part, stride, layout->usual_fields);

    if (!is_tidy) {
        tn_csv_refine(part, layout);
    } else if (index->has_quotes) {
        tn_csv_unquote_all(part, layout);
    } else {
        rows->before = csv_items(&index->bounds);
        rows->field_of = layout->grid.field_of;
        rows->stride = stride;
    }
    rows->after = rows->before + 1;
    if (index->has_quotes && layout->quotes_mark_text)
        rows->quote = layout->dialect.quote;
    if (!valid)
        tn_csv_fault_invalid_utf8(part, layout);
    if (has_marks)
        tn_csv_apply_marks(part, layout);
    rows->text = part->text.data;
}

void tn_csv_part_narrow(csv_part *part, uint32_t from, uint32_t to)
{
    tn_rows *rows = &part->rows;
    uint32_t *blanks = csv_items(&part->blanks), kept = 0, dropped = 0, count = 0;
    for (uint32_t i = 0; i < csv_count(&part->blanks); i++)
        if (blanks[i] >= from && blanks[i] < to)
            blanks[kept++] = blanks[i];
    tn_buffer_cut(&part->blanks, kept * sizeof *blanks);

    for (uint32_t row = 0; row < rows->count && from < part->end; row++) {
        uint32_t start = csv_items(&part->index.bounds)[csv_first_bound(part, row)] + 1;
        dropped += start < from;
        count += start >= from && start < to;
    }
    rows->count = count;
    part->dropped = dropped;
    if (count == 0)
        return;
    rows->before += (size_t)dropped * rows->stride;
    rows->after += (size_t)dropped * rows->stride;
    if (rows->faults)
        rows->faults += dropped;
    if (rows->lines)
        rows->lines += dropped;
    else
        rows->origin += dropped;
}
