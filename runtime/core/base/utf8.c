#include <tenon/base/utf8.h>

#include <tenon/kernels/cpu.h>

enum { UTF8_SPAN = 512, UTF8_LOOKBACK = 3 };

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

/* Defines the checks of one span, in vectors of any width. A byte is judged by itself and the three before it.
 * Bytes are signed here, which makes continuation bytes the lowest and keeps the others in order.
 * `pairs_only` is far quicker, and passes only characters of one or two bytes, which is most text. */
#define UTF8_DEFINE_SPAN_CHECK(name, width)                                                                            \
    static bool name(const char *span, bool pairs_only)                                                                \
    {                                                                                                                  \
        typedef signed char lanes __attribute__((vector_size(width), aligned(1), may_alias));                          \
        typedef unsigned char plain __attribute__((vector_size(width), aligned(1), may_alias));                        \
        lanes wrong = {0};                                                                                             \
        for (const char *at = span; pairs_only && at < span + UTF8_SPAN; at += (width)) {                              \
            /* Of the bytes from 0xc0 on, only 0xc2 to 0xdf may stand, each before a continuation byte. */             \
            lanes byte = *(const lanes *)at, before = *(const lanes *)(at - 1);                                        \
            lanes follows_lead = (lanes)((plain)before - (0xc2 - 0x80)) < (signed char)(0x80 + 0xe0 - 0xc2);           \
            lanes follows_other = before < (signed char)0xc0;                                                          \
            wrong |= (follows_lead ^ (byte < (signed char)0xc0)) | (before ^ follows_lead ^ follows_other);            \
        }                                                                                                              \
        for (const char *at = span; !pairs_only && at < span + UTF8_SPAN; at += (width)) {                             \
            lanes byte = *(const lanes *)at, lead = *(const lanes *)(at - 1);                                          \
            lanes owed =                                                                                               \
                ((plain)lead >= 0xc0) | (*(const plain *)(at - 2) >= 0xe0) | (*(const plain *)(at - 3) >= 0xf0);       \
            wrong |= owed ^ (byte < (signed char)0xc0);                                                                \
            wrong |= ((plain)lead >= 0xf5) | (((plain)lead & 0xfe) == 0xc0);                                           \
            /* Overlong forms, surrogates and what lies past U+10FFFF show in the first two bytes. */                  \
            wrong |= lead == (((byte < (signed char)0xa0) & (0xe0 ^ 0xed)) ^ (signed char)0xed);                       \
            wrong |= lead == (((byte < (signed char)0x90) & (0xf0 ^ 0xf4)) ^ (signed char)0xf4);                       \
        }                                                                                                              \
        uint64_t words[(width) / 8], any = 0;                                                                          \
        memcpy(words, &wrong, sizeof words);                                                                           \
        for (size_t i = 0; i < TN_COUNT(words); i++)                                                                   \
            any |= words[i];                                                                                           \
        return !(any & 0x8080808080808080);                                                                            \
    }

/* clang-format off */
UTF8_DEFINE_SPAN_CHECK(utf8_check_span, 16)
#ifdef __x86_64__
TN_AVX2 UTF8_DEFINE_SPAN_CHECK(utf8_check_span_avx2, 32)
#endif

const char *tn_utf8_first_invalid(const char *at, const char *end)
/* clang-format on */
{
    for (size_t length = 1; at < end && length; at += length)
        length = end - at >= 8 && !(tn_load64(at) & 0x8080808080808080) ? 8 : tn_utf8_char_length(at, end);
    return at;
}

bool tn_utf8_valid(tn_str text)
{
    if (text.len < UTF8_SPAN / 2)
        return tn_utf8_first_invalid(text.ptr, text.ptr + text.len) == text.ptr + text.len;
    bool (*check_span)(const char *, bool) = utf8_check_span;
    bool pairs_only = true;
#ifdef __x86_64__
    if (tn_cpu_kernel() == TN_KERNEL_AVX2)
        check_span = utf8_check_span_avx2;
#endif

    /* The first span, and the last one with its zeros that expose a cut character, are judged in a copy. */
    for (size_t done = 0; done <= text.len; done += UTF8_SPAN) {
        const char *span = text.ptr + done;
        char copy[UTF8_LOOKBACK + UTF8_SPAN];
        if (done == 0 || text.len - done < UTF8_SPAN) {
            size_t back = done ? UTF8_LOOKBACK : 0;
            memset(copy, 0, sizeof copy);
            memcpy(copy + UTF8_LOOKBACK - back, span - back, back + TN_MIN(text.len - done, (size_t)UTF8_SPAN));
            span = copy + UTF8_LOOKBACK;
        }
        pairs_only = pairs_only && check_span(span, true);
        if (!pairs_only && !check_span(span, false))
            return false;
    }
    return true;
}
