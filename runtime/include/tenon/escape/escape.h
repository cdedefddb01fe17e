/* What the escapes of JSON, XML and workbooks have in common. */
#ifndef TENON_ESCAPE_ESCAPE_H
#define TENON_ESCAPE_ESCAPE_H

#include <tenon/base.h>

/* The value of four hexadecimal digits, or -1. */
TN_INLINE int32_t tn_hex_unit(const char *at)
{
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        unsigned digit = (unsigned)at[i] - '0', letter = ((unsigned)at[i] | 0x20) - 'a';
        if (digit > 9 && letter > 5)
            return -1;
        unit = unit * 16 + (int32_t)(digit <= 9 ? digit : letter + 10);
    }
    return unit;
}

TN_INLINE char *tn_put_hex_unit(char *at, uint32_t unit)
{
    for (int shift = 12; shift >= 0; shift -= 4)
        *at++ = "0123456789ABCDEF"[unit >> shift & 15];
    return at;
}

/* The unit that a workbook's _xHHHH_ at `at` stands for, or -1. */
TN_INLINE int32_t tn_xlsx_escape_at(const char *at, const char *end)
{
    return end - at >= 7 && at[0] == '_' && at[1] == 'x' && at[6] == '_' ? tn_hex_unit(at + 2) : -1;
}

TN_INLINE bool tn_is_surrogate(int32_t unit)
{
    return unit >= 0xd800 && unit < 0xe000;
}

/* The character that two units make, or -1 if they are no pair. */
TN_INLINE int32_t tn_join_surrogates(int32_t high, int32_t low)
{
    return high < 0xdc00 && low >= 0xdc00 && low < 0xe000 ? 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff) : -1;
}

/* Spellings that mean nothing special to other XML parsers. They tell Tenon's reader an empty string from a null,
 * and a line break at the start of a value from indentation. */
#define TN_XML_EMPTY_TEXT "<!---->"
#define TN_XML_EMPTY_ATTRIBUTE " =\"\""
#define TN_XML_LINE_BREAK "&#10;"

/* JSON's short escapes, and the byte that each stands for. */
#define TN_JSON_ESCAPE_LETTERS "\"\\/bfnrt"
#define TN_JSON_ESCAPED_BYTES "\"\\/\b\f\n\r\t"

/* The bytes that cannot stand in a JSON string as they are. */
TN_INLINE tn_bytes16 tn_json_special(tn_bytes16 bytes)
{
    return (tn_bytes16)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

/* Copies `*text` to padded room up to its first byte that `special` picks out, and leaves the rest in `*text`. */
TN_INLINE char *tn_put_until(char *at, tn_str *text, tn_bytes16 (*special)(tn_bytes16))
{
    size_t size = 0;
    for (; size < text->len; size += 16) {
        tn_bytes16 bytes = *(const tn_bytes16 *)(text->ptr + size);
        *(tn_bytes16 *)(at + size) = bytes;
        uint32_t found = tn_byte_mask(special(bytes));
        if (found) {
            size += (size_t)__builtin_ctz(found);
            break;
        }
    }
    size = TN_MIN(size, text->len);
    *text = (tn_str){text->ptr + size, text->len - size};
    return at + size;
}

#endif
