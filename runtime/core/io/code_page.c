/* Converts encodings that have one byte for each character. */
#include <tenon/io/encoding.h>

#include "core/io/converter.h"

#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>

enum { PAGE_WINDOW = 32, PAGE_UNDEFINED = 0x80 };

typedef struct page_converter {
    tn_converter converter;
    bool keeps_ascii;
    const uint16_t *characters;
    struct page_spelling {
        char bytes[3];        /* in UTF-8 */
        unsigned char length; /* or PAGE_UNDEFINED */
    } spellings[256];
    unsigned char byte_of[]; /* for encoding, by character; valid where `characters` agrees */
} page_converter;

/* Decodes one byte, with no branch. An undefined one writes nothing, and leaves its mark in `*seen`. */
TN_INLINE char *page_put(const page_converter *page, char *to, char byte, unsigned *seen)
{
    const struct page_spelling *spelling = &page->spellings[(unsigned char)byte];
    unsigned length = spelling->length;
    memcpy(to, spelling, sizeof *spelling);
    *seen |= length;
    return to + (length & 3);
}

static bool page_decode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    const page_converter *page = (page_converter *)converter;
    const char *from = text->ptr, *end = from + text->len;
    char *start = tn_buffer_reserve(into, TN_BYTEWISE_GROWTH * text->len), *to = start;
    uint32_t never_ascii = page->keeps_ascii ? 0 : UINT32_MAX;
    unsigned seen = 0;
    while (end - from >= PAGE_WINDOW) {
        const tn_bytes16 *window = (const tn_bytes16 *)from;
        uint32_t high = tn_byte_mask(window[0]) | tn_byte_mask(window[1]) << 16 | never_ascii;
        if (high & high >> 1 & high >> 2) { /* words in another script */
            for (int i = 0; i < PAGE_WINDOW; i++)
                to = page_put(page, to, from[i], &seen);
            from += PAGE_WINDOW;
        } else { /* up to the next accent: where that stands cannot be predicted, so it takes no branch */
            unsigned run = (unsigned)__builtin_ctz(high | 1U << (PAGE_WINDOW - 1));
            memcpy(to, from, PAGE_WINDOW);
            to = page_put(page, to + run, from[run], &seen);
            from += run + 1;
        }
    }
    if (seen & PAGE_UNDEFINED) {
        from = text->ptr;
        to = start;
    }
    for (; from < end && page->characters[(unsigned char)*from] != TN_NO_CHARACTER; from++)
        to = page_put(page, to, *from, &seen);
    return tn_converted(text, from, into, to, from == end);
}

static bool page_encode(tn_converter *converter, tn_str *text, tn_buffer *into)
{
    const page_converter *page = (page_converter *)converter;
    const char *from = text->ptr, *end = from + text->len;
    char *to = tn_buffer_reserve(into, text->len);
    while (from < end) {
        if (page->keeps_ascii && (unsigned char)*from < 0x80) {
            tn_copy_ascii(&from, end, &to);
            continue;
        }
        size_t length = tn_utf8_char_length(from, end);
        uint32_t code = length ? tn_unicode_read(from, length) : TN_NO_CHARACTER;
        if (code >= TN_NO_CHARACTER || page->characters[page->byte_of[code]] != code)
            break;
        *to++ = (char)page->byte_of[code];
        from += length;
    }
    return tn_converted(text, from, into, to, from == end);
}

tn_converter *tn_code_page_open(const uint16_t characters[256], tn_direction direction)
{
    page_converter *page = tn_alloc(sizeof *page + (direction == TN_ENCODE ? TN_NO_CHARACTER + 1 : 0));
    page->converter.convert = direction == TN_ENCODE ? page_encode : page_decode;
    page->converter.is_bytewise = page->keeps_ascii = true;
    page->characters = characters;
    for (unsigned byte = 0; byte < 256; byte++) {
        struct page_spelling *spelling = &page->spellings[byte];
        uint16_t code = characters[byte];
        size_t length = (size_t)(tn_unicode_put(spelling->bytes, code) - spelling->bytes);
        spelling->length = (unsigned char)(code == TN_NO_CHARACTER ? PAGE_UNDEFINED : length);
        page->keeps_ascii &= byte >= 0x80 || code == byte;
        if (direction == TN_ENCODE)
            page->byte_of[code] = (unsigned char)byte;
    }
    return &page->converter;
}
