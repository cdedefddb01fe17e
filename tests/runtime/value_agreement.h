/* What must hold for any text: shared by the seeded tests and the fuzzers. */
#ifndef TESTS_VALUE_AGREEMENT_H
#define TESTS_VALUE_AGREEMENT_H

#include <tenon/value_read.h>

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
