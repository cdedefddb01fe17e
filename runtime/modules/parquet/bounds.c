/* The least and greatest values of a column chunk, by which readers pass over row groups. */
#include <tenon/parquet/write.h>

#include "modules/parquet/writer.h"

/* A longer string is cut to a bound that is not exact, so that long texts do not swell the footer. */
enum { BOUNDS_LONGEST_TEXT = 128 };

static tn_pq_range bounds_of_integers(const int64_t *numbers, size_t count)
{
    tn_pq_range range = {numbers[0], numbers[0]};
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++) {
        if (TN_RARELY(numbers[i] < range.least))
            range.least = numbers[i];
        range.greatest = TN_MAX(range.greatest, numbers[i]);
    }
    return range;
}

/* The format wants a bound of zero to take in both zeros. */
static tn_pq_range bounds_of_reals(const int64_t *numbers, size_t count)
{
    double least = __builtin_inf(), greatest = -least;
    for (size_t i = 0; i < count; i++) {
        double real;
        memcpy(&real, &numbers[i], sizeof real);
        least = TN_MIN(real, least);
        greatest = TN_MAX(real, greatest);
    }
    tn_pq_range range;
    memcpy(&range.least, &(double){least == 0 ? -0.0 : least}, sizeof(double));
    memcpy(&range.greatest, &(double){greatest == 0 ? 0.0 : greatest}, sizeof(double));
    return range;
}

/* The first eight bytes, as a number that orders as they do. `sign` flips the top bit of a decimal. */
TN_INLINE uint64_t bounds_prefix(tn_str text, uint64_t sign)
{
    return __builtin_bswap64(tn_low_bytes(tn_load64(text.ptr), TN_MIN(text.len, (size_t)8))) ^ sign;
}

/* Cuts between characters. */
static tn_str bounds_shorten(tn_str text)
{
    size_t length = TN_MIN(text.len, (size_t)BOUNDS_LONGEST_TEXT);
    while (length < text.len && (text.ptr[length] & 0xc0) == 0x80)
        length--;
    return (tn_str){text.ptr, length};
}

/* Makes a prefix greater than all texts that start with it, and keeps it valid UTF-8: the last byte that is ASCII or
 * ends a character, and has a successor of its own kind, goes up by one. Returns false if there is none. */
static bool bounds_raise(tn_buffer *prefix)
{
    for (bool ends_character = true; prefix->at > prefix->data; prefix->at--) {
        const unsigned char byte = (unsigned char)prefix->at[-1];
        if (ends_character && byte != 0x7f && byte != 0xbf) {
            prefix->at[-1]++;
            return true;
        }
        ends_character = (byte & 0xc0) != 0x80;
    }
    return false;
}

static void bounds_of_texts(tn_pq_column_chunk *chunk, const tn_pq_values *values, uint64_t sign)
{
    tn_str text = {values->text.ptr, values->lengths[0]}, least = text, greatest = text;
    uint64_t low = bounds_prefix(text, sign), high = low;
    for (size_t i = 1; i < values->count; i++) {
        text = (tn_str){text.ptr + text.len, values->lengths[i]};
        const uint64_t prefix = bounds_prefix(text, sign);
        if (TN_UNLIKELY(prefix <= low) && (prefix < low || tn_str_compare(text, least) < 0)) {
            least = text;
            low = prefix;
        }
        if (TN_UNLIKELY(prefix >= high) && (prefix > high || tn_str_compare(text, greatest) > 0)) {
            greatest = text;
            high = prefix;
        }
    }
    chunk->is_least_exact = least.len <= BOUNDS_LONGEST_TEXT;
    chunk->is_greatest_exact = greatest.len <= BOUNDS_LONGEST_TEXT;
    tn_buffer_append(&chunk->least, least.ptr, bounds_shorten(least).len);
    tn_buffer_append(&chunk->greatest, greatest.ptr, bounds_shorten(greatest).len);
    chunk->has_bounds = chunk->is_greatest_exact || bounds_raise(&chunk->greatest);
}

tn_pq_range tn_pq_find_bounds(tn_pq_column_chunk *chunk, const tn_pq_values *values, tn_type type)
{
    tn_buffer_cut(&chunk->least, 0);
    tn_buffer_cut(&chunk->greatest, 0);
    if (!values->numbers) {
        bounds_of_texts(chunk, values, type.kind == TN_DECIMAL ? (uint64_t)1 << 63 : 0);
        return (tn_pq_range){0, 0};
    }
    const tn_pq_range range = type.kind == TN_DOUBLE || type.kind == TN_FLOAT
                                  ? bounds_of_reals(values->numbers, values->count)
                                  : bounds_of_integers(values->numbers, values->count);
    tn_pq_put_plain(&chunk->least, &(tn_pq_values){.count = 1, .numbers = &range.least}, 1, type);
    tn_pq_put_plain(&chunk->greatest, &(tn_pq_values){.count = 1, .numbers = &range.greatest}, 1, type);
    chunk->has_bounds = chunk->is_least_exact = chunk->is_greatest_exact = true;
    return range;
}
