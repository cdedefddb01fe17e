/* The few Unicode functions that any job may need, from tables and with no library.
 * Bytes that are not valid UTF-8 pass through unchanged, and count as one column each. */
#ifndef TENON_BASE_UNICODE_H
#define TENON_BASE_UNICODE_H

#include <tenon/base/buffer.h>

/* Terminal columns, of text that has no control characters. */
size_t tn_display_width(tn_str text);

/* Text that is equal when the originals differ only in letter case or Unicode form. */
tn_str tn_fold_case(tn_arena *arena, tn_str text);

/* The same, and also without spaces, invisible characters or leading zeros. */
tn_str tn_fold_loosely(tn_arena *arena, tn_str text);

/* Reads the character at `at`, whose length tn_utf8_char_length() gave. */
TN_INLINE uint32_t tn_unicode_read(const char *at, size_t length)
{
    uint32_t code = (unsigned char)*at & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)at[i] & 0x3fU);
    return code;
}

/* Writes a character as one to four bytes of UTF-8, and returns the end. */
TN_INLINE char *tn_unicode_put(char *at, uint32_t code)
{
    if (code < 0x80) {
        *at = (char)code;
        return at + 1;
    }
    int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *at++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return at;
}

#endif
