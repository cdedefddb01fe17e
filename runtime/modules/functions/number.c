/* Arithmetic on decimals that need more than 64 bits, and the messages for overflow. */
#include <tenon/functions/number.h>

#include <stdlib.h>
#include <tenon/value/print.h>

#define NUMBER_WIDE_MAX ((tn_int128)(~(tn_uint128)0 >> 1))

typedef struct number_text {
    char bytes[TN_VALUE_TEXT_MAX + 1 + TN_PADDING];
} number_text;

static const char *number_show_exact(number_text *text, tn_int128 digits, int scale)
{
    *tn_print_decimal128(text->bytes, digits, scale) = '\0';
    return text->bytes;
}

static const char *number_show_real(number_text *text, double number)
{
    *tn_print_double(text->bytes, number) = '\0';
    return text->bytes;
}

static void number_fail(tn_eval *ev, const char *a, char operation, const char *b, bool by_zero)
{
    const char *problem = operation == '^' ? "has no finite result" : "overflows";
    tn_eval_fail(ev, "%s %c %s %s", a, operation, b, by_zero && operation != '^' ? "is a division by zero" : problem);
}

void tn_fn_fail_exact(tn_eval *ev, tn_int128 a, int scale_a, char operation, tn_int128 b, int scale_b)
{
    number_text left, right;
    number_fail(ev, number_show_exact(&left, a, scale_a), operation, number_show_exact(&right, b, scale_b),
                b == 0 && (operation == '/' || operation == '%'));
}

void tn_fn_fail_real(tn_eval *ev, double a, char operation, double b)
{
    number_text left, right;
    number_fail(ev, number_show_real(&left, a), operation, number_show_real(&right, b), b == 0);
}

void tn_fn_fail_call(tn_eval *ev, const char *name, double argument)
{
    number_text text;
    tn_eval_fail(ev, "%s(%s) has no finite result", name, number_show_real(&text, argument));
}

static void number_fail_cast(tn_eval *ev, const char *number, const char *type)
{
    tn_eval_fail(ev, "%s does not fit %s without losing digits; round it first, or use a wider type", number, type);
}

void tn_fn_fail_exact_cast(tn_eval *ev, tn_int128 digits, int scale, const char *type)
{
    number_text text;
    number_fail_cast(ev, number_show_exact(&text, digits, scale), type);
}

void tn_fn_fail_real_cast(tn_eval *ev, double number, const char *type)
{
    number_text text;
    number_fail_cast(ev, number_show_real(&text, number), type);
}

static tn_int128 number_signed(tn_uint128 size, bool negative)
{
    return (tn_int128)(negative ? -size : size);
}

/* Unsigned, since clang checks a signed product by a call that libgcc lacks. */
bool tn_fn_wide_product(tn_int128 a, tn_int128 b, tn_int128 *product)
{
    tn_uint128 size;
    if (__builtin_mul_overflow(tn_fn_magnitude(a), tn_fn_magnitude(b), &size) || size > (tn_uint128)NUMBER_WIDE_MAX)
        return false;
    *product = number_signed(size, (a < 0) != (b < 0));
    return true;
}

/* An operand may pass 127 bits once it has the other's scale, and still leave a difference that fits. */
bool tn_fn_wide_sum(tn_eval *ev, tn_int128 a, int scale_a, char operation, tn_int128 b, int scale_b, tn_int128 *result)
{
    int scale = TN_MAX(scale_a, scale_b);
    tn_uint128 left = 0, right = 0, size = 0;
    bool fits = !__builtin_mul_overflow(tn_fn_magnitude(a), tn_wide_power_of_ten((size_t)(scale - scale_a)), &left) &&
                !__builtin_mul_overflow(tn_fn_magnitude(b), tn_wide_power_of_ten((size_t)(scale - scale_b)), &right);
    bool right_negative = (b < 0) != (operation == '-');
    if ((a < 0) == right_negative)
        fits = fits && !__builtin_add_overflow(left, right, &size);
    else
        size = left > right ? left - right : right - left;
    *result = number_signed(size, left > right ? a < 0 : right_negative);
    return TN_FN_HOLDS(fits && size < tn_wide_power_of_ten(TN_FN_MOST_DIGITS),
                       tn_fn_fail_exact(ev, a, scale_a, operation, b, scale_b));
}

tn_int128 tn_fn_drop_wide_digits(tn_int128 digits, int count, tn_fn_rounding mode)
{
    tn_uint128 size = tn_fn_magnitude(digits), divisor = tn_wide_power_of_ten((size_t)count), half = divisor / 2;
    tn_uint128 kept = size / divisor, rest = size - kept * divisor;
    kept += tn_fn_rounds_up(mode, digits < 0, kept & 1, rest, (rest > half) - (rest < half));
    return number_signed(kept, digits < 0);
}

typedef struct number_division {
    tn_uint128 quotient, rest;
    bool overflows; /* the quotient has more than 38 digits */
} number_division;

/* Divides `size` with `zeros` appended, which may take far more than 128 bits. */
static number_division number_divide(tn_uint128 size, int zeros, tn_uint128 divisor)
{
    number_division result = {0, 0, false};
    for (int step = 16; step > 0; step /= 2)
        while (zeros >= step && size < tn_wide_power_of_ten((size_t)(TN_FN_MOST_DIGITS - step))) {
            size *= tn_power_of_ten((size_t)step);
            zeros -= step;
        }
    result.quotient = size / divisor;
    result.rest = size - result.quotient * divisor;
    for (; zeros > 0; zeros--) {
        result.overflows |= result.quotient >= tn_wide_power_of_ten(TN_FN_MOST_DIGITS - 1);
        result.quotient *= 10;
        /* Ten times the rest may not fit, so it is added up modulo the divisor. */
        tn_uint128 once = result.rest;
        for (int times = 1; times < 10; times++) {
            result.rest += once;
            result.quotient += result.rest >= divisor;
            result.rest -= result.rest >= divisor ? divisor : 0;
        }
    }
    return result;
}

bool tn_fn_wide_quotient(tn_eval *ev, tn_int128 a, int scale_a, tn_int128 b, int scale_b, int scale,
                         tn_int128 *quotient)
{
    tn_uint128 divisor = tn_fn_magnitude(b);
    if (divisor) {
        number_division result = number_divide(tn_fn_magnitude(a), scale - scale_a + scale_b, divisor);
        *quotient = number_signed(result.quotient + (2 * result.rest >= divisor), (a < 0) != (b < 0));
        if (!result.overflows && tn_fn_fits(*quotient, TN_FN_MOST_DIGITS))
            return true;
    }
    tn_fn_fail_exact(ev, a, scale_a, '/', b, scale_b);
    return false;
}

bool tn_fn_decimal_remainder(tn_eval *ev, tn_int128 a, int scale_a, tn_int128 b, int scale_b, tn_int128 *remainder)
{
    int scale = TN_MAX(scale_a, scale_b);
    tn_uint128 divisor = tn_fn_magnitude(tn_fn_decimal_key(b, scale - scale_b));
    if (!TN_FN_HOLDS(divisor != 0, tn_fn_fail_exact(ev, a, scale_a, '%', b, scale_b)))
        return false;
    *remainder = number_signed(number_divide(tn_fn_magnitude(a), scale - scale_a, divisor).rest, a < 0);
    return true;
}

bool tn_fn_round_whole(tn_eval *ev, tn_int128 digits, int scale, int64_t places, tn_fn_rounding mode, tn_int128 *whole)
{
    *whole = 0;
    if (places < scale - TN_FN_MOST_DIGITS)
        return true;
    bool fits = tn_fn_add_digits(tn_fn_drop_digits(digits, scale - (int)places, mode), (int)-places, whole) &&
                tn_fn_fits(*whole, TN_FN_MOST_DIGITS);
    return TN_FN_HOLDS(fits, tn_fn_fail_exact_cast(ev, digits, scale, "38 digits, once rounded,"));
}

bool tn_fn_round_int(tn_eval *ev, int64_t number, int64_t places, tn_fn_rounding mode, int64_t *rounded)
{
    tn_int128 whole = number;
    return (places >= 0 || tn_fn_round_whole(ev, number, 0, places, mode, &whole)) &&
           tn_fn_decimal_to_int(ev, whole, 0, rounded);
}

double tn_fn_round_double(double number, int64_t places, tn_fn_rounding mode)
{
    uint64_t zeros = tn_magnitude(places);
    double unit = zeros <= 19 ? (double)tn_power_of_ten(zeros) : pow(10, (double)zeros);
    double scaled = places < 0 ? number / unit : number * unit;
    double whole = mode == TN_FN_HALF_AWAY   ? round(scaled)
                   : mode == TN_FN_HALF_EVEN ? nearbyint(scaled)
                                             : trunc(scaled);
    double rounded = places >= 0 ? whole / unit : whole == 0 ? whole : whole * unit;
    return isfinite(rounded) ? rounded : number;
}

double tn_fn_nearest(tn_int128 digits, int scale, bool as_float)
{
    tn_uint128 size = tn_fn_magnitude(digits);
    double quick;
    if (size && size <= UINT64_MAX && !as_float && tn_double_from_digits((uint64_t)size, -scale, &quick))
        return digits < 0 ? -quick : quick;
    number_text text;
    const char *shown = number_show_exact(&text, digits, scale);
    return as_float ? strtof(shown, NULL) : strtod(shown, NULL);
}
