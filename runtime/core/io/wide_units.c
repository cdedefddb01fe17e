/* Converts UTF-16 and UTF-32. */
#include <tenon/io/encoding.h>

#include "core/io/converter.h"

#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>

enum {
    UNITS_MARK = 0xfeff,
    UNITS_HIGH_HALF = 0xd800,
    UNITS_LOW_HALF = 0xdc00,
    UNITS_HALF_COUNT = 0x400,
    UNITS_FIRST_PAIRED = 0x10000,
    UNITS_LAST_CODE = 0x10ffff,
};

typedef struct units_converter {
    tn_converter converter;
    size_t unit;
    tn_byte_order order;
} units_converter;

TN_INLINE uint32_t units_swap(uint32_t value, size_t unit, bool is_big)
{
    return is_big ? __builtin_bswap32(value) >> (32 - 8 * unit) : value;
}

TN_INLINE uint32_t units_read(const char *at, size_t unit, bool is_big)
{
    return units_swap((uint32_t)tn_low_bytes(tn_load64(at), unit), unit, is_big);
}

TN_INLINE char *units_put(char *at, uint32_t value, size_t unit, bool is_big)
{
    value = units_swap(value, unit, is_big);
    memcpy(at, &value, sizeof value);
    return at + unit;
}

/* The mark passes through as a character, which readers skip as they do UTF-8's. */
static bool units_decode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    units_converter *units = (units_converter *)converter;
    const char *from = text->ptr, *end = from + text->len;
    size_t unit = units->unit;
    if (units->order == TN_ORDER_MARKED && text->len >= unit)
        units->order = units_read(from, unit, true) == UNITS_MARK ? TN_ORDER_BIG : TN_ORDER_LITTLE;
    bool is_big = units->order == TN_ORDER_BIG, is_valid = true;
    char *to = tn_buffer_reserve(into, 2 * text->len);
    while ((size_t)(end - from) >= unit) {
        uint32_t code = units_read(from, unit, is_big);
        size_t length = unit;
        if (TN_UNLIKELY(code >= UNITS_HIGH_HALF)) {
            if (unit == 2 && code < UNITS_LOW_HALF) {
                length = 4;
                if (end - from < 4)
                    break;
                uint32_t low = units_read(from + 2, unit, is_big) - UNITS_LOW_HALF;
                if (low < UNITS_HALF_COUNT)
                    code = UNITS_FIRST_PAIRED + (code - UNITS_HIGH_HALF) * UNITS_HALF_COUNT + low;
            }
            is_valid = code >= UNITS_LOW_HALF + UNITS_HALF_COUNT && code <= UNITS_LAST_CODE;
            if (!is_valid)
                break;
        }
        to = tn_unicode_put(to, code);
        from += length;
    }
    return tn_converted(text, from, into, to, is_valid);
}

static bool units_encode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    const units_converter *units = (units_converter *)converter;
    const char *from = text->ptr, *end = from + text->len;
    size_t unit = units->unit;
    bool is_big = units->order == TN_ORDER_BIG;
    char *to = tn_buffer_reserve(into, unit * text->len);
    while (from < end) {
        size_t length = (unsigned char)*from < 0x80 ? 1 : tn_utf8_char_length(from, end);
        if (!length)
            break;
        uint32_t code = tn_unicode_read(from, length);
        if (unit == 2 && code >= UNITS_FIRST_PAIRED) {
            to = units_put(to, UNITS_HIGH_HALF + (code - UNITS_FIRST_PAIRED) / UNITS_HALF_COUNT, unit, is_big);
            code = UNITS_LOW_HALF + code % UNITS_HALF_COUNT;
        }
        to = units_put(to, code, unit, is_big);
        from += length;
    }
    return tn_converted(text, from, into, to, from == end);
}

tn_converter *tn_wide_units_open(size_t unit, tn_byte_order order, tn_direction direction)
{
    units_converter *units = tn_alloc(sizeof *units);
    units->converter.convert = direction == TN_ENCODE ? units_encode : units_decode;
    units->converter.needs_mark = order == TN_ORDER_MARKED;
    units->unit = unit;
    units->order = order;
    return &units->converter;
}
