/* Primitives for aarch64, which always has NEON. */
#include <tenon/kernels/kernels.h>

#include "core/kernels/simd.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define PER_CPU(name) neon_##name
#define SIMD_TABLE tn_neon_kernels
#define SIMD_NAME "neon"
#define SIMD_TARGET
#define SIMD_SUPPORTED true
#define SIMD_WIDTH 16
#define SIMD_LACKS_EXTRACT

#define neon_vector uint8x16_t
#define neon_line_ends(bytes) neon_either(bytes, '\n', '\r')
#define neon_min vminq_u8
#define neon_max vmaxq_u8
#define neon_excess vqsubq_u8
#define neon_block_line_ends(block) neon_block_equal(block, '\n', '\r')
#define neon_prefix_xor simd_plain_prefix_xor
#define neon_lowest simd_plain_lowest
#define neon_each_part(bytes) (bytes)
#define neon_load_parts(text, offsets, step) vld1q_u8((const uint8_t *)(text) + *(offsets))
#define neon_shuffle vqtbl1q_u8
#define neon_low_words(a, b) vzip1q_u64((uint64x2_t)(a), (uint64x2_t)(b))
#define neon_high_words(a, b) vzip2q_u64((uint64x2_t)(a), (uint64x2_t)(b))
#define neon_narrow(a, b) vqmovn_high_s32(vqmovn_s32((int32x4_t)(a)), (int32x4_t)(b))
#define neon_digit_pairs(digits) vpaddlq_u8(vmulq_u8(digits, (uint8x16_t)vdupq_n_u16(1 << 8 | 10)))
#define neon_excess16(a, b) vqsubq_u16((uint16x8_t)(a), (uint16x8_t)(b))
#define neon_multiply32(a, b) vmull_u32(vmovn_u64((uint64x2_t)(a)), vmovn_u64((uint64x2_t)(b)))
#define neon_sum_bytes(words) vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(words)))

SIMD_INLINE int32x4_t neon_dot16(uint8x16_t a, uint8x16_t b)
{
    const int16x8_t left = (int16x8_t)a, right = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(left), vget_low_s16(right)), vmull_high_s16(left, right));
}

/* Interleaving the halves puts bits i and i + 8 in one 16-bit number, so that one sum collects them all. */
SIMD_INLINE uint32_t neon_bits(uint8x16_t bytes)
{
    const uint8x16_t bits = vandq_u8(vcltzq_s8((int8x16_t)bytes), (uint8x16_t)vdupq_n_u64(0x8040201008040201));
    return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
}

SIMD_INLINE uint8x16_t neon_either(uint8x16_t bytes, char one, char other)
{
    return vorrq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)one)), vceqq_u8(bytes, vdupq_n_u8((uint8_t)other)));
}

/* vld4 deals byte 4i + k to byte i of vector k, so inserting the vectors into one another gives four bits for each i.
 */
SIMD_INLINE uint64_t neon_block_equal(const char *block, char one, char other)
{
    const uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    uint8x16_t low = vsriq_n_u8(neon_either(bytes.val[1], one, other), neon_either(bytes.val[0], one, other), 1);
    uint8x16_t high = vsriq_n_u8(neon_either(bytes.val[3], one, other), neon_either(bytes.val[2], one, other), 1);
    uint8x16_t nibbles = vsriq_n_u8(high, low, 2), doubled = vsriq_n_u8(nibbles, nibbles, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4)), 0);
}

#include "core/kernels/instantiate.h"
#endif
