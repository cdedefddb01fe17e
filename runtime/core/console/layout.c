/* Lays out rows in the three styles of a console.
 *
 *     .--+----.      .-------------.      1|Ayr
 *     | towns |      |  #1. towns  |      2|
 *     |=-+---=|      +-----+-------+
 *     |id|town|      | key | value |
 *     |=-+---=|      +-----+-------+
 *     |1 |Ayr |      | id  | 1     |
 *     '--+----'      +-----+-------+
 *       table           vertical          basic */
#include <tenon/console/console.h>

#include "core/console/layout.h"

#include <tenon/base/unicode.h>
#include <tenon/value/params.h>

#define LAYOUT_NULL "null"
#define LAYOUT_KEY "key"
#define LAYOUT_VALUE "value"
#define LAYOUT_CELL(literal) ((tn_shown){TN_STR(literal), sizeof(literal) - 1})

TN_INLINE uint32_t layout_bytes_between(tn_bytes16 bytes, unsigned char first, unsigned char last)
{
    return tn_byte_mask((tn_bytes16)((tn_bytes16)(bytes - first) <= (unsigned char)(last - first)));
}

/* Printable ASCII needs no escapes, and is as wide as it is long. */
TN_INLINE bool layout_is_plain(tn_str text)
{
    for (size_t at = 0;; at += 16) {
        uint32_t odd = layout_bytes_between(*(const tn_bytes16 *)(text.ptr + at), ' ', '~') ^ 0xffff;
        if (text.len - at <= 16)
            return !(odd & ((1U << (text.len - at)) - 1));
        if (odd)
            return false;
    }
}

/* The letters of Latin, Greek and Cyrillic need no escapes either, and take one column for
 * their two bytes. Gives the width of text that has only those and plain ASCII, or else 0. */
static size_t layout_alphabetic_width(tn_str text)
{
    size_t width = text.len;
    uint32_t carried = 0;
    for (size_t at = 0; at < text.len; at += 16) {
        tn_bytes16 bytes = *(const tn_bytes16 *)(text.ptr + at);
        uint32_t inside = (1U << TN_MIN(text.len - at, (size_t)16)) - 1;
        uint32_t firsts = (layout_bytes_between(bytes, 0xc3, 0xcb) | layout_bytes_between(bytes, 0xce, 0xd1)) & inside;
        uint32_t seconds = layout_bytes_between(bytes, 0x80, 0xbf) & inside;
        if (((firsts << 1 | carried) & 0xffff) != seconds ||
            ~(firsts | seconds | layout_bytes_between(bytes, ' ', '~')) & inside)
            return 0;
        carried = firsts >> 15;
        for (; seconds; seconds &= seconds - 1)
            width--;
    }
    return carried ? 0 : width;
}

static tn_shown layout_escape(tn_str text, tn_arena *arena)
{
    size_t width = layout_alphabetic_width(text);
    if (width)
        return (tn_shown){text, width};
    tn_str shown = tn_arena_keep(arena, tn_put_escaped(tn_arena_reserve(arena, TN_ESCAPE_GROWTH * text.len), text));
    return (tn_shown){shown, tn_display_width(shown)};
}

TN_INLINE const char *layout_read_cell(const char *at, tn_shown *cell, tn_arena *scratch)
{
    tn_str text;
    const char *next = tn_unpack_text(at, &text);
    if (tn_packed_is_null(at))
        *cell = LAYOUT_CELL(LAYOUT_NULL);
    else
        *cell = TN_LIKELY(layout_is_plain(text)) ? (tn_shown){text, text.len} : layout_escape(text, scratch);
    return next;
}

TN_INLINE char *layout_repeat(char *at, char byte, size_t count)
{
    if (TN_LIKELY(count <= 32))
        memset(at, byte, 32);
    else
        memset(at, byte, count);
    return at + count;
}

/* Prints `before`, and the cell with spaces up to `width`. */
TN_INLINE void layout_put_cell(tn_buffer *out, tn_str before, tn_shown cell, size_t width)
{
    char *at = tn_buffer_reserve(out, before.len + cell.text.len + width);
    out->at = layout_repeat(tn_put(tn_put(at, before), cell.text), ' ', width - cell.width);
}

TN_INLINE void layout_put(tn_buffer *out, tn_str text)
{
    out->at = tn_put(tn_buffer_reserve(out, text.len), text);
}

static void layout_put_run(tn_buffer *out, char first, char byte, size_t count)
{
    char *at = tn_buffer_reserve(out, 1 + count);
    *at = first;
    out->at = layout_repeat(at + 1, byte, count);
}

static tn_shown layout_label(tn_layout *layout, const char *text)
{
    return layout_escape(tn_arena_copy(&layout->arena, text, strlen(text)), &layout->arena);
}

void tn_layout_start(tn_layout *layout, const tn_console_form *form)
{
    *layout = (tn_layout){.form = form, .key_width = strlen(LAYOUT_KEY)};
    const char *separator = tn_job_expand(form->separator ? form->separator : "|");
    layout->separator = (tn_str){separator, strlen(separator)};
    layout->title = layout_label(layout, tn_job_expand(form->title));
    layout->names = tn_arena_alloc(&layout->arena, form->column_count * sizeof *layout->names);
    layout->widths = tn_arena_alloc(&layout->arena, form->column_count * sizeof *layout->widths);
    for (unsigned i = 0; i < form->column_count; i++) {
        layout->names[i] = layout_label(layout, form->names[i]);
        layout->widths[i] = TN_MAX(layout->names[i].width, (size_t)1);
        layout->key_width = TN_MAX(layout->key_width, layout->widths[i]);
    }
}

void tn_layout_free(tn_layout *layout)
{
    tn_arena_free(&layout->arena);
}

void tn_layout_measure(tn_layout *layout, tn_str rows)
{
    tn_arena scratch = {0};
    size_t *widths = layout->widths;
    unsigned count = layout->form->column_count;
    for (const char *at = rows.ptr; at < rows.ptr + rows.len;) {
        for (unsigned i = 0; i < count; i++) {
            tn_shown cell;
            at = layout_read_cell(at, &cell, &scratch);
            size_t widest = __atomic_load_n(&widths[i], __ATOMIC_RELAXED);
            while (TN_UNLIKELY(cell.width > widest) &&
                   !__atomic_compare_exchange_n(&widths[i], &widest, cell.width, false, __ATOMIC_RELAXED,
                                                __ATOMIC_RELAXED))
                continue;
        }
    }
    tn_arena_free(&scratch);
}

uint64_t tn_layout_count_rows(const tn_layout *layout, tn_str rows)
{
    uint64_t cells = 0;
    tn_str text;
    for (const char *at = rows.ptr; at < rows.ptr + rows.len; cells++)
        at = tn_unpack_text(at, &text);
    return cells / layout->form->column_count;
}

/* A title that is wider than its frame sticks out. */
static void layout_put_title(tn_buffer *out, tn_shown title, size_t width)
{
    size_t spare = width - TN_MIN(title.width, width);
    layout_put_run(out, '|', ' ', spare / 2);
    layout_put_cell(out, TN_STR(""), title, title.width + spare - spare / 2);
    layout_put(out, TN_STR("|\n"));
}

/* Returns the width between the edges. */
static size_t layout_put_table_edge(const tn_layout *layout, tn_buffer *out, char edge)
{
    size_t start = tn_buffer_size(out);
    for (unsigned i = 0; i < layout->form->column_count; i++)
        layout_put_run(out, (char)(i ? '+' : edge), '-', layout->widths[i]);
    size_t width = tn_buffer_size(out) - start - 1;
    layout_put_run(out, edge, '\n', 1);
    return width;
}

static void layout_put_table_rule(const tn_layout *layout, tn_buffer *out)
{
    size_t start = tn_buffer_size(out), width = layout_put_table_edge(layout, out, '|');
    out->data[start + 1] = out->data[start + width] = '=';
}

void tn_layout_head(const tn_layout *layout, tn_buffer *out)
{
    const tn_console_form *form = layout->form;
    if (form->style == TN_CONSOLE_TABLE) {
        layout_put_title(out, layout->title, layout_put_table_edge(layout, out, '.'));
        layout_put_table_rule(layout, out);
        for (unsigned i = 0; i < form->column_count; i++)
            layout_put_cell(out, TN_STR("|"), layout->names[i], layout->widths[i]);
        layout_put(out, TN_STR("|\n"));
        layout_put_table_rule(layout, out);
    } else if (form->style == TN_CONSOLE_BASIC && form->header) {
        for (unsigned i = 0; i < form->column_count; i++)
            layout_put_cell(out, i ? layout->separator : TN_STR(""), layout->names[i], layout->names[i].width);
        layout_put(out, TN_STR("\n"));
    }
}

void tn_layout_tail(const tn_layout *layout, tn_buffer *out)
{
    if (layout->form->style == TN_CONSOLE_TABLE) {
        layout_put_table_edge(layout, out, '\'');
        layout_put(out, TN_STR("\n"));
    }
}

static const char *layout_table_row(const tn_layout *layout, const char *at, tn_buffer *out, tn_arena *scratch)
{
    for (unsigned i = 0, count = layout->form->column_count; i < count; i++) {
        tn_shown cell;
        at = layout_read_cell(at, &cell, scratch);
        layout_put_cell(out, TN_STR("|"), cell, layout->widths[i]);
    }
    layout_put(out, TN_STR("|\n"));
    return at;
}

static const char *layout_basic_row(const tn_layout *layout, const char *at, tn_buffer *out, tn_arena *scratch)
{
    for (unsigned i = 0, count = layout->form->column_count; i < count; i++) {
        tn_str text;
        at = tn_unpack_text(at, &text);
        if (i)
            layout_put(out, layout->separator);
        layout_put(out, TN_LIKELY(layout_is_plain(text)) ? text : layout_escape(text, scratch).text);
    }
    layout_put(out, TN_STR("\n"));
    return at;
}

static void layout_put_box_rule(const tn_layout *layout, tn_buffer *out, size_t value_width)
{
    layout_put_run(out, '+', '-', layout->key_width + 2);
    layout_put_run(out, '+', '-', value_width + 2);
    layout_put(out, TN_STR("+\n"));
}

static void layout_put_box_line(const tn_layout *layout, tn_buffer *out, tn_shown key, tn_shown value,
                                size_t value_width)
{
    layout_put_cell(out, TN_STR("| "), key, layout->key_width);
    layout_put_cell(out, TN_STR(" | "), value, value_width);
    layout_put(out, TN_STR(" |\n"));
}

static tn_shown layout_numbered_title(const tn_layout *layout, uint64_t number, tn_arena *scratch)
{
    char *at =
        tn_put(tn_arena_reserve(scratch, sizeof "#18446744073709551615. " + layout->title.text.len), TN_STR("#"));
    at = tn_put(tn_print_int(at, (int64_t)number), TN_STR(". "));
    tn_str text = tn_arena_keep(scratch, tn_put(at, layout->title.text));
    return (tn_shown){text, text.len - layout->title.text.len + layout->title.width};
}

static const char *layout_box(const tn_layout *layout, const char *at, uint64_t number, tn_buffer *out,
                              tn_arena *scratch)
{
    unsigned count = layout->form->column_count;
    tn_shown *cells = tn_arena_alloc(scratch, count * sizeof *cells);
    size_t value_width = strlen(LAYOUT_VALUE);
    for (unsigned i = 0; i < count; i++) {
        at = layout_read_cell(at, &cells[i], scratch);
        value_width = TN_MAX(value_width, cells[i].width);
    }
    size_t width = layout->key_width + value_width + strlen("  |  ");
    layout_put_run(out, '.', '-', width);
    layout_put(out, TN_STR(".\n"));
    layout_put_title(out, layout_numbered_title(layout, number, scratch), width);
    layout_put_box_rule(layout, out, value_width);
    layout_put_box_line(layout, out, LAYOUT_CELL(LAYOUT_KEY), LAYOUT_CELL(LAYOUT_VALUE), value_width);
    layout_put_box_rule(layout, out, value_width);
    for (unsigned i = 0; i < count; i++)
        layout_put_box_line(layout, out, layout->names[i], cells[i], value_width);
    layout_put_box_rule(layout, out, value_width);
    layout_put(out, TN_STR("\n"));
    return at;
}

const char *tn_layout_row(const tn_layout *layout, const char *at, uint64_t number, tn_buffer *out, tn_arena *scratch)
{
    if (layout->form->style == TN_CONSOLE_TABLE)
        return layout_table_row(layout, at, out, scratch);
    if (layout->form->style == TN_CONSOLE_BASIC)
        return layout_basic_row(layout, at, out, scratch);
    return layout_box(layout, at, number, out, scratch);
}
