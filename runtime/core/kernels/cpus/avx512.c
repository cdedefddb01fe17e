/* Primitives for x86-64 with AVX-512 and its VBMI2: Ice Lake, Zen 4 and later. Earlier CPUs with AVX-512 lack the
 * compression of bytes, and lower their clock for such wide vectors. */
#include <tenon/kernels/kernels.h>

#include "core/kernels/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define PER_CPU(name) avx512_##name
#define SIMD_TABLE tn_avx512_kernels
#define SIMD_NAME "avx512"
#define SIMD_TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi,bmi2,pclmul,popcnt")))
#define SIMD_SUPPORTED                                                                                                 \
    (tn_avx2_kernels.is_supported() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&      \
     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&                                       \
     __builtin_cpu_supports("avx512vbmi2"))
#define SIMD_WIDTH 64
#define SIMD_COLUMN_PARSER avx512_parse_column

#define avx512_vector __m512i
#define avx512_bits _mm512_movepi8_mask
#define avx512_line_ends(bytes) _mm512_movm_epi8(avx512_line_end_bits(bytes))
#define avx512_min _mm512_min_epu8
#define avx512_max _mm512_max_epu8
#define avx512_excess _mm512_subs_epu8
#define avx512_block_line_ends(block) avx512_as_integer(avx512_line_end_bits(_mm512_loadu_si512(block)))
#define avx512_lowest (uint32_t) _tzcnt_u64
#define avx512_extract_density 0
#define avx512_shuffle _mm512_shuffle_epi8

/* Most of its time goes on moving fields into and out of vectors, which wider vectors do not speed up. */
static size_t avx512_parse_column(const tn_column_fields *fields, const tn_plain_spelling *spelling,
                                  const tn_column_target *target, uint8_t *rest)
{
    return tn_avx2_kernels.parse_column(fields, spelling, target, rest);
}

/* Keeps gcc from doing the scanner's arithmetic in mask registers, which have few and slow instructions. */
SIMD_INLINE uint64_t avx512_as_integer(uint64_t mask)
{
    __asm__("" : "+r"(mask));
    return mask;
}

SIMD_INLINE uint64_t avx512_line_end_bits(__m512i bytes)
{
    return _mm512_cmpeq_epi8_mask(bytes, avx512_shuffle(_mm512_broadcast_i32x4((__m128i)SIMD_LINE_END_TABLE), bytes));
}

SIMD_INLINE uint64_t avx512_block_equal(const char *block, char one, char other)
{
    const __m512i bytes = _mm512_loadu_si512(block);
    return avx512_as_integer(_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(one)) |
                             _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(other)));
}

/* Multiplying by all ones, without carries, adds up every shift of the bits. */
SIMD_INLINE uint64_t avx512_prefix_xor(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

/* Compresses the bytes 0 to 63 by the bits, and widens them 16 at a time. */
SIMD_INLINE void avx512_extract(uint32_t *to, uint64_t bits, uint32_t base)
{
    const __m512i places = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) * 0x0808080808080808 + 0x0706050403020100;
    __m512i positions = _mm512_maskz_compress_epi8(bits, places);
    const uint32_t *end = to + __builtin_popcountll(bits);
    do {
        const __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
        _mm512_storeu_si512(to, _mm512_add_epi32(widened, _mm512_set1_epi32((int)base)));
        positions = _mm512_alignr_epi32(positions, positions, 4);
    } while ((to += 16) < end);
}

#include "core/kernels/instantiate.h"
#endif
