/* Primitives for any CPU, in the compiler's own vectors. On x86-64, which always has SSE2, they use that. */
#include <tenon/kernels/kernels.h>

#include "core/kernels/simd.h"

#define PER_CPU(name) portable_##name
#define SIMD_TABLE tn_portable_kernels
#define SIMD_NAME "portable"
#define SIMD_TARGET
#define SIMD_SUPPORTED true
#define SIMD_WIDTH 16
#define SIMD_LACKS_EXTRACT
#define SIMD_LACKS_SHUFFLE
#define SIMD_COLUMN_PARSER NULL

#define portable_vector tn_bytes16
#define portable_bits tn_byte_mask
#define portable_line_ends(bytes) (((bytes) == '\n') | ((bytes) == '\r'))
#define portable_block_line_ends(block) portable_block_equal(block, '\n', '\r')
#define portable_prefix_xor simd_plain_prefix_xor
#define portable_lowest simd_plain_lowest

#ifdef __SSE2__
#include <emmintrin.h>
#define portable_min(a, b) _mm_min_epu8((__m128i)(a), (__m128i)(b))
#define portable_max(a, b) _mm_max_epu8((__m128i)(a), (__m128i)(b))
#define portable_excess(a, b) _mm_subs_epu8((__m128i)(a), (__m128i)(b))
#else
#define portable_min(a, b) ((a)-portable_excess(a, b))
#define portable_max(a, b) ((b) + portable_excess(a, b))
#define portable_excess(a, b) (((a) - (b)) & (tn_bytes16)((a) >= (b)))
#endif

SIMD_INLINE uint64_t portable_block_equal(const char *block, char one, char other)
{
    const tn_bytes16 *parts = (const tn_bytes16 *)block;
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        bits |= (uint64_t)portable_bits((tn_bytes16)((parts[i] == (uint8_t)one) | (parts[i] == (uint8_t)other)))
                << 16 * i;
    return bits;
}

#include "core/kernels/instantiate.h"
