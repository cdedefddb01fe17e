/* Parses numbers in any spelling. Each is reduced to digits and an exponent, and then converted to its type. */
#include <tenon/value/value.h>

#include <math.h>
#include <stdlib.h>
#include <tenon/base/utf8.h>

#include "core/value/parse.h"

/* A point halfway between doubles has at most 768 digits. Well past them, it only matters whether any is not zero. */
#define NUMBER_MOST_DIGITS 800

/* An exponent is held at this, which is beyond what the digits of any text could make up for. */
#define NUMBER_HUGE_EXPONENT INT64_C(1000000000000000)

/* digits * 10^exponent, with no zero in front. */
typedef struct number_parts {
    bool negative;
    size_t count;
    int64_t exponent;
    char digits[NUMBER_MOST_DIGITS + TN_PADDING];
} number_parts;

/* Zeros in front are dropped. */
TN_INLINE size_t number_take_digits(tn_cursor *text, number_parts *number)
{
    const char *start = text->at;
    size_t run = 16;
    while (run == 16 && TN_LIKELY(number->count + 16 <= NUMBER_MOST_DIGITS)) {
        size_t left = (size_t)(text->end - text->at), digits = (size_t)__builtin_ctz(~tn_digit_bits(text->at, '0'));
        run = TN_MIN(digits, left);
        size_t zeros = (size_t)__builtin_ctz(tn_digit_bits(text->at, '1') | 1U << run | (number->count != 0));
        memcpy(number->digits + number->count, text->at + zeros, 16);
        number->count += run - zeros;
        text->at += run;
    }
    for (; run == 16 && tn_cursor_at_digit(text); text->at++) {
        number->digits[number->count - 1] |= (char)(*text->at != '0');
        number->exponent++;
    }
    return (size_t)(text->at - start);
}

TN_INLINE bool number_take_minus(tn_cursor *text)
{
    return !tn_cursor_take(text, '+') && (tn_cursor_take(text, '-') || tn_cursor_take_text(text, "\xe2\x88\x92"));
}

TN_INLINE bool number_take_thousands(tn_cursor *text, const char *thousands)
{
    if (!*thousands)
        return false;
    if (tn_cursor_take_text(text, thousands))
        return true;
    tn_cursor separator = {thousands, thousands + strlen(thousands)};
    return tn_cursor_take_space(&separator) && separator.at == separator.end && tn_cursor_take_space(text);
}

TN_INLINE bool number_take_exponent(tn_cursor *text, number_parts *number)
{
    bool negative = number_take_minus(text);
    int64_t exponent = 0;
    if (!tn_cursor_at_digit(text))
        return false;
    for (; tn_cursor_at_digit(text); text->at++)
        exponent = TN_MIN(exponent * 10 + (*text->at - '0'), NUMBER_HUGE_EXPONENT);
    number->exponent += negative ? -exponent : exponent;
    return true;
}

static bool number_scan(const tn_number_style *style, tn_cursor text, number_parts *number)
{
    number->count = 0;
    number->exponent = 0;
    number->negative = number_take_minus(&text);
    size_t whole = number_take_digits(&text, number), places = 0;
    if (whole <= 3 && number->count > 0) /* 0,123 and 1234,567 hold a decimal comma, not a group. */
        while (number_take_thousands(&text, style->thousands))
            if (number_take_digits(&text, number) != 3)
                return false;
    if (tn_cursor_take_text(&text, style->decimal))
        places = number_take_digits(&text, number);
    number->exponent -= (int64_t)places;
    if ((tn_cursor_take(&text, 'e') || tn_cursor_take(&text, 'E')) && !number_take_exponent(&text, number))
        return false;
    return whole + places > 0 && text.at == text.end;
}

/* Left for when it matters, because its loop is mispredicted. */
static void number_drop_last_zeros(number_parts *number)
{
    for (; number->count > 0 && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
}

static tn_value_fault number_to_fixed(number_parts *number, int precision, int scale, tn_int128 *value)
{
    if (number->exponent + scale < 0)
        number_drop_last_zeros(number);
    int64_t zeros = number->exponent + scale;
    *value = 0;
    if (number->count == 0)
        return TN_VALUE_OK;
    if ((int64_t)number->count + zeros > precision)
        return TN_VALUE_TOO_LARGE;
    if (zeros < 0)
        return TN_VALUE_TOO_FINE;
    size_t low = TN_MIN(number->count, 19), high = number->count - low;
    tn_uint128 digits = tn_many_digits_value(number->digits + high, low);
    if (TN_UNLIKELY(high))
        digits += (tn_uint128)tn_many_digits_value(number->digits, high) * tn_power_of_ten(low);
    tn_int128 magnitude = (tn_int128)(digits * tn_wide_power_of_ten((size_t)zeros));
    *value = number->negative ? -magnitude : magnitude;
    return TN_VALUE_OK;
}

static bool number_to_real_quickly(const number_parts *number, bool is_float, double *magnitude)
{
    int most_exponent = is_float ? 37 : 400; /* Floats round differently below their normal range. */
    if (number->count > 19 || number->exponent < -most_exponent || number->exponent > most_exponent)
        return false;
    uint64_t digits = tn_many_digits_value(number->digits, number->count);
    return tn_double_from_digits(digits, (int)number->exponent, magnitude) &&
           !(is_float && tn_halfway_between_floats(*magnitude));
}

static tn_value_fault number_to_real(number_parts *number, bool is_float, tn_value *value)
{
    double magnitude = 0;
    if (number->count > 19)
        number_drop_last_zeros(number);
    if (number->count > 0 && !number_to_real_quickly(number, is_float, &magnitude)) {
        /* With no decimal mark in it, libc reads this alike in every locale. */
        number->digits[number->count] = 'e';
        *tn_print_int(number->digits + number->count + 1, number->exponent) = '\0';
        magnitude = is_float ? strtof(number->digits, NULL) : strtod(number->digits, NULL);
    }
    if (isinf(is_float ? (float)magnitude : magnitude))
        return TN_VALUE_TOO_LARGE;
    if (magnitude == 0 && number->count > 0)
        return TN_VALUE_TOO_FINE;
    if (is_float)
        value->single = (float)(number->negative ? -magnitude : magnitude);
    else
        value->real = number->negative ? -magnitude : magnitude;
    return TN_VALUE_OK;
}

static bool number_is_digits(tn_cursor text)
{
    number_take_minus(&text);
    while (tn_cursor_at_digit(&text))
        text.at++;
    return text.at == text.end;
}

tn_value_fault tn_parse_number(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value)
{
    const tn_type type = rule->type;
    tn_amount amount = {.magnitude = text};
    if (style->is_accounting && !tn_split_amount(style, text, &amount))
        return TN_VALUE_MISSPELT;
    const tn_cursor numeral = {amount.magnitude.ptr, amount.magnitude.ptr + amount.magnitude.len};
    number_parts number;
    if (!number_scan(style, numeral, &number))
        return TN_VALUE_MISSPELT;
    if (rule->is_implied && !number_is_digits(numeral))
        return TN_VALUE_HAS_POINT;
    number.negative |= amount.negative;
    if (type.kind == TN_DOUBLE || type.kind == TN_FLOAT)
        return number_to_real(&number, type.kind == TN_FLOAT, value);
    if (type.kind == TN_DECIMAL && type.precision > TN_NARROW_PRECISION)
        return number_to_fixed(&number, type.precision, type.scale, &value->wide);
    tn_int128 digits;
    tn_value_fault fault = type.kind == TN_INT ? number_to_fixed(&number, 19, 0, &digits)
                                               : number_to_fixed(&number, type.precision, type.scale, &digits);
    value->integer = (int64_t)digits;
    return digits == value->integer ? fault : TN_VALUE_TOO_LARGE;
}

const char *tn_number_style_problem(const char *decimal, const char *thousands)
{
    const char *part_of_numbers = "0123456789+-eE";
    decimal = decimal && *decimal ? decimal : tn_plain_numbers.decimal;
    thousands = thousands ? thousands : "";
    if (!tn_utf8_valid((tn_str){decimal, strlen(decimal)}) || !tn_utf8_valid((tn_str){thousands, strlen(thousands)}))
        return "`decimal` and `thousands` must be UTF-8, whatever the file's encoding";
    if (strpbrk(decimal, part_of_numbers) || strpbrk(thousands, part_of_numbers))
        return "`decimal` and `thousands` cannot hold a digit, a sign or an 'e'";
    if (strpbrk(decimal, " \t\r\n"))
        return "`decimal` cannot be a space";
    if (*thousands && strncmp(decimal, thousands, TN_MIN(strlen(decimal), strlen(thousands))) == 0)
        return "`decimal` and `thousands` must differ; with thousands = \".\", set decimal = \",\"";
    return NULL;
}

tn_number_style tn_number_style_of(const char *decimal, const char *thousands)
{
    const char *problem = tn_number_style_problem(decimal, thousands);
    if (problem)
        tn_fail(TN_EXIT_USAGE, "%s", problem);
    decimal = decimal && *decimal ? decimal : tn_plain_numbers.decimal;
    return (tn_number_style){.decimal = decimal,
                             .thousands = thousands ? thousands : "",
                             .mark = (char)(decimal[1] ? '0' : decimal[0]),
                             .is_settable = true};
}
