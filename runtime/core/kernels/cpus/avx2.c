/* Primitives for x86-64 with AVX2: Haswell, Zen and later. */
#include <tenon/kernels/kernels.h>

#include "core/kernels/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define PER_CPU(name) avx2_##name
#define SIMD_TABLE tn_avx2_kernels
#define SIMD_NAME "avx2"
#define SIMD_TARGET __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))
#define SIMD_SUPPORTED                                                                                                 \
    (__builtin_cpu_init(), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&                          \
                               __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
#define SIMD_WIDTH 32

#define avx2_vector __m256i
#define avx2_bits (uint32_t) _mm256_movemask_epi8
#define avx2_min _mm256_min_epu8
#define avx2_max _mm256_max_epu8
#define avx2_excess _mm256_subs_epu8
#define avx2_lowest (uint32_t) _tzcnt_u64
#define avx2_extract_density 4
#define avx2_each_part(bytes) _mm256_broadcastsi128_si256((__m128i)(bytes))
#define avx2_shuffle _mm256_shuffle_epi8
#define avx2_low_words _mm256_unpacklo_epi64
#define avx2_high_words _mm256_unpackhi_epi64
#define avx2_narrow _mm256_packs_epi32
#define avx2_digit_pairs(digits) _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10))
#define avx2_dot16 _mm256_madd_epi16
#define avx2_excess16 _mm256_subs_epu16
#define avx2_multiply32 _mm256_mul_epu32
#define avx2_sum_bytes(words) _mm256_sad_epu8(words, _mm256_setzero_si256())

SIMD_INLINE __m256i avx2_load_parts(const char *text, const uint32_t *offsets, size_t step)
{
    return _mm256_loadu2_m128i((const void *)(text + offsets[step]), (const void *)(text + offsets[0]));
}

SIMD_INLINE __m256i avx2_line_ends(__m256i bytes)
{
    return _mm256_cmpeq_epi8(bytes, avx2_shuffle(avx2_each_part(SIMD_LINE_END_TABLE), bytes));
}

SIMD_INLINE uint64_t avx2_half_equal(const char *half, char one, char other)
{
    const __m256i bytes = _mm256_loadu_si256((const void *)half);
    return avx2_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)) |
                     _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)));
}

SIMD_INLINE uint64_t avx2_block_equal(const char *block, char one, char other)
{
    return avx2_half_equal(block, one, other) | avx2_half_equal(block + 32, one, other) << 32;
}

SIMD_INLINE uint64_t avx2_block_line_ends(const char *block)
{
    return avx2_bits(avx2_line_ends(_mm256_loadu_si256((const void *)block))) |
           (uint64_t)avx2_bits(avx2_line_ends(_mm256_loadu_si256((const void *)(block + 32)))) << 32;
}

/* Multiplying by all ones, without carries, adds up every shift of the bits. */
SIMD_INLINE uint64_t avx2_prefix_xor(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

/* For each byte, the positions of its set bits, a byte apiece from the lowest. Each level doubles the table for one
 * more bit. */
#define AVX2_BITS_1(low, at) (low), (low) << 8 | (at)
#define AVX2_BITS_2(low, at) AVX2_BITS_1(low, (at)-1), AVX2_BITS_1((low) << 8 | (at), (at)-1)
#define AVX2_BITS_3(low, at) AVX2_BITS_2(low, (at)-1), AVX2_BITS_2((low) << 8 | (at), (at)-1)
#define AVX2_BITS_4(low, at) AVX2_BITS_3(low, (at)-1), AVX2_BITS_3((low) << 8 | (at), (at)-1)
#define AVX2_BITS_5(low, at) AVX2_BITS_4(low, (at)-1), AVX2_BITS_4((low) << 8 | (at), (at)-1)
#define AVX2_BITS_6(low) AVX2_BITS_5(low, 4), AVX2_BITS_5((low) << 8 | 5, 4)
static const uint64_t avx2_bit_positions[256] = {AVX2_BITS_6(0ULL), AVX2_BITS_6(6ULL), AVX2_BITS_6(7ULL),
                                                 AVX2_BITS_6(0x0706ULL)};

/* It has no branch, so its time does not depend on how many fields there are. */
SIMD_INLINE void avx2_extract(uint32_t *to, uint64_t bits, uint32_t base)
{
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, bits >>= 8) {
        size_t byte = bits & 0xff;
        __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&avx2_bit_positions[byte]));
        _mm256_storeu_si256((void *)to, _mm256_add_epi32(positions, bases));
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        __asm__("" : "+x"(bases)); /* or compilers rebuild eight constants for every block */
        to += __builtin_popcountll(byte);
    }
}

#include "core/kernels/instantiate.h"
#endif
