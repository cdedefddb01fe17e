/* Validates UTF-8, a span at a time. Each byte is judged by itself and the three before it, and a fault sets its top
 * bit. Bytes are signed here, which makes continuation bytes the lowest and keeps the others in order. */
#define UTF8_SPAN 512
#define UTF8_LOOKBACK 3

/* Passes only characters of one or two bytes, which is most text, and is far quicker than the full check. */
SIMD_INLINE bool PER_CPU(utf8_has_only_pairs)(const char *span)
{
    simd_i8 wrong = {0};
#pragma GCC unroll 4
    for (const char *at = span; at < span + UTF8_SPAN; at += SIMD_WIDTH) {
        /* Of the bytes from 0xc0 on, only 0xc2 to 0xdf may stand, each before a continuation byte. */
        const simd_i8 byte = (simd_i8)simd_load(at), before = (simd_i8)simd_load(at - 1);
        const simd_i8 follows_lead = (simd_i8)((simd_u8)before - (0xc2 - 0x80)) < (int8_t)(0x80 + 0xe0 - 0xc2);
        const simd_i8 follows_other = before < (int8_t)0xc0;
        wrong |= (follows_lead ^ (byte < (int8_t)0xc0)) | (before ^ follows_lead ^ follows_other);
    }
    return !simd_bits(wrong);
}

SIMD_INLINE bool PER_CPU(utf8_span_is_valid)(const char *span)
{
    simd_i8 wrong = {0};
    for (const char *at = span; at < span + UTF8_SPAN; at += SIMD_WIDTH) {
        const simd_i8 byte = (simd_i8)simd_load(at);
        const simd_u8 lead = (simd_u8)simd_load(at - 1);
        const simd_i8 must_continue =
            (lead >= 0xc0) | ((simd_u8)simd_load(at - 2) >= 0xe0) | ((simd_u8)simd_load(at - 3) >= 0xf0);
        wrong |= must_continue ^ (byte < (int8_t)0xc0);
        wrong |= (lead >= 0xf5) | ((lead & 0xfe) == 0xc0);

        /* Overlong forms, surrogates and what lies past U+10FFFF show in the first two bytes. */
        wrong |= lead == (((simd_u8)(byte < (int8_t)0xa0) & (0xe0 ^ 0xed)) ^ 0xed);
        wrong |= lead == (((simd_u8)(byte < (int8_t)0x90) & (0xf0 ^ 0xf4)) ^ 0xf4);
    }
    return !simd_bits(wrong);
}

SIMD_KERNEL bool PER_CPU(is_utf8)(tn_str text)
{
    /* The first span, and the last one with its zeros that expose a cut character, are judged in a copy. */
    bool has_only_pairs = true;
    for (size_t done = 0; done <= text.len; done += UTF8_SPAN) {
        const char *span = text.ptr + done;
        char copy[UTF8_LOOKBACK + UTF8_SPAN];
        if (done == 0 || text.len - done < UTF8_SPAN) {
            size_t back = done ? UTF8_LOOKBACK : 0;
            memset(copy, 0, sizeof copy);
            memcpy(copy + UTF8_LOOKBACK - back, span - back, back + TN_MIN(text.len - done, (size_t)UTF8_SPAN));
            span = copy + UTF8_LOOKBACK;
        }
        has_only_pairs = has_only_pairs && PER_CPU(utf8_has_only_pairs)(span);
        if (!has_only_pairs && !PER_CPU(utf8_span_is_valid)(span))
            return false;
    }
    return true;
}
