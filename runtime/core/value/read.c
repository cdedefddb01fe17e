/* The paths of tenon/value/read.h that are not inline. */
#include <tenon/value/read.h>

bool tn_read_long_int(const tn_number_style *style, tn_str text, tn_value *value, tn_str *rendered, tn_arena *arena)
{
    static const tn_value_rule rule = {.type = {.kind = TN_INT}};
    bool negative = text.ptr[0] == '-';
    const char *digits = text.ptr + negative;
    size_t count = text.len - negative;
    uint32_t is_digit = tn_digit_bits(digits, '0') | (tn_digit_bits(digits + 16, '0') & 7) << 16;
    if (TN_UNLIKELY(count - 1 >= (size_t)__builtin_ctz(~is_digit)))
        return tn_value_parse(&rule, style, text, value, rendered, arena);
    uint64_t magnitude = tn_many_digits_value(digits, count);
    value->integer = tn_with_sign(magnitude, negative);
    size_t zeros = (size_t)__builtin_ctz(tn_digit_bits(digits, '1') | 1U << TN_MIN(count - 1, (size_t)15));
    if (rendered && (digits[0] != '0' || (!negative && count <= 16)))
        *rendered = (tn_str){text.ptr + zeros, text.len - zeros};
    else if (rendered)
        *rendered = tn_arena_keep(arena, tn_print_int(tn_arena_reserve(arena, TN_VALUE_TEXT_MAX), value->integer));
    return magnitude <= (uint64_t)INT64_MAX + negative;
}

bool tn_read_value(const tn_value_rule *rule, const tn_number_style *style, tn_str text, void *value, tn_str *rendered,
                   tn_arena *arena)
{
    switch (rule->formats ? TN_STRING : rule->type.kind) {
    case TN_INT:
        return tn_read_int(style, text, value, rendered, arena);
    case TN_DECIMAL:
        if (rule->type.precision > TN_NARROW_PRECISION)
            return tn_read_decimal128(rule, style, text, value, rendered, arena);
        return tn_read_decimal(rule, style, text, value, rendered, arena);
    case TN_DOUBLE:
        return tn_read_double(rule, style, text, value, rendered, arena);
    case TN_FLOAT:
        return tn_read_float(rule, style, text, value, rendered, arena);
    case TN_BOOL:
        return tn_read_bool(rule, text, value, rendered, arena);
    case TN_DATE:
        return tn_read_date(rule, NULL, text, value, rendered, arena);
    case TN_TIMESTAMP:
        return tn_read_timestamp(rule, text, value, rendered, arena);
    default: /* Strings and formats have no quicker path. */
        return tn_read_unusual(rule, style, text, value, tn_type_size(rule->type), rendered, arena);
    }
}
