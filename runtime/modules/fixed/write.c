/* Pads a value to its width, counted in characters. */
#include <tenon/fixed/write.h>

static char *fixed_fill_with(char *at, char filler, size_t count)
{
    for (size_t done = 0; done < count; done += 16)
        *(tn_bytes16 *)(at + done) = (tn_bytes16){0} + (unsigned char)filler;
    return at + count;
}

bool tn_fixed_put(tn_eval *ev, char **at, tn_str text, size_t width, tn_fixed_align align, const char *column)
{
    size_t length = text.len;
    for (size_t done = 0; done < text.len; done += 16) {
        tn_bytes16 bytes = *(const tn_bytes16 *)(text.ptr + done);
        uint32_t within = (1U << TN_MIN(text.len - done, 16)) - 1;
        uint32_t continuations = tn_byte_mask((tn_bytes16)((bytes & 0xc0) == 0x80)) & within;
        if (TN_UNLIKELY(continuations))
            length -= (size_t)__builtin_popcount(continuations);
        if (TN_UNLIKELY(tn_byte_mask((tn_bytes16)((bytes == '\n') | (bytes == '\r'))) & within))
            return tn_eval_fail(ev,
                                "column '%s': %s holds a line break, which would end the row; remove it with replace()",
                                column, tn_arena_quote_computed(&ev->arena, text));
    }
    if (TN_UNLIKELY(length > width))
        return tn_eval_fail(ev,
                            "column '%s': %s has %zu characters, but its width is %zu; widen it, or cut it with left()",
                            column, tn_arena_quote_computed(&ev->arena, text), length, width);
    if (align == TN_FIXED_LEFT || !text.len) {
        *at = fixed_fill_with(tn_put(*at, text), ' ', width - length);
        return true;
    }
    size_t sign = align == TN_FIXED_ZEROS && *text.ptr == '-';
    **at = '-';
    char *start = fixed_fill_with(*at + sign, align == TN_FIXED_ZEROS ? '0' : ' ', width - length);
    *at = tn_put(start, (tn_str){text.ptr + sign, text.len - sign});
    return true;
}
