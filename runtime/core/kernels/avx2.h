/* What the AVX2 kernels share. Jobs do not include it: its intrinsics take long to compile. */
#ifndef TENON_CORE_KERNELS_AVX2_H
#define TENON_CORE_KERNELS_AVX2_H

#include <tenon/base.h>
#include <tenon/kernels/cpu.h>

#if defined(__x86_64__)
#include <immintrin.h>

TN_AVX2 static inline __m256i tn_avx2_load(const char *at)
{
    return _mm256_loadu_si256((const void *)at);
}

TN_AVX2 static inline __m256i tn_avx2_twice(tn_bytes16 bytes)
{
    return _mm256_broadcastsi128_si256((__m128i)bytes);
}

/* Each byte looks itself up by its low four bits, and only CR and LF find themselves. */
TN_AVX2 static inline __m256i tn_avx2_line_ends(__m256i bytes)
{
    const tn_bytes16 table = {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\n', 0, 0, '\r'};
    return _mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(tn_avx2_twice(table), bytes));
}

#endif
#endif
