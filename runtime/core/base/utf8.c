/* Checks UTF-8 a character at a time, and passes long text to the CPU's kernel. */
#include <tenon/base/utf8.h>

#include <tenon/kernels/kernels.h>

/* Below this, checking each character costs less than starting the kernel. */
enum { UTF8_SHORT_TEXT = 256 };

size_t tn_utf8_char_length(const char *at, const char *end)
{
    if (at >= end)
        return 0;
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || (size_t)(end - at) < length)
        return 0;

    /* The second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < least || bytes[1] > most)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

const char *tn_utf8_first_invalid(const char *at, const char *end)
{
    for (size_t length = 1; at < end && length; at += length)
        length = end - at >= 8 && !(tn_load64(at) & 0x8080808080808080) ? 8 : tn_utf8_char_length(at, end);
    return at;
}

bool tn_utf8_valid(tn_str text)
{
    const char *end = text.ptr + text.len;
    return text.len < UTF8_SHORT_TEXT ? tn_utf8_first_invalid(text.ptr, end) == end : tn_cpu->is_utf8(text);
}
