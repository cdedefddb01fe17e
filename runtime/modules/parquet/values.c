/* The meaning of one stored value: as a number, and as text. */
#include <tenon/parquet/read.h>

#include "modules/parquet/cells.h"

#include <math.h>
#include <tenon/base/utf8.h>

enum { VALUES_JULIAN_DAY_OF_1970 = 2440588, VALUES_MOST_DECIMAL_BYTES = 32, VALUES_DECIMAL_TEXT_BYTES = 96 };

#define VALUES_NANOS_PER_SECOND INT64_C(1000000000)

/* Drops the leading bytes that only repeat the sign. */
static tn_str values_significant(tn_str bytes)
{
    while (bytes.len > 1 && (signed char)bytes.ptr[0] == (signed char)bytes.ptr[1] >> 7)
        bytes = (tn_str){bytes.ptr + 1, bytes.len - 1};
    return bytes;
}

static bool values_big_endian(tn_str bytes, tn_int128 *number)
{
    if (bytes.len > sizeof *number && (bytes = values_significant(bytes)).len > sizeof *number)
        return false;
    const tn_uint128 bits =
        (tn_uint128)__builtin_bswap64(tn_load64(bytes.ptr)) << 64 | __builtin_bswap64(tn_load64(bytes.ptr + 8));
    *number = bytes.len ? (tn_int128)bits >> 8 * (sizeof *number - bytes.len) : 0;
    return true;
}

bool tn_pq_whole_number(const tn_pq_node *leaf, tn_str bytes, tn_int128 *number)
{
    const bool is_unsigned = leaf->logical == TN_PQ_UNSIGNED;
    const uint64_t word = tn_load64(bytes.ptr);
    if (leaf->physical == TN_PQ_INT32)
        *number = is_unsigned ? (int64_t)(uint32_t)word : (int64_t)(int32_t)word;
    else if (leaf->physical == TN_PQ_INT64)
        *number = is_unsigned ? (tn_int128)word : (tn_int128)(int64_t)word;
    else if (leaf->physical == TN_PQ_INT96)
        *number = ((tn_int128)(int32_t)tn_pq_load32(bytes.ptr + 8) - VALUES_JULIAN_DAY_OF_1970) *
                      (tn_int128)(TN_MICROS_PER_DAY * 1000) +
                  (int64_t)word;
    else
        return values_big_endian(bytes, number);
    return true;
}

double tn_pq_real_number(tn_str bytes)
{
    double real;
    float single;
    memcpy(&real, bytes.ptr, sizeof real);
    memcpy(&single, bytes.ptr, sizeof single);
    if (bytes.len > 2)
        return bytes.len == sizeof real ? real : single;
    const uint32_t bits = tn_pq_load32(bytes.ptr), exponent = bits >> 10 & 31, fraction = bits & 1023;
    real = exponent == 31 ? (fraction ? NAN : INFINITY)
           : exponent     ? ldexp(fraction + 1024, (int)exponent - 25)
                          : ldexp(fraction, -24);
    return bits & 0x8000 ? -real : real;
}

static tn_str values_real_text(tn_str bytes, tn_arena *arena)
{
    const double real = tn_pq_real_number(bytes);
    if (!isfinite(real))
        return isnan(real) ? TN_STR("NaN") : real > 0 ? TN_STR("Infinity") : TN_STR("-Infinity");
    char *at = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
    return tn_arena_keep(arena, bytes.len == sizeof real ? tn_print_double(at, real) : tn_print_float(at, (float)real));
}

/* A big-endian decimal that Tenon's own type cannot hold, by long division. */
static tn_str values_long_decimal_text(tn_str bytes, int scale, tn_arena *arena)
{
    unsigned char magnitude[VALUES_MOST_DECIMAL_BYTES];
    const bool is_negative = (signed char)*bytes.ptr < 0;
    for (size_t i = bytes.len, carry = is_negative; i--; carry >>= 8) {
        carry += (unsigned char)(is_negative ? ~bytes.ptr[i] : bytes.ptr[i]);
        magnitude[i] = (unsigned char)carry;
    }
    char text[VALUES_DECIMAL_TEXT_BYTES], *end = text + sizeof text, *at = end;
    for (int place = 0, has_more = 1; has_more || place <= scale; place++) {
        unsigned rest = 0;
        has_more = 0;
        for (size_t i = 0; i < bytes.len; i++, rest %= 10) {
            rest = rest << 8 | magnitude[i];
            has_more |= magnitude[i] = (unsigned char)(rest / 10);
        }
        if (place == scale && scale)
            *--at = '.';
        *--at = (char)('0' + rest);
    }
    if (is_negative)
        *--at = '-';
    return tn_arena_copy(arena, at, (size_t)(end - at));
}

static uint8_t values_decimal_text(const tn_pq_node *leaf, tn_str bytes, tn_str *text, tn_arena *arena)
{
    const tn_int128 limit = (tn_int128)tn_wide_power_of_ten(38);
    const int scale = leaf->logical == TN_PQ_DECIMAL ? leaf->scale : 0;
    tn_int128 number;
    const bool is_short = tn_pq_whole_number(leaf, bytes, &number);
    if (is_short && scale <= 38 && -limit < number && number < limit) {
        *text = tn_arena_keep(arena, tn_print_decimal128(tn_arena_reserve(arena, TN_VALUE_TEXT_MAX), number, scale));
        return TN_CELL_DEFAULT_TEXT;
    }
    uint64_t words[2];
    if (is_short) {
        words[0] = __builtin_bswap64((uint64_t)(number >> 64));
        words[1] = __builtin_bswap64((uint64_t)number);
        bytes = (tn_str){(const char *)words, sizeof words};
    }
    bytes = values_significant(bytes);
    if (bytes.len > VALUES_MOST_DECIMAL_BYTES) {
        *text = tn_arena_printf(arena, "a number of %zu bytes", bytes.len);
        return TN_PQ_ROUNDED;
    }
    *text = values_long_decimal_text(bytes, scale, arena);
    return TN_CELL_DEFAULT_TEXT;
}

/* Prints nothing for none, and otherwise a point and the digits up to the last that is not zero. */
static char *values_put_fraction(char *at, uint32_t nanos)
{
    if (nanos)
        *at++ = '.';
    for (uint32_t unit = VALUES_NANOS_PER_SECOND / 10; nanos; nanos %= unit, unit /= 10)
        *at++ = (char)('0' + nanos / unit);
    return at;
}

/* A date, a time or a timestamp, with all the digits that it has. */
static uint8_t values_moment_text(const tn_pq_node *leaf, tn_str bytes, tn_str *text, tn_arena *arena)
{
    const int64_t day = TN_MICROS_PER_DAY * 1000;
    tn_int128 nanos;
    tn_pq_whole_number(leaf, bytes, &nanos);
    if (leaf->physical == TN_PQ_INT64 && (nanos == INT64_MAX || nanos == -INT64_MAX)) {
        *text = nanos > 0 ? TN_STR("infinity") : TN_STR("-infinity"); /* In nanoseconds it would pass for a date. */
        return TN_PQ_PAST_CALENDAR;
    }
    nanos *= leaf->logical == TN_PQ_DATE     ? day
             : leaf->physical == TN_PQ_INT96 ? 1
                                             : VALUES_NANOS_PER_SECOND / leaf->per_second;
    const int64_t days = (int64_t)((nanos - (nanos < 0 ? day - 1 : 0)) / day);
    if (leaf->logical == TN_PQ_TIME ? nanos < 0 || nanos > day : !tn_date_in_range(days)) {
        *text = tn_arena_printf(arena, "day %lld from 1970-01-01", (long long)days);
        return TN_PQ_PAST_CALENDAR;
    }
    char *at = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
    if (leaf->logical != TN_PQ_TIME) {
        at = tn_print_date(at, (int32_t)days);
        nanos -= (tn_int128)days * day;
    }
    if (leaf->logical == TN_PQ_TIMESTAMP)
        *at++ = ' ';
    if (leaf->logical != TN_PQ_DATE) {
        const uint32_t seconds = (uint32_t)((int64_t)nanos / VALUES_NANOS_PER_SECOND);
        *(at = tn_print_digits(at, seconds / 3600, 2)) = ':';
        *(at = tn_print_digits(at + 1, seconds / 60 % 60, 2)) = ':';
        at = tn_print_digits(at + 1, seconds % 60, 2);
        at = values_put_fraction(at, (uint32_t)((int64_t)nanos % VALUES_NANOS_PER_SECOND));
    }
    *text = tn_arena_keep(arena, at);
    return TN_CELL_DEFAULT_TEXT;
}

static tn_str values_uuid_text(tn_str bytes, tn_arena *arena)
{
    char *at = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
    for (size_t i = 0; i < bytes.len; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        *at++ = "0123456789abcdef"[(unsigned char)bytes.ptr[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.ptr[i] & 15];
    }
    return tn_arena_keep(arena, at);
}

uint8_t tn_pq_value_text(const tn_pq_node *leaf, tn_str bytes, tn_str *text, tn_arena *arena)
{
    if (leaf->logical == TN_PQ_DATE || leaf->logical == TN_PQ_TIME || leaf->logical == TN_PQ_TIMESTAMP)
        return values_moment_text(leaf, bytes, text, arena);
    if (leaf->logical == TN_PQ_DECIMAL || leaf->physical == TN_PQ_INT32 || leaf->physical == TN_PQ_INT64)
        return values_decimal_text(leaf, bytes, text, arena);
    if (leaf->physical == TN_PQ_BOOLEAN) {
        *text = tn_bool_text(*bytes.ptr);
    } else if (leaf->physical == TN_PQ_FLOAT || leaf->physical == TN_PQ_DOUBLE || leaf->logical == TN_PQ_FLOAT16) {
        *text = values_real_text(bytes, arena);
    } else if (leaf->logical == TN_PQ_UUID) {
        *text = values_uuid_text(bytes, arena);
    } else if (leaf->logical == TN_PQ_INTERVAL) {
        const uint32_t millis = tn_pq_load32(bytes.ptr + 8);
        *text = tn_arena_printf(arena, "P%uM%uDT%u.%03uS", tn_pq_load32(bytes.ptr), tn_pq_load32(bytes.ptr + 4),
                                millis / 1000, millis % 1000);
    } else {
        *text = bytes;
        return tn_utf8_valid(bytes) ? TN_CELL_TEXT : TN_PQ_NOT_UTF8;
    }
    return TN_CELL_DEFAULT_TEXT;
}
