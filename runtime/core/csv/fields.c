/* Takes quotes, escapes and spaces off the fields of the rows that rows.c has found. */
#include <tenon/csv/read.h>

#include "core/csv/reader.h"
#include <stdarg.h>
#include <tenon/base/utf8.h>

const tn_fault *tn_csv_new_fault(csv_part *part, const char *column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tn_fault *fault = tn_arena_alloc(&part->arena, sizeof *fault);
    *fault = (tn_fault){column, tn_arena_vprintf(&part->arena, format, arguments).ptr};
    va_end(arguments);
    return fault;
}

void tn_csv_set_fault(csv_part *part, uint32_t row, const tn_fault *fault)
{
    if (!part->rows.faults) {
        size_t size = part->index.line_ends * sizeof(const tn_fault *);
        tn_buffer_cut(&part->faults, 0);
        part->rows.faults = memset(tn_buffer_push(&part->faults, size), 0, size);
    }
    ((const tn_fault **)(void *)part->faults.data)[row] = fault;
}

TN_INLINE uint32_t csv_space_bits(const char *at)
{
    return tn_byte_mask((tn_bytes16)(*(const tn_bytes16 *)at == ' '));
}

/* Moves a field's bounds inward, past its spaces and then its quotes. */
TN_INLINE void csv_strip(const char *text, uint32_t *before, uint32_t *after, bool spaces, bool quotes, char quote)
{
    uint32_t start = *before + 1, end = *after;
    if (spaces && text[start] == ' ') {
        for (uint32_t run = 16; run == 16 && start < end; start += run)
            run = (uint32_t)__builtin_ctz(~csv_space_bits(text + start));
        start = TN_MIN(start, end);
    }
    if (spaces && text[end - 1] == ' ')
        for (uint32_t run = 16; run == 16 && start < end; end -= run)
            run = (uint32_t)__builtin_clz(~(csv_space_bits(text + end - 16) << 16));
    uint32_t quoted = quotes && text[start] == quote;
    *before = start - 1 + quoted;
    *after = end - quoted;
}

tn_str tn_csv_cell(const csv_part *part, const csv_dialect *dialect, uint32_t first, uint32_t field, bool unquote)
{
    const uint32_t *bounds = csv_items(&part->index.bounds) + first + field;
    uint32_t before = bounds[0] + (field ? dialect->separator_size - 1 : 0), after = bounds[1];
    csv_strip(part->text.data, &before, &after, dialect->trim, unquote && dialect->quote, dialect->quote);
    return (tn_str){part->text.data + before + 1, after - before - 1};
}

TN_INLINE void csv_refine_rows(csv_part *part, const csv_layout *layout, const bool spaces, const bool quotes)
{
    const char *text = part->text.data, quote = layout->dialect.quote;
    const uint32_t *bounds = csv_items(&part->index.bounds), *firsts = csv_items(&part->firsts);
    const uint32_t *widths = csv_items(&part->widths), *field_of = layout->grid.field_of;
    const uint32_t columns = layout->columns, count = part->rows.count, rest = layout->dialect.separator_size - 1;
    uint32_t *pairs = csv_items(&part->pairs), most = 0;
    for (uint32_t column = 0; column < columns; column++)
        most = TN_MAX(most, field_of[column]);

    for (uint32_t row = 0; row < count; row++, pairs += 2 * (size_t)columns) {
        const uint32_t *own = bounds + firsts[row], width = widths[row];
        if (TN_LIKELY(width > most && rest == 0)) {
            for (size_t column = 0; column < columns; column++) {
                uint32_t from = own[field_of[column]], to = own[(size_t)field_of[column] + 1];
                csv_strip(text, &from, &to, spaces, quotes, quote);
                pairs[2 * column] = from, pairs[2 * column + 1] = to;
            }
            continue;
        }
        for (size_t column = 0; column < columns; column++) {
            uint32_t field = field_of[column], from = 0, to = 1;
            if (field < width) {
                from = own[field] + (field ? rest : 0), to = own[field + 1];
                csv_strip(text, &from, &to, spaces, quotes, quote);
            }
            pairs[2 * column] = from, pairs[2 * column + 1] = to;
        }
    }
}

/* A row has a slot for each of its fields, or else for each column. */
static uint32_t *csv_lay_out_pairs(csv_part *part, const csv_layout *layout, bool by_field)
{
    const uint32_t *field_of = layout->grid.field_of, slots = by_field ? part->stride : layout->columns;
    uint32_t *pair_of = csv_resize(&part->pair_of, layout->columns);
    for (uint32_t column = 0; column < layout->columns; column++)
        pair_of[column] = field_of[column] == TN_NO_FIELD ? TN_NO_FIELD : 2 * (by_field ? field_of[column] : column);
    size_t count = 2 * (size_t)slots * part->rows.count;
    uint32_t *pairs = csv_resize(&part->pairs, count + 1);
    pairs[count] = 0; /* tn_rows has an `after` for every `before` */
    part->rows.before = pairs;
    part->rows.field_of = pair_of;
    part->rows.stride = 2 * slots;
    return pairs;
}

void tn_csv_refine(csv_part *part, const csv_layout *layout)
{
    csv_lay_out_pairs(part, layout, false);
    if (part->index.has_edge_spaces)
        csv_refine_rows(part, layout, true, part->index.has_quotes);
    else if (part->index.has_quotes)
        csv_refine_rows(part, layout, false, true);
    else
        csv_refine_rows(part, layout, false, false);
}

void tn_csv_unquote_all(csv_part *part, const csv_layout *layout)
{
    const uint8_t *text = (const uint8_t *)part->text.data + 1;
    const uint32_t *bounds = csv_items(&part->index.bounds);
    uint32_t *pairs = csv_lay_out_pairs(part, layout, true);
    const uint8_t quote = (uint8_t)layout->dialect.quote;
    const uint64_t inward = 1 - (UINT64_C(1) << 32);
#pragma GCC unroll 4
    for (size_t i = 0, count = part->last_bound; i < count; i++) {
        uint64_t pair = tn_load64(bounds + i) + (inward & -(uint64_t)(text[bounds[i]] == quote));
        memcpy(pairs + 2 * i, &pair, sizeof pair);
    }
}

static const char *csv_column_name(const csv_layout *layout, uint32_t field)
{
    uint32_t column = field < layout->fields ? layout->column_of[field] : layout->columns;
    return column < layout->columns && layout->grid.options ? layout->grid.options->columns[column].name : NULL;
}

/* Copies a field to the end of the text, after its quote and without the bytes that its marks drop. The room is
 * reserved. */
static void csv_unescape(csv_part *part, uint32_t *before, uint32_t *after, const uint32_t *mark, const uint32_t *stop)
{
    char *text = part->text.data, *at = part->text.at;
    uint32_t from = *before + 1;
    *at++ = text[*before];
    *before = (uint32_t)(at - text) - 1;
    for (;; mark++) {
        if (mark < stop && (*mark & ((1 << CSV_MARK_BITS) - 1)) != CSV_MARK_DROP)
            continue;
        uint32_t to = mark < stop ? *mark >> CSV_MARK_BITS : *after;
        at = tn_put(at, (tn_str){text + from, to - from});
        from = to + 1;
        if (mark == stop)
            break;
    }
    *after = (uint32_t)(at - text);
    part->text.at = at;
}

/* Takes the marks of one field, and returns how many line breaks it holds. */
static uint32_t csv_apply_field_marks(csv_part *part, const csv_layout *layout, uint32_t row, uint32_t field,
                                      const uint32_t *mark, const uint32_t *stop)
{
    uint32_t of_kind[1 << CSV_MARK_BITS] = {0};
    for (const uint32_t *each = mark; each < stop; each++)
        of_kind[*each & ((1 << CSV_MARK_BITS) - 1)]++;

    if (of_kind[CSV_MARK_JUNK]) {
        tn_str cell = tn_csv_cell(part, &layout->dialect, csv_items(&part->firsts)[row], field, false);
        const char *mend = of_kind[CSV_MARK_LINE] ? "it spans lines, so its own closing quote may be missing"
                                                  : "double a quote within quotes, or set escape, or quote = false";
        tn_csv_set_fault(part, row,
                         tn_csv_new_fault(part, csv_column_name(layout, field),
                                          "field %u, %s, has text after its closing quote; %s", field + 1,
                                          tn_arena_quote(&part->arena, cell), mend));
    } else if (of_kind[CSV_MARK_DROP]) {
        uint32_t *pairs = csv_items(&part->pairs) + (size_t)row * part->rows.stride;
        const uint32_t *pair_of = part->rows.field_of;
        uint32_t first = field < layout->fields ? layout->column_of[field] : layout->columns;
        if (first < layout->columns)
            csv_unescape(part, pairs + pair_of[first], pairs + pair_of[first] + 1, mark, stop);
        for (uint32_t column = first + 1; layout->shares_fields && column < layout->columns; column++)
            if (layout->grid.field_of[column] == field)
                memmove(pairs + pair_of[column], pairs + pair_of[first], 2 * sizeof *pairs);
    }
    return of_kind[CSV_MARK_LINE];
}

void tn_csv_apply_marks(csv_part *part, const csv_layout *layout)
{
    /* The gap keeps a wide copy clear of the bytes that it reads. */
    tn_buffer_reserve(&part->text, TN_PADDING + part->end - part->start);
    part->text.at += TN_PADDING;

    const uint32_t *bounds = csv_items(&part->index.bounds), *firsts = csv_items(&part->firsts);
    const uint32_t *mark = csv_items(&part->index.marks), *stop = mark + csv_count(&part->index.marks);
    uint32_t *lines = csv_items(&part->lines), breaks = 0;
    for (uint32_t row = 0; row < part->rows.count; row++) {
        const uint32_t *own = bounds + firsts[row], width = csv_items(&part->widths)[row];
        lines[row] += breaks;
        for (uint32_t field = 0; mark < stop && *mark >> CSV_MARK_BITS < own[width]; field++) {
            const uint32_t *next = mark;
            while (next < stop && *next >> CSV_MARK_BITS < own[field + 1])
                next++;
            if (next > mark)
                breaks += csv_apply_field_marks(part, layout, row, field, mark, next);
            mark = next;
        }
    }
    part->line_count += breaks;
}

void tn_csv_fault_invalid_utf8(csv_part *part, const csv_layout *layout)
{
    const char *text = part->text.data;
    const uint32_t *bounds = csv_items(&part->index.bounds);
    for (uint32_t row = 0; row < part->rows.count; row++) {
        const uint32_t first = csv_items(&part->firsts)[row], *own = bounds + first;
        const char *end = text + own[csv_items(&part->widths)[row]],
                   *at = tn_utf8_first_invalid(text + own[0] + 1, end);
        if (at >= end)
            continue;
        uint32_t field = 0;
        while (text + own[field + 1] <= at)
            field++;
        tn_csv_set_fault(
            part, row,
            tn_csv_new_fault(
                part, csv_column_name(layout, field),
                "field %u, %s, is not valid UTF-8; set encoding to the file's own, such as \"windows-1252\"", field + 1,
                tn_arena_quote(&part->arena, tn_csv_cell(part, &layout->dialect, first, field, true))));
    }
}
