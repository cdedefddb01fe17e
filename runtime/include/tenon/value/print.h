/* Prints values as their default text. Each function needs padded room for
 * TN_VALUE_TEXT_MAX bytes, may overwrite the padding, and returns the end of the text. */
#ifndef TENON_VALUE_PRINT_H
#define TENON_VALUE_PRINT_H

#include <tenon/calendar.h>
#include <tenon/value/digits.h>

/* The longest default text of any type other than string. */
#define TN_VALUE_TEXT_MAX 41

char *tn_print_long_unsigned(char *at, uint64_t number); /* from 10^8 */
char *tn_print_wide_decimal(char *at, tn_int128 digits, int scale);

/* The shortest text that reads back the same. The number must be finite. */
char *tn_print_double(char *at, double number);
char *tn_print_float(char *at, float number);

/* For a number that was read from `digits` with `places` of them after a point:
 * gives NULL if that text is plainly the default, and otherwise prints. */
char *tn_reprint_double(char *at, double number, uint64_t digits, size_t places);

char *tn_print_timestamp(char *at, int64_t micros);

/* tn_put() for default text that is at hand, which is seldom longer than one vector. */
TN_INLINE char *tn_put_short(char *at, tn_str text)
{
    if (TN_UNLIKELY(text.len > sizeof(tn_bytes16)))
        return tn_put(at, text);
    *(tn_bytes16 *)at = *(const tn_bytes16 *)text.ptr;
    return at + text.len;
}

/* Prints the result of tn_spread_digits() without its leading zeros, but with at least `least` digits. */
TN_INLINE char *tn_print_spread(char *at, uint64_t digits, size_t least)
{
    size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << (64 - 8 * least)) / 8;
    tn_store64(at, (digits | TN_EIGHT_ZEROS) >> 8 * zeros);
    return at + 8 - zeros;
}

TN_INLINE char *tn_print_unsigned(char *at, uint64_t number)
{
    if (TN_UNLIKELY(number >= 100000000))
        return tn_print_long_unsigned(at, number);
    return tn_print_spread(at, tn_spread_digits((uint32_t)number), 1);
}

TN_INLINE uint64_t tn_magnitude(int64_t number)
{
    uint64_t sign = (uint64_t)(number >> 63);
    return ((uint64_t)number ^ sign) - sign;
}

TN_INLINE char *tn_print_sign(char *at, bool negative)
{
    *at = '-';
    return at + negative;
}

TN_INLINE char *tn_print_int(char *at, int64_t number)
{
    return tn_print_unsigned(tn_print_sign(at, number < 0), tn_magnitude(number));
}

TN_INLINE char *tn_print_decimal(char *at, int64_t digits, int scale)
{
    if (scale == 0)
        return tn_print_int(at, digits);
    uint64_t magnitude = tn_magnitude(digits);
    if (scale >= 8 || TN_UNLIKELY(magnitude >= 100000000))
        return tn_print_wide_decimal(at, digits, scale);
    uint64_t spread = tn_spread_digits((uint32_t)magnitude);
    char *end = tn_print_spread(tn_print_sign(at, digits < 0), spread, (size_t)scale + 1);
    tn_store64(end - scale, (spread | TN_EIGHT_ZEROS) >> (64 - 8 * scale) << 8 | '.');
    return end + 1;
}

TN_INLINE char *tn_print_decimal128(char *at, tn_int128 digits, int scale)
{
    if (TN_LIKELY(digits == (int64_t)digits))
        return tn_print_decimal(at, (int64_t)digits, scale);
    return tn_print_wide_decimal(at, digits, scale);
}

TN_INLINE tn_str tn_bool_text(bool truth)
{
    return (tn_str){TN_STR("falsetrue").ptr + 5 * (size_t)truth, 5 - (size_t)truth};
}

TN_INLINE char *tn_print_bool(char *at, bool truth)
{
    tn_str text = tn_bool_text(truth);
    memcpy(at, text.ptr, 8);
    return at + text.len;
}

TN_INLINE char *tn_print_civil(char *at, tn_civil date)
{
    uint64_t year = (uint32_t)date.year / 1000 | tn_spread_triples[(uint32_t)date.year % 1000] << 8;
    tn_store64(at, year | tn_spread_pair((uint32_t)date.month) << 40 | tn_load64("0000-00-"));
    tn_store64(at + 8, tn_spread_pair((uint32_t)date.day) | TN_EIGHT_ZEROS);
    return at + 10;
}

TN_INLINE char *tn_print_date(char *at, int32_t days)
{
    return tn_print_civil(at, tn_civil_from_days(days));
}

#endif
