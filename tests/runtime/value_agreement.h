/* What must hold for any text: shared by the seeded tests and the fuzzers. */
#ifndef TESTS_VALUE_AGREEMENT_H
#define TESTS_VALUE_AGREEMENT_H

#include <tenon/source/column.h>
#include <tenon/value/read.h>

typedef struct parsed_row {
    tn_value value;
    tn_str text;
    bool is_null, is_taken;
} parsed_row;

/* Gives the column parser eight rows, of which one holds `text` and the others something else. `use` has 1 for the
 * value and 2 for the default text. `shape` is for a date. */
static inline parsed_row parse_in_column(tn_type type, char mark, const tn_date_shape *shape, tn_str text, int use,
                                         tn_arena *arena)
{
    enum { COUNT = 8, OTHER_BYTES = 48 };
    const size_t own = (text.len + (unsigned char)*text.ptr) % COUNT, size = text.len + OTHER_BYTES + TN_PADDING;
    char *start = memset(tn_arena_alloc(arena, size), '5', size);
    uint32_t bounds[COUNT + 1] = {0};
    for (size_t row = 0; row < COUNT; row++)
        bounds[row + 1] = bounds[row] + 1 + (uint32_t)(row == own ? text.len : row);
    memcpy(start + bounds[own] + 1, text.ptr, text.len);

    parsed_row rows[COUNT] = {0};
    const tn_column column = {start, bounds, bounds + 1, NULL, 1};
    const tn_column_target target = {use & 1 ? &rows->value : NULL, use & 2 ? &rows->text : NULL, &rows->is_null,
                                     sizeof *rows, false};
    uint8_t rest[COUNT];
    const size_t rest_count = type.kind == TN_DATE ? tn_parse_date_column(&column, COUNT, &target, shape, rest)
                                                   : tn_parse_number_column(&column, COUNT, &target, type, mark, rest);
    rows[own].is_taken = !memchr(rest, (int)own, rest_count);
    return rows[own];
}

static inline bool suits_column_parser(const tn_value_rule *rule, bool wants_value)
{
    tn_kind kind = rule->type.kind;
    return !rule->formats && (kind == TN_INT || kind == TN_DOUBLE || kind == TN_DATE ||
                              (kind == TN_DECIMAL && !(wants_value && rule->type.precision > TN_NARROW_PRECISION)));
}

/* Gives the property that `text` breaks, or NULL. */
static inline const char *value_disagreement(const tn_value_rule *rule, const tn_number_style *style, tn_str text,
                                             tn_arena *arena)
{
    size_t size = tn_type_size(rule->type);
    tn_value expected, value;
    tn_str expected_text, rendered;
    bool sound = tn_value_parse(rule, style, text, &expected, &expected_text, arena);
    for (int use = 0; use < 4; use++) {
        bool wants_value = use & 1, wants_text = use & 2;
        if (tn_read_value(rule, style, text, wants_value ? &value : NULL, wants_text ? &rendered : NULL, arena) !=
            sound)
            return "the inline path and the general parser take the same text";
        if (sound && wants_value && memcmp(&value, &expected, size) != 0)
            return "the inline path gives the general parser's value";
        if (sound && wants_text && !tn_str_equal(rendered, expected_text))
            return "the inline path gives the default text";
        if (!suits_column_parser(rule, wants_value))
            continue;
        parsed_row row = parse_in_column(rule->type, style->mark, NULL, text, use, arena);
        if (row.is_taken && (!sound || row.is_null || (wants_value && memcmp(&row.value, &expected, size) != 0) ||
                             (wants_text && !tn_str_equal(row.text, expected_text))))
            return "the column parser gives what the general parser does";
    }
    if (!sound)
        return strstr(tn_value_why(rule, style, text, arena), tn_arena_quote(arena, text)) ? NULL
                                                                                           : "a reason names the value";
    tn_value_rule plain = {.type = rule->type};
    if (expected_text.len > TN_VALUE_TEXT_MAX ||
        !tn_value_parse(&plain, &tn_plain_numbers, expected_text, &value, NULL, arena) ||
        memcmp(&value, &expected, size) != 0)
        return "the default text reads back the same";
    return NULL;
}

#endif
