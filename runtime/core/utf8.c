#include <tenon/utf8.h>

#include <tenon/cpu.h>

enum { UTF8_SPAN = 256, UTF8_LOOKBACK = 3 };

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

TN_INLINE unsigned char utf8_excess(unsigned char byte, unsigned char limit)
{
    return (unsigned char)(TN_MAX(byte, limit) - limit);
}

/* A byte is judged by itself and the three before it. With no branch and a
 * fixed length, the compiler turns each loop into vectors for the kernel's CPU. */
TN_INLINE bool utf8_span_valid(const unsigned char *at)
{
    unsigned char seen = at[-1] | at[-2] | at[-3], wrong = 0;
    for (int i = 0; i < UTF8_SPAN; i++)
        seen |= at[i];
    if (seen < 0x80)
        return true;

    for (int i = 0; i < UTF8_SPAN; i++) {
        unsigned char byte = at[i], lead = at[i - 1];
        unsigned char owed = utf8_excess(lead, 0xbf) | utf8_excess(at[i - 2], 0xdf) | utf8_excess(at[i - 3], 0xef);
        signed char rank = (signed char)byte; /* continuation bytes are the lowest, in their own order */
        wrong |= (unsigned char)(-(owed == 0) ^ -(rank > -0x41));
        wrong |= utf8_excess(byte, 0xf4) | (unsigned char)-((byte & 0xfe) == 0xc0);
        wrong |= (unsigned char)-(lead == (unsigned char)(rank < -0x60 ? 0xe0 : 0xed));
        wrong |= (unsigned char)-(lead == (unsigned char)(rank < -0x70 ? 0xf0 : 0xf4));
    }
    return !wrong;
}

TN_INLINE bool utf8_valid(tn_str text)
{
    /* The first span, and the last one with its zeros that expose a cut character, are judged in a copy. */
    for (size_t done = 0; done <= text.len; done += UTF8_SPAN) {
        const unsigned char *span = (const unsigned char *)text.ptr + done;
        unsigned char copy[UTF8_LOOKBACK + UTF8_SPAN];
        if (done == 0 || text.len - done < UTF8_SPAN) {
            size_t back = done ? UTF8_LOOKBACK : 0;
            memset(copy, 0, sizeof copy);
            memcpy(copy + UTF8_LOOKBACK - back, span - back, back + TN_MIN(text.len - done, (size_t)UTF8_SPAN));
            span = copy + UTF8_LOOKBACK;
        }
        if (!utf8_span_valid(span))
            return false;
    }
    return true;
}

#ifdef __x86_64__
TN_AVX2 static bool utf8_valid_avx2(tn_str text)
{
    return utf8_valid(text);
}
#endif

bool tn_utf8_valid(tn_str text)
{
#ifdef __x86_64__
    if (tn_cpu_kernel() == TN_KERNEL_AVX2)
        return utf8_valid_avx2(text);
#endif
    return utf8_valid(text);
}
