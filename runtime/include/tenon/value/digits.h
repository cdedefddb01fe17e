/* Decimal digits, eight or sixteen at a time. The lengths of a column's numbers
 * are as good as random, so a loop over digits would be mispredicted in most
 * rows. All text here is padded, and words are little-endian. */
#ifndef TENON_VALUE_DIGITS_H
#define TENON_VALUE_DIGITS_H

#include <tenon/base.h>

#define TN_EIGHT_ZEROS UINT64_C(0x3030303030303030)

TN_INLINE void tn_store64(void *to, uint64_t word)
{
    memcpy(to, &word, sizeof word);
}

/* For exponents up to 19. */
TN_INLINE uint64_t tn_power_of_ten(size_t exponent)
{
    /* clang-format off */
    static const uint64_t powers[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000,
        1000000000000, 10000000000000, 100000000000000, 1000000000000000, 10000000000000000, 100000000000000000,
        1000000000000000000, 10000000000000000000U};
    /* clang-format on */
    return powers[exponent];
}

/* For exponents up to 38. */
TN_INLINE tn_uint128 tn_wide_power_of_ten(size_t exponent)
{
    return (tn_uint128)tn_power_of_ten(exponent / 2) * tn_power_of_ten(exponent - exponent / 2);
}

/* Bit i is set where byte i, of sixteen, is from `low` to '9'. */
TN_INLINE uint32_t tn_digit_bits(const char *at, unsigned char low)
{
    return tn_byte_mask((tn_bytes16)(*(const tn_bytes16 *)at - low <= (unsigned char)('9' - low)));
}

/* Bit i is set where byte i, of sixteen, is the pattern's; a '0' there stands for any digit. */
TN_INLINE uint32_t tn_pattern_bits(const char *at, const char *pattern)
{
    tn_bytes16 wanted = *(const tn_bytes16 *)pattern, slack = (tn_bytes16)(wanted == '0') & 9;
    return tn_byte_mask((tn_bytes16)((*(const tn_bytes16 *)at ^ wanted) <= slack));
}

/* The number in a word of digits. The lowest byte is the first, and zero bytes count as '0'. */
TN_INLINE uint64_t tn_word_value(uint64_t word)
{
    word = (word & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
    word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
    return (word & 0x0000ffff0000ffff) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The value of up to 8 digits. The shift has two steps because it may be by 64. */
TN_INLINE uint64_t tn_few_digits_value(const char *at, size_t count)
{
    size_t half = 32 - 4 * count;
    return tn_word_value(tn_load64(at) << half << half);
}

/* The value of 1 to 16 digits. */
TN_INLINE uint64_t tn_digits_value(const char *at, size_t count)
{
    if (TN_LIKELY(count <= 8))
        return tn_word_value(tn_load64(at) << (64 - 8 * count));
    return tn_word_value(tn_load64(at) << (128 - 8 * count)) * 100000000 + tn_word_value(tn_load64(at + count - 8));
}

/* The value of up to 19 digits, with no branch past 8. */
TN_INLINE uint64_t tn_many_digits_value(const char *at, size_t count)
{
    if (TN_LIKELY(count <= 8))
        return tn_few_digits_value(at, count);
    size_t high = (count - 16) & -(size_t)(count > 16);
    uint64_t middle = tn_word_value(tn_load64(at + high) << (128 - 8 * (count - high)));
    return (tn_few_digits_value(at, high) * 100000000 + middle) * 100000000 + tn_word_value(tn_load64(at + count - 8));
}

TN_INLINE int tn_two_digits_value(const char *at)
{
    return at[0] * 10 + at[1] - '0' * 11;
}

/* Each number below 1000 as three bytes from 0 to 9. Looking them up is quicker than dividing them out. */
extern const uint32_t tn_spread_triples[1000];

/* Two such bytes, for a number below 100. */
TN_INLINE uint64_t tn_spread_pair(uint32_t number)
{
    return tn_spread_triples[number] >> 8;
}

/* The inverse of tn_word_value(): eight bytes from 0 to 9. */
TN_INLINE uint64_t tn_spread_digits(uint32_t number)
{
    uint32_t thousands = number / 1000, millions = number / 1000000;
    return tn_spread_pair(millions) | (uint64_t)tn_spread_triples[thousands - 1000 * millions] << 16 |
           (uint64_t)tn_spread_triples[number - 1000 * thousands] << 40;
}

/* Prints exactly `count` digits, from 1 to 8. */
TN_INLINE char *tn_print_digits(char *at, uint32_t number, size_t count)
{
    uint64_t digits = count == 2 ? tn_spread_pair(number) : tn_spread_digits(number) >> (64 - 8 * count);
    tn_store64(at, digits | TN_EIGHT_ZEROS);
    return at + count;
}

/* A number in the plainest spelling: an optional '-', digits with no needless
 * zero in front, and optionally the decimal mark and more digits. */
typedef struct tn_numeral {
    const char *digits; /* after the sign */
    size_t whole;       /* how many stand before the mark */
    size_t places;      /* and how many after it */
    uint32_t nonzero;   /* bit i is set where digits[i] is 1 to 9 */
    bool negative;
} tn_numeral;

/* False for any other spelling, and past `most` bytes after the sign, which is 16 or 31. */
TN_INLINE bool tn_numeral_scan(tn_str text, char mark, size_t most, tn_numeral *numeral)
{
    bool negative = text.ptr[0] == '-';
    const char *digits = text.ptr + negative;
    size_t length = text.len - negative;
    if (TN_UNLIKELY(length - 1 >= most))
        return false;
    uint32_t end = UINT32_C(1) << length, is_digit = tn_digit_bits(digits, '0'), nonzero = tn_digit_bits(digits, '1');
    if (most > 16) {
        is_digit |= tn_digit_bits(digits + 16, '0') << 16;
        nonzero |= tn_digit_bits(digits + 16, '1') << 16;
    }
    uint32_t others = ~is_digit & (end - 1);
    size_t whole = (size_t)__builtin_ctz(others | end);
    bool marked = others != 0;
    *numeral = (tn_numeral){digits, whole, length - whole - marked, nonzero & (end - 1), negative};
    bool starts_well = (whole == 1) | (nonzero & 1), mark_fits = !marked | (digits[whole] == mark);
    return starts_well & mark_fits & ((others & (others - 1)) == 0);
}

/* All the digits as one number, of which there are at most 19. */
TN_INLINE uint64_t tn_numeral_digits(const tn_numeral *numeral)
{
    const char *fraction = numeral->digits + numeral->whole + 1;
    return tn_many_digits_value(numeral->digits, numeral->whole) * tn_power_of_ten(numeral->places) +
           tn_many_digits_value(fraction, numeral->places);
}

/* Rounds digits * 10^exponent correctly, or gives up, which is rare within the range of normal doubles. */
bool tn_double_from_digits(uint64_t digits, int exponent, double *value);

/* Rounding twice can only go wrong from a double that lies halfway between two floats. */
TN_INLINE bool tn_halfway_between_floats(double number)
{
    return (tn_load64(&number) & 0x1fffffff) == 0x10000000;
}

#endif
