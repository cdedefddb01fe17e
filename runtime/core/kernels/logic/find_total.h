/* Finds the word that labels a row of totals. Nearly all text lacks it, so a quick test passes over a span at a time.
 */
#define TOTAL_SPAN 256

/* A byte is a space where "tot" starts, in any letter case, and is greater elsewhere. */
SIMD_INLINE simd PER_CPU(compare_with_tot)(const char *at)
{
    return (simd_load(at) ^ simd_each_byte('t')) | (simd_load(at + 1) ^ simd_each_byte('o')) |
           (simd_load(at + 2) ^ simd_each_byte('t')) | simd_each_byte(' ');
}

SIMD_INLINE bool PER_CPU(span_has_tot)(const char *span)
{
    simd least = PER_CPU(compare_with_tot)(span);
#pragma GCC unroll 8
    for (int at = SIMD_WIDTH; at < TOTAL_SPAN; at += SIMD_WIDTH)
        least = simd_min(least, PER_CPU(compare_with_tot)(span + at));
    return simd_bits(simd_is(least, ' '));
}

SIMD_KERNEL const char *PER_CPU(find_total)(const char *at, const char *end)
{
    for (const char *next_test = at; end - at >= 4;) {
        const simd compared = PER_CPU(compare_with_tot)(at) | (simd_load(at + 3) ^ simd_each_byte('a'));
        const uint64_t found = simd_bits(simd_is(compared, ' '));
        if (found)
            return end - at >= __builtin_ctzll(found) + 4 ? at + __builtin_ctzll(found) : end;
        at += SIMD_WIDTH - (uintptr_t)at % SIMD_WIDTH; /* aligned, so that fewer loads cross a cache line */
        if (at < next_test)
            continue;
        while (end - at > TOTAL_SPAN && !PER_CPU(span_has_tot)(at))
            at += TOTAL_SPAN;
        next_test = at + TN_MIN(end - at, TOTAL_SPAN);
    }
    return end;
}
