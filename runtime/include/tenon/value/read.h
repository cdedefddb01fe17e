/* Inline parsers, one for each type. Each takes the ordinary spellings with no branch on their length,
 * and leaves the others to tn_value_parse(). Both ways give the same results.
 *
 * `rendered` receives the value's default text. That is the field itself where possible, so that a value which is
 * only passed on is never converted; otherwise it is in `arena`. Passing a constant NULL for `value` or `rendered`
 * removes the work for it. */
#ifndef TENON_VALUE_READ_H
#define TENON_VALUE_READ_H

#include <tenon/value/value.h>

/* The same paths behind one call, for any rule. `value` points to the type's C form. */
bool tn_read_value(const tn_value_rule *rule, const tn_number_style *style, tn_str text, void *value, tn_str *rendered,
                   tn_arena *arena);

/* Goes through copies, so that the caller's variables can stay in registers. */
TN_INLINE bool tn_read_unusual(const tn_value_rule *rule, const tn_number_style *style, tn_str text, void *value,
                               size_t size, tn_str *rendered, tn_arena *arena)
{
    tn_value parsed;
    tn_str printed;
    if (!tn_value_parse(rule, style, text, &parsed, rendered ? &printed : NULL, arena))
        return false;
    if (value)
        memcpy(value, &parsed, size);
    if (rendered)
        *rendered = printed;
    return true;
}

TN_INLINE int64_t tn_with_sign(uint64_t magnitude, bool negative)
{
    return (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
}

/* Quick with 17 to 19 digits, and with zeros in front. */
bool tn_read_long_int(const tn_number_style *style, tn_str text, tn_value *value, tn_str *rendered, tn_arena *arena);

TN_INLINE bool tn_read_int(const tn_number_style *style, tn_str text, int64_t *value, tn_str *rendered, tn_arena *arena)
{
    bool negative = text.ptr[0] == '-';
    const char *digits = text.ptr + negative;
    size_t count = text.len - negative, run = (size_t)__builtin_ctz(~tn_digit_bits(digits, '0'));
    if (TN_LIKELY(count - 1 < run && (!rendered || ((digits[0] != '0') | (text.len == 1))))) {
        if (value)
            *value = tn_with_sign(tn_digits_value(digits, count), negative);
        if (rendered)
            *rendered = text;
        return true;
    }
    tn_value parsed;
    tn_str printed;
    if (!tn_read_long_int(style, text, &parsed, rendered ? &printed : NULL, arena))
        return false;
    if (value)
        *value = parsed.integer;
    if (rendered)
        *rendered = printed;
    return true;
}

/* The numeral with a point and `places` digits after it, cut or filled with zeros. */
TN_INLINE tn_str tn_numeral_text(const tn_numeral *numeral, char mark, size_t places, tn_arena *arena)
{
    const char *start = numeral->digits - numeral->negative;
    size_t point = numeral->negative + numeral->whole, length = point + (places != 0) + places;
    if (TN_LIKELY(mark == '.' && places <= numeral->places))
        return (tn_str){start, length};
    char *copy = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
    memcpy(copy, start, 32);
    copy[point] = '.';
    memset(copy + point + 1 + numeral->places, '0', 16);
    if (places > 16)
        memset(copy + point + 1 + numeral->places, '0', 40);
    return tn_arena_keep(arena, copy + length);
}

/* Most files give every value of a column all its places, and then the mark's position is known beforehand. */
TN_INLINE bool tn_full_decimal_scan(tn_type type, char mark, tn_str text, tn_numeral *numeral)
{
    bool negative = text.ptr[0] == '-';
    const char *digits = text.ptr + negative;
    size_t places = (size_t)type.scale, length = text.len - negative, whole = length - places - 1;
    if (!places || places > 14 || whole - 1 >= TN_MIN((size_t)(type.precision - type.scale), 15 - places))
        return false;
    uint32_t is_digit = tn_digit_bits(digits, '0') ^ UINT32_C(1) << whole;
    *numeral = (tn_numeral){.digits = digits, .whole = whole, .places = places, .negative = negative};
    return (size_t)__builtin_ctz(~is_digit) >= length && digits[whole] == mark &&
           (digits[0] != '0') | (whole + negative == 1);
}

TN_INLINE bool tn_decimal_scan(tn_type type, char mark, tn_str text, tn_numeral *numeral)
{
    size_t most_whole = (size_t)(type.precision - type.scale);
    return TN_LIKELY(tn_full_decimal_scan(type, mark, text, numeral)) ||
           (tn_numeral_scan(text, mark, type.precision < 16 ? 16 : 31, numeral) && numeral->whole <= most_whole &&
            numeral->places <= (size_t)type.scale && (!numeral->negative | (numeral->nonzero != 0)));
}

TN_INLINE bool tn_read_decimal(const tn_value_rule *rule, const tn_number_style *style, tn_str text, int64_t *value,
                               tn_str *rendered, tn_arena *arena)
{
    tn_numeral numeral;
    size_t scale = (size_t)rule->type.scale;
    if (TN_UNLIKELY(!tn_decimal_scan(rule->type, style->mark, text, &numeral) || numeral.whole > 16))
        return tn_read_unusual(rule, style, text, value, sizeof *value, rendered, arena);
    if (value && scale && scale < 7 && TN_LIKELY(numeral.places == scale && numeral.whole < 8 - scale)) {
        /* All in one word, where the whole part moves up over the mark. */
        uint64_t word = tn_load64(numeral.digits) << 8 * (7 - scale - numeral.whole);
        uint64_t places = UINT64_MAX << (64 - 8 * scale);
        *value = tn_with_sign(tn_word_value((word & places) | (word << 8 & ~places)), numeral.negative);
    } else if (value && scale <= 8) {
        uint64_t places = tn_low_bytes(tn_load64(numeral.digits + numeral.whole + 1), numeral.places);
        uint64_t fraction = scale ? tn_word_value(places << (64 - 8 * scale)) : 0;
        *value = tn_with_sign(tn_digits_value(numeral.digits, numeral.whole) * tn_power_of_ten(scale) + fraction,
                              numeral.negative);
    } else if (value) {
        *value = tn_with_sign(tn_numeral_digits(&numeral) * tn_power_of_ten(scale - numeral.places), numeral.negative);
    }
    if (rendered)
        *rendered = tn_numeral_text(&numeral, style->mark, scale, arena);
    return true;
}

TN_INLINE bool tn_read_decimal128(const tn_value_rule *rule, const tn_number_style *style, tn_str text,
                                  tn_int128 *value, tn_str *rendered, tn_arena *arena)
{
    tn_numeral numeral;
    size_t scale = (size_t)rule->type.scale;
    if (TN_UNLIKELY(!tn_decimal_scan(rule->type, style->mark, text, &numeral) ||
                    (value && numeral.whole + numeral.places > TN_NARROW_PRECISION)))
        return tn_read_unusual(rule, style, text, value, sizeof *value, rendered, arena);
    if (value)
        *value = tn_with_sign(tn_numeral_digits(&numeral), numeral.negative) *
                 (tn_int128)(scale < 20 ? tn_power_of_ten(scale - numeral.places)
                                        : tn_wide_power_of_ten(scale - numeral.places));
    if (rendered)
        *rendered = tn_numeral_text(&numeral, style->mark, scale, arena);
    return true;
}

/* A double keeps any 15 digits and a float any 6, so a numeral with no more is
 * already the shortest, once its last zeros are gone. Gives how many places that
 * leaves, or 0 if the default text has to be computed. */
TN_INLINE size_t tn_shortest_places(const tn_numeral *numeral, size_t safe_digits)
{
    size_t end = 32 - (size_t)__builtin_clz(numeral->nonzero | 1U << (numeral->whole - 1));
    size_t digits = end - (end > numeral->whole);
    bool needs_exponent = (numeral->nonzero & -numeral->nonzero) > 1U << 5; /* below 0.0001 */
    return ((digits > safe_digits) | needs_exponent) ? 0 : TN_MAX(digits - numeral->whole, 1);
}

/* `digits` is tn_numeral_digits(). */
TN_INLINE bool tn_numeral_double(const tn_numeral *numeral, uint64_t digits, double *value)
{
    double magnitude;
    if (TN_LIKELY(numeral->whole + numeral->places <= 15)) /* Both operands are exact. */
        magnitude = (double)(int64_t)digits / (double)(int64_t)tn_power_of_ten(numeral->places);
    else if (!tn_double_from_digits(digits, -(int)numeral->places, &magnitude))
        return false;
    uint64_t bits = tn_load64(&magnitude) | (uint64_t)numeral->negative << 63;
    memcpy(value, &bits, sizeof bits);
    return true;
}

TN_INLINE bool tn_read_real(const tn_value_rule *rule, const tn_number_style *style, tn_str text, bool is_float,
                            void *value, tn_str *rendered, tn_arena *arena)
{
    tn_numeral numeral;
    double number = 0;
    size_t places = 1, size = is_float ? sizeof(float) : sizeof(double);
    bool usual = tn_numeral_scan(text, style->mark, 31, &numeral);
    if (usual && rendered)
        places = tn_shortest_places(&numeral, is_float ? 6 : 15);
    uint64_t digits = 0;
    if (usual && (value || !places)) {
        usual = numeral.whole + numeral.places <= 19;
        digits = usual ? tn_numeral_digits(&numeral) : 0;
        usual =
            usual && tn_numeral_double(&numeral, digits, &number) && !(is_float && tn_halfway_between_floats(number));
    }
    if (TN_UNLIKELY(!usual))
        return tn_read_unusual(rule, style, text, value, size, rendered, arena);
    float single = (float)number;
    if (value)
        memcpy(value, is_float ? (void *)&single : (void *)&number, size);
    if (rendered && TN_LIKELY(places)) {
        *rendered = tn_numeral_text(&numeral, style->mark, places, arena);
    } else if (rendered) {
        char *at = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
        char *end = is_float ? tn_print_float(at, single)
                             : tn_reprint_double(at, number, style->mark == '.' ? digits : 0, numeral.places);
        *rendered = end ? tn_arena_keep(arena, end) : text;
    }
    return true;
}

TN_INLINE bool tn_read_double(const tn_value_rule *rule, const tn_number_style *style, tn_str text, double *value,
                              tn_str *rendered, tn_arena *arena)
{
    return tn_read_real(rule, style, text, false, value, rendered, arena);
}

TN_INLINE bool tn_read_float(const tn_value_rule *rule, const tn_number_style *style, tn_str text, float *value,
                             tn_str *rendered, tn_arena *arena)
{
    return tn_read_real(rule, style, text, true, value, rendered, arena);
}

/* The first character chooses the one word that the text could be, or be the initial of. */
TN_INLINE bool tn_bool_scan(tn_str text, bool *truth)
{
    static const struct {
        char word[6];
        unsigned char length;
        bool truth;
    } words[32] = {['t' % 32] = {"true", 4, true},   ['y' % 32] = {"yes", 3, true}, ['1' % 32] = {"1", 1, true},
                   ['f' % 32] = {"false", 5, false}, ['n' % 32] = {"no", 2, false}, ['0' % 32] = {"0", 1, false}};
    uint64_t given = tn_load64(text.ptr), lower = given | (given & 0x4040404040404040) >> 1;
    size_t index = given % 32, length = words[index].length;
    *truth = words[index].truth;
    return (length != 0) & ((text.len == length) | (text.len == 1)) &
           (tn_low_bytes(lower ^ tn_load64(&words[index]), text.len % 8) == 0);
}

TN_INLINE bool tn_read_bool(const tn_value_rule *rule, tn_str text, bool *value, tn_str *rendered, tn_arena *arena)
{
    bool truth;
    if (TN_UNLIKELY(!tn_bool_scan(text, &truth)))
        return tn_read_unusual(rule, &tn_plain_numbers, text, value, sizeof *value, rendered, arena);
    if (value)
        *value = truth;
    if (rendered)
        *rendered = tn_bool_text(truth);
    return true;
}

TN_INLINE bool tn_civil_scan(const char *year, const char *month, const char *day, tn_civil *date)
{
    *date = (tn_civil){tn_two_digits_value(year) * 100 + tn_two_digits_value(year + 2), tn_two_digits_value(month),
                       tn_two_digits_value(day)};
    return tn_civil_valid(date->year, date->month, date->day);
}

TN_INLINE bool tn_shape_scan(const tn_date_shape *shape, tn_str text, tn_civil *date)
{
    uint32_t fits = tn_pattern_bits(text.ptr, shape->pattern.ptr);
    if (shape->pattern.len > 16)
        fits |= tn_pattern_bits(text.ptr + 16, shape->pattern.ptr + 16) << 16;
    return text.len == shape->pattern.len && (~fits & ((UINT32_C(1) << shape->pattern.len) - 1)) == 0 &&
           tn_civil_scan(text.ptr + shape->year, text.ptr + shape->month, text.ptr + shape->day, date);
}

/* `shape` is that of the rule's first format, or NULL for a rule with none. */
TN_INLINE bool tn_read_date(const tn_value_rule *rule, const tn_date_shape *shape, tn_str text, int32_t *value,
                            tn_str *rendered, tn_arena *arena)
{
    tn_civil date;
    if (TN_UNLIKELY(!tn_shape_scan(shape ? shape : &tn_iso_date_shape, text, &date)))
        return tn_read_unusual(rule, &tn_plain_numbers, text, value, sizeof *value, rendered, arena);
    if (value)
        *value = tn_days_from_civil(date.year, date.month, date.day);
    if (rendered)
        *rendered = shape ? tn_arena_keep(arena, tn_print_civil(tn_arena_reserve(arena, 10), date)) : text;
    return true;
}

TN_INLINE bool tn_read_shaped_timestamp(const tn_value_rule *rule, const tn_date_shape *shape, tn_str text,
                                        int64_t *value, tn_str *rendered, tn_arena *arena)
{
    tn_civil date;
    tn_time_of_day time = {shape->hour < 0 ? 0 : tn_two_digits_value(text.ptr + shape->hour),
                           shape->minute < 0 ? 0 : tn_two_digits_value(text.ptr + shape->minute),
                           shape->second < 0 ? 0 : tn_two_digits_value(text.ptr + shape->second), 0};
    if (TN_UNLIKELY(!tn_shape_scan(shape, text, &date) || !tn_time_valid(time)))
        return tn_read_unusual(rule, &tn_plain_numbers, text, value, sizeof *value, rendered, arena);
    int64_t micros = tn_timestamp_from_parts(tn_days_from_civil(date.year, date.month, date.day), time);
    if (value)
        *value = micros;
    if (rendered)
        *rendered = tn_arena_keep(arena, tn_print_timestamp(tn_arena_reserve(arena, TN_VALUE_TEXT_MAX), micros));
    return true;
}

/* For a rule with no format: 2024-03-15 10:30:00, optionally with a 'T', up to six places, or a 'Z'. */
TN_INLINE bool tn_read_timestamp(const tn_value_rule *rule, tn_str text, int64_t *value, tn_str *rendered,
                                 tn_arena *arena)
{
    const char *at = text.ptr, *pattern = TN_STR("0000-00-00 00:00:00.000000").ptr;
    uint32_t fits = tn_pattern_bits(at, pattern) | tn_pattern_bits(at + 16, pattern + 16) << 16;
    fits |= (uint32_t)(at[10] == 'T') << 10;
    size_t length = text.len < 19 ? 0 : text.len - (at[text.len - 1] == 'Z');
    tn_civil date;
    tn_time_of_day time = {tn_two_digits_value(at + 11), tn_two_digits_value(at + 14), tn_two_digits_value(at + 17), 0};
    if (TN_UNLIKELY(length - 19 > 7 || length == 20 || (~fits & ((UINT32_C(1) << length) - 1)) != 0 ||
                    !tn_civil_scan(at, at + 5, at + 8, &date) || !tn_time_valid(time)))
        return tn_read_unusual(rule, &tn_plain_numbers, text, value, sizeof *value, rendered, arena);
    /* The point is the lowest byte, and is cleared with what is not a digit's value. */
    uint64_t fraction = tn_low_bytes(tn_load64(at + 19), length - 19) & 0x0f0f0f0f0f0f0f00;
    if (value) {
        time.micro = (int)tn_word_value(fraction << 8);
        *value = tn_timestamp_from_parts(tn_days_from_civil(date.year, date.month, date.day), time);
    }
    if (rendered) {
        length = 27 - (size_t)__builtin_clzll(fraction | 1) / 8 - (fraction == 0);
        *rendered = (tn_str){at, length};
        if (at[10] == 'T') {
            char *copy = memcpy(tn_arena_reserve(arena, 32), at, 32);
            copy[10] = ' ';
            *rendered = tn_arena_keep(arena, copy + length);
        }
    }
    return true;
}

#endif
