/* Converts exactly between binary and decimal floating point, with one table of powers of ten. */
#include <tenon/value/print.h>

#include "tables/powers_of_ten.inc"

/* Up to here 5^n fits in 128 bits, so the table has lost nothing. */
#define REAL_GREATEST_EXACT_POWER 55

typedef struct real_decimal {
    uint64_t digits;
    int exponent;
} real_decimal;

/* floor(log2(10^exponent)) */
static inline int real_log2_of_power(int exponent)
{
    return exponent * 1741647 >> 19;
}

/* The upper 128 bits of the product. */
static inline tn_uint128 real_multiply(tn_uint128 power, uint64_t factor)
{
    return (power >> 64) * factor + ((tn_uint128)(uint64_t)power * factor >> 64);
}

static inline tn_uint128 real_power(int exponent)
{
    const uint64_t *halves = real_powers_of_ten[exponent - REAL_LEAST_POWER];
    return (tn_uint128)halves[0] << 64 | halves[1];
}

/* The method of Eisel and Lemire. The product is short of the truth by less than
 * 2, which decides the rounding unless it is that close to a halfway point. */
bool tn_double_from_digits(uint64_t digits, int exponent, double *value)
{
    if (digits == 0) {
        *value = 0;
        return true;
    }
    if (exponent < REAL_LEAST_POWER || exponent > REAL_GREATEST_POWER)
        return false;
    int zeros = __builtin_clzll(digits);
    tn_uint128 product = real_multiply(real_power(exponent), digits << zeros);
    int top = (int)(product >> 127);
    uint64_t high = (uint64_t)(product >> 64), half = UINT64_C(1) << (9 + top);
    tn_uint128 dropped = (tn_uint128)(high & (2 * half - 1)) << 64 | (uint64_t)product;
    int biased = real_log2_of_power(exponent) + 63 + top - zeros + 1023;
    if (TN_UNLIKELY(((tn_uint128)half << 64) - dropped <= 2 || biased < 1 || biased > 2045))
        return false;
    /* The leading bit, and any carry from rounding, add to the exponent. */
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (((high >> (9 + top)) + 1) >> 1);
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* The integer part of the product, made odd if there was a fraction. */
static inline uint64_t real_round_to_odd(tn_uint128 power, uint64_t factor)
{
    tn_uint128 product = real_multiply(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Giulietti's Schubfach, for significand * 2^exponent. It scales the interval that
 * rounds to this number to a width from 1 to 10, so that it holds at most one
 * multiple of ten, which is then the shortest; otherwise the nearest integer in
 * it is. The interval is `lopsided` at a power of two. All is counted in quarters. */
TN_INLINE real_decimal real_shortest(uint64_t significand, int exponent, bool lopsided)
{
    int scale = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22; /* floor(log10(width)) */
    int shift = exponent + real_log2_of_power(-scale) + 1;
    tn_uint128 power = real_power(-scale) + (scale > 0 || -scale > REAL_GREATEST_EXACT_POWER);
    uint64_t excludes_ends = significand & 1;
    uint64_t lower = real_round_to_odd(power, (4 * significand - 2 + lopsided) << shift) + excludes_ends;
    uint64_t exact = real_round_to_odd(power, 4 * significand << shift);
    uint64_t upper = real_round_to_odd(power, (4 * significand + 2) << shift) - excludes_ends;

    uint64_t below = exact / 4, middle = 4 * below + 2;
    bool above_is_nearer = exact + (below & 1) > middle;
    uint64_t nearest = below + ((4 * below < lower) | ((4 * below + 4 <= upper) & above_is_nearer));
    uint64_t round = upper / 40 * 10;
    uint64_t round_fits = -(uint64_t)(4 * round >= lower); /* a mask, since a branch would be a coin toss */
    return (real_decimal){(round & round_fits) | (nearest & ~round_fits), scale};
}

static char *real_print_exponent(char *at, int exponent)
{
    *at++ = 'e';
    *at++ = exponent < 0 ? '-' : '+';
    return tn_print_spread(at, tn_spread_digits((uint32_t)tn_magnitude(exponent)), 2);
}

TN_INLINE void real_store_digits(char *at, tn_uint128 spread)
{
    tn_store64(at, (uint64_t)spread | TN_EIGHT_ZEROS);
    tn_store64(at + 8, (uint64_t)(spread >> 64) | TN_EIGHT_ZEROS);
}

/* Fills the number out to 17 digits, so that its layout takes no loop. */
TN_INLINE char *real_print_decimal(char *at, real_decimal number)
{
    int count = 17;
    uint64_t filled = number.digits;
    if (TN_LIKELY(filled >= tn_power_of_ten(15))) { /* as every normal double is */
        const bool is_short = filled < tn_power_of_ten(16);
        count -= is_short;
        filled += 9 * filled & -(uint64_t)is_short;
    } else {
        count = (64 - __builtin_clzll(filled)) * 1233 >> 12;
        count += filled >= tn_power_of_ten((size_t)count);
        filled *= tn_power_of_ten((size_t)(17 - count));
    }
    uint32_t leading = (uint32_t)(filled / 100000000);
    char first = (char)('0' + leading / 100000000);
    uint64_t early = tn_spread_digits(leading % 100000000), late = tn_spread_digits((uint32_t)(filled % 100000000));
    tn_uint128 rest = (tn_uint128)late << 64 | early;
    int in_early = (70 - __builtin_clzll(2 * early + 1)) / 8, in_late = (70 - __builtin_clzll(2 * late + 1)) / 8;
    int significant = 1 + (in_early & -(late == 0)) + ((8 + in_late) & -(late != 0));
    int point = count + number.exponent;

    if (TN_LIKELY(point > 0 && point <= 16)) {
        at[0] = first;
        real_store_digits(at + 1, rest);
        at[point] = '.';
        real_store_digits(at + point + 1, rest >> 8 * (point - 1));
        return at + 1 + TN_MAX(significant, point + 1);
    }
    if (point <= 0 && point > -4) {
        tn_store64(at, tn_load64("0.000000"));
        at += 2 - point;
        at[0] = first;
        real_store_digits(at + 1, rest);
        return at + significant;
    }
    at[0] = first;
    at[1] = '.';
    real_store_digits(at + 2, rest);
    return real_print_exponent(at + significant + (significant > 1), point - 1);
}

/* The shortest decimal for a number that is not zero. The sign is ignored. */
TN_INLINE real_decimal real_decimal_of(uint64_t bits, int fraction_bits, int exponent_bits)
{
    uint64_t hidden = UINT64_C(1) << fraction_bits, fraction = bits & (hidden - 1);
    int biased = (int)(bits >> fraction_bits) & ((1 << exponent_bits) - 1);
    int bias = (1 << (exponent_bits - 1)) - 1 + fraction_bits;
    return real_shortest(biased ? hidden | fraction : fraction, TN_MAX(biased, 1) - bias, fraction == 0 && biased > 1);
}

TN_INLINE char *real_print(char *at, uint64_t bits, int fraction_bits, int exponent_bits)
{
    at = tn_print_sign(at, bits >> (fraction_bits + exponent_bits));
    if (TN_UNLIKELY(bits << (64 - fraction_bits - exponent_bits) == 0)) {
        memcpy(at, "0.0", 4);
        return at + 3;
    }
    return real_print_decimal(at, real_decimal_of(bits, fraction_bits, exponent_bits));
}

/* Whether digits / 10^places is surely the shortest decimal for `number`, which it rounds to. It is if no multiple of
 * ten rounds there too, and no neighbour is nearer. All is counted in 2^-32 of the gap between doubles. */
TN_INLINE bool real_is_shortest(double number, uint64_t digits, size_t places)
{
    const int64_t doubt = 64, half_gap = (INT64_C(1) << 31) + doubt;
    const int zeros = __builtin_clzll(digits);
    if (zeros > 24 || tn_load64(&number) << 12 == 0) /* A power of two has gaps of two sizes. */
        return false;
    const tn_uint128 power = real_power(-(int)places), product = real_multiply(power, digits << zeros);
    const int top = (int)(product >> 127);
    const int64_t error = (int32_t)((uint64_t)(product >> 42) >> top), last = (int64_t)(digits % 10);
    const int64_t unit = (int64_t)((uint64_t)(power >> 64) >> (42 + top - zeros));
    return (last * unit - error > half_gap) & ((10 - last) * unit + error > half_gap) &
           (2 * (int64_t)tn_magnitude(error) + doubt < unit);
}

/* Most programs write doubles in their shortest form, and finding that out costs less than finding the form. */
char *tn_reprint_double(char *at, double number, uint64_t digits, size_t places)
{
    const bool is_kept =
        digits && places && __builtin_fabs(number) >= 0.001 && real_is_shortest(number, digits, places);
    return is_kept ? NULL : tn_print_double(at, number);
}

/* Most doubles are amounts and measures with few places. If up to 15 digits give the number back, no others can. */
char *tn_print_double(char *at, double number)
{
    const double size = __builtin_fabs(number), unit = 1e7;
    if (size >= 0.0001 && size < 1e8) {
        const int64_t digits = (int64_t)(size * unit + 0.5);
        if ((double)digits / unit == size) {
            uint64_t places = tn_spread_digits((uint32_t)((uint64_t)digits % 10000000));
            at = tn_print_unsigned(tn_print_sign(at, number < 0), (uint64_t)digits / 10000000);
            tn_store64(at, places | tn_load64(".0000000"));
            return at + 8 - __builtin_clzll(places | 0x100) / 8;
        }
    }
    return real_print(at, tn_load64(&number), 52, 11);
}

char *tn_print_float(char *at, float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return real_print(at, bits, 23, 8);
}
