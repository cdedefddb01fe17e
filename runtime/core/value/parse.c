/* Parses and prints values whose type is known only at run time. */
#include <tenon/value/value.h>

#include <tenon/base/utf8.h>
#include <tenon/value/read.h>

#include "core/value/parse.h"

/* The length of the space that a text of `size` bytes starts or ends with, or 0. */
static inline size_t value_edge_space(const char *first, size_t size, bool at_end)
{
    if (size == 0)
        return 0;
    char edge = first[at_end ? size - 1 : 0];
    if (edge == ' ' || edge == '\t' || edge == '\r' || edge == '\n')
        return 1;
    return size >= 2 && memcmp(first + (at_end ? size - 2 : 0), "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static inline tn_str value_trim(tn_str text)
{
    if (TN_LIKELY(text.len > 0 && (signed char)text.ptr[0] > ' ' && (signed char)text.ptr[text.len - 1] > ' '))
        return text;
    for (size_t space; (space = value_edge_space(text.ptr, text.len, false));)
        text = (tn_str){text.ptr + space, text.len - space};
    for (size_t space; (space = value_edge_space(text.ptr, text.len, true));)
        text.len -= space;
    return text;
}

/* A source's own numbers have a point whatever its marks. After four digits that cannot start a group of thousands. */
static tn_value_fault value_parse_serial(const tn_number_style *given, tn_str text, int64_t *micros)
{
    tn_number_style style = text.len > 4 && memchr(text.ptr + 4, '.', text.len - 4) ? tn_plain_numbers : *given;
    style.is_accounting = false;
    tn_value days;
    if (tn_parse_number(&(tn_value_rule){.type.kind = TN_DOUBLE}, &style, text, &days) != TN_VALUE_OK)
        return TN_VALUE_MISSPELT;
    if (days.real < 1 || days.real > TN_DATE_MAX - TN_DATE_MIN)
        return TN_VALUE_NO_SUCH_DAY;
    const int64_t count = tn_micros_from_days(days.real);
    *micros = tn_timestamp_from_excel(count);
    const bool exists = count / TN_MICROS_PER_DAY != TN_EXCEL_LEAP_DAY && tn_timestamp_in_range(*micros);
    return exists ? TN_VALUE_OK : TN_VALUE_NO_SUCH_DAY;
}

static tn_value_fault value_parse_moment(tn_kind kind, const char *format, const tn_number_style *style, tn_str text,
                                         tn_value *value)
{
    int64_t micros;
    tn_value_fault fault = format && *format != '%' && strcmp(format, TN_SERIAL_FORMAT) == 0
                               ? value_parse_serial(style, text, &micros)
                               : tn_parse_timestamp(format, text, &micros);
    if (fault != TN_VALUE_OK)
        return fault;
    if (kind == TN_TIMESTAMP) {
        value->integer = micros;
        return TN_VALUE_OK;
    }
    value->days = tn_date_from_timestamp(micros);
    return tn_micros_of_day(micros) ? TN_VALUE_HAS_TIME : TN_VALUE_OK;
}

static bool value_same_moment(tn_kind kind, tn_value a, tn_value b)
{
    return kind == TN_DATE ? a.days == b.days : a.integer == b.integer;
}

/* When nothing fits, the fault is that of the first format whose shape did. */
static tn_value_fault value_try_formats(const tn_value_rule *rule, const tn_number_style *style, tn_str text,
                                        tn_value *value)
{
    tn_value_fault verdict = TN_VALUE_MISSPELT;
    for (size_t i = 0;; i++) {
        const char *format = rule->formats ? rule->formats[i] : NULL;
        if (!format && i > 0 && (!rule->also_default || verdict == TN_VALUE_OK))
            return verdict;
        tn_value reading;
        tn_value_fault fault = value_parse_moment(rule->type.kind, format, style, text, &reading);
        if (fault == TN_VALUE_OK && verdict == TN_VALUE_OK && !value_same_moment(rule->type.kind, reading, *value))
            return TN_VALUE_AMBIGUOUS;
        if (fault == TN_VALUE_OK)
            *value = reading;
        if (fault == TN_VALUE_OK || verdict == TN_VALUE_MISSPELT)
            verdict = fault;
        if (!format || (verdict == TN_VALUE_OK && !rule->must_agree))
            return verdict;
    }
}

tn_value_fault tn_parse_by_rule(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value)
{
    switch (rule->type.kind) {
    case TN_STRING:
        value->string = text;
        return tn_utf8_valid(text) ? TN_VALUE_OK : TN_VALUE_MISSPELT;
    case TN_BOOL:
        return tn_bool_scan(value_trim(text), &value->truth) ? TN_VALUE_OK : TN_VALUE_MISSPELT;
    case TN_DATE:
    case TN_TIMESTAMP:
        return value_try_formats(rule, style, value_trim(text), value);
    default:
        return tn_parse_number(rule, style, value_trim(text), value);
    }
}

bool tn_value_parse(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value,
                    tn_str *rendered, tn_arena *arena)
{
    tn_value unwanted;
    value = value ? value : &unwanted;
    if (tn_parse_by_rule(rule, style, text, value) != TN_VALUE_OK)
        return false;
    if (rendered)
        *rendered = tn_value_text(rule->type, *value, arena);
    return true;
}

static char *value_print(char *at, tn_type type, tn_value value)
{
    switch (type.kind) {
    case TN_DECIMAL:
        return tn_print_decimal128(at, type.precision > TN_NARROW_PRECISION ? value.wide : value.integer, type.scale);
    case TN_DOUBLE:
        return tn_print_double(at, value.real);
    case TN_FLOAT:
        return tn_print_float(at, value.single);
    case TN_BOOL:
        return tn_print_bool(at, value.truth);
    case TN_DATE:
        return tn_print_date(at, value.days);
    case TN_TIMESTAMP:
        return tn_print_timestamp(at, value.integer);
    default:
        return tn_print_int(at, value.integer);
    }
}

tn_str tn_value_text(tn_type type, tn_value value, tn_arena *arena)
{
    if (type.kind == TN_STRING)
        return value.string;
    return tn_arena_keep(arena, value_print(tn_arena_reserve(arena, TN_VALUE_TEXT_MAX), type, value));
}

size_t tn_type_size(tn_type type)
{
    switch (type.kind) {
    case TN_STRING:
        return sizeof(tn_str);
    case TN_DECIMAL:
        return type.precision > TN_NARROW_PRECISION ? sizeof(tn_int128) : sizeof(int64_t);
    case TN_FLOAT:
    case TN_DATE:
        return sizeof(int32_t);
    case TN_BOOL:
        return sizeof(bool);
    default:
        return sizeof(int64_t);
    }
}
