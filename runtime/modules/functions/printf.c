/* Prints and pads one field of printf(). */
#include <tenon/functions/printf.h>

#include <inttypes.h>
#include <tenon/functions/number.h>
#include <tenon/value/print.h>

enum { FIELD_DEFAULT_PLACES = 6 };

/* What a field holds, in order. */
typedef struct field_parts {
    char sign; /* or 0 */
    size_t leading_zeros;
    tn_str body;
    size_t length; /* of the body, in characters */
    size_t trailing_zeros;
} field_parts;

static char *field_fill(char *at, char byte, size_t count)
{
    return count ? (char *)memset(at, byte, count) + count : at;
}

static tn_str field_lay_out(tn_eval *ev, const tn_fn_field *field, field_parts parts)
{
    size_t extra = (parts.sign != 0) + parts.leading_zeros + parts.trailing_zeros, width = (size_t)field->width;
    size_t gap = width - TN_MIN(width, parts.length + extra);
    bool zeros = field->zeros && !field->left && field->letter != 's';
    char *at = field_fill(tn_fn_room(ev, gap + extra + parts.body.len), ' ', field->left || zeros ? 0 : gap);
    *at = parts.sign;
    at = field_fill(at + (parts.sign != 0), '0', parts.leading_zeros + (zeros ? gap : 0));
    at = field_fill(tn_put(at, parts.body), '0', parts.trailing_zeros);
    return tn_arena_keep(&ev->arena, field_fill(at, ' ', field->left ? gap : 0));
}

static tn_str field_with_thousands(tn_eval *ev, tn_str number)
{
    size_t whole = 0;
    while (whole < number.len && number.ptr[whole] >= '0' && number.ptr[whole] <= '9')
        whole++;
    char *at = tn_fn_room(ev, number.len + whole / 3);
    for (size_t i = 0; i < number.len; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *at++ = ',';
        *at++ = number.ptr[i];
    }
    return tn_arena_keep(&ev->arena, at);
}

static tn_str field_number(tn_eval *ev, const tn_fn_field *field, bool negative, field_parts parts)
{
    parts.sign = (char)(negative ? '-' : field->plus ? '+' : field->space ? ' ' : 0);
    parts.body = field->thousands ? field_with_thousands(ev, parts.body) : parts.body;
    parts.length = parts.body.len;
    return field_lay_out(ev, field, parts);
}

tn_str tn_fn_format_text(tn_eval *ev, const tn_fn_field *field, tn_str text)
{
    tn_str body = field->precision < 0 ? text : tn_fn_left(text, field->precision);
    return field->width ? field_lay_out(ev, field, (field_parts){.body = body, .length = tn_fn_length(body)}) : body;
}

static tn_str field_whole(tn_eval *ev, const tn_fn_field *field, int64_t number)
{
    bool is_decimal = field->letter == 'd' || field->letter == 'i';
    const char *format = field->letter == 'o' ? "%" PRIo64 : field->letter == 'x' ? "%" PRIx64 : "%" PRIX64;
    tn_str body = is_decimal ? tn_arena_keep(&ev->arena,
                                             tn_print_unsigned(tn_fn_room(ev, TN_VALUE_TEXT_MAX), tn_magnitude(number)))
                             : tn_arena_printf(&ev->arena, format, (uint64_t)number);
    size_t least = (size_t)TN_MAX(field->precision, 0);
    return field_number(ev, field, is_decimal && number < 0,
                        (field_parts){.leading_zeros = least - TN_MIN(least, body.len), .body = body});
}

static int field_places(const tn_fn_field *field)
{
    return field->precision < 0 ? FIELD_DEFAULT_PLACES : field->precision;
}

/* `scale` is at most the field's places. */
static tn_str field_fixed(tn_eval *ev, const tn_fn_field *field, bool negative, tn_uint128 digits, int scale)
{
    size_t missing = (size_t)(field_places(field) - scale);
    char *at = tn_print_decimal128(tn_fn_room(ev, TN_VALUE_TEXT_MAX), (tn_int128)digits, scale);
    *at = '.';
    tn_str body = tn_arena_keep(&ev->arena, at + (scale == 0 && missing > 0));
    return field_number(ev, field, negative, (field_parts){.body = body, .trailing_zeros = missing});
}

tn_str tn_fn_format_exact(tn_eval *ev, const tn_fn_field *field, tn_int128 digits, int scale)
{
    if (field->letter != 'f')
        return field_whole(ev, field, (int64_t)digits);
    int kept = TN_MIN(field_places(field), scale);
    tn_int128 rounded = kept < scale ? tn_fn_drop_digits(digits, scale - kept, TN_FN_HALF_AWAY) : digits;
    return field_fixed(ev, field, rounded < 0, tn_fn_magnitude(rounded), kept);
}

/* The digits that libc would print, of a size from 2^-60 up to 2^52, with up to 18 places. */
static tn_uint128 field_fixed_digits(double size, int places)
{
    const uint64_t bits = tn_load64(&size), hidden_bit = UINT64_C(1) << 52;
    int shift = 1075 - (int)(bits >> 52);
    tn_uint128 scaled = (tn_uint128)(hidden_bit | (bits & (hidden_bit - 1))) * tn_power_of_ten((size_t)places);
    return (scaled + ((tn_uint128)1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
}

tn_str tn_fn_format_double(tn_eval *ev, const tn_fn_field *field, double number)
{
    int places = field_places(field);
    if (field->letter == 'f' && places <= 18 && fabs(number) >= 0x1p-60 && fabs(number) < 0x1p52)
        return field_fixed(ev, field, number < 0, field_fixed_digits(fabs(number), places), places);
    const char format[] = {'%', '.', '*', field->letter, '\0'};
    tn_str body = tn_arena_printf(&ev->arena, format, places, fabs(number));
    return field_number(ev, field, signbit(number), (field_parts){.body = body});
}
