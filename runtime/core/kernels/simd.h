/* The primitives that kernels are written over, and what a file in cpus/ must supply.
 *
 * C has no generic functions, so each CPU's file includes the logic again, through instantiate.h. First it defines:
 *
 *     PER_CPU(name)    the name with the CPU's prefix, which keeps the copies apart when --standalone joins them
 *     SIMD_TABLE       the name of its tn_kernels, and SIMD_NAME the name that TENON_KERNEL knows it by
 *     SIMD_TARGET      the attribute that lets a function use the CPU's instructions, if they need one
 *     SIMD_SUPPORTED   whether the running machine has them all
 *     SIMD_WIDTH       the bytes in a vector: 16, 32 or 64
 *
 * and, with its prefix, `vector` (its own vector type) and each primitive below. One that is missing does not compile.
 * A CPU goes without a group of them only by defining the macro that the group's heading names. */
#ifndef TENON_CORE_KERNELS_SIMD_H
#define TENON_CORE_KERNELS_SIMD_H

#include "core/kernels/scan_state.h"
#include "core/kernels/table.h"
#include <tenon/calendar.h>

#define SIMD_INLINE SIMD_TARGET TN_INLINE
#define SIMD_KERNEL SIMD_TARGET static

/* A vector, on which C's operators take signed 64-bit words; and the same bits as other elements. */
#define simd PER_CPU(i64)
#define simd_u64 PER_CPU(u64)
#define simd_i8 PER_CPU(i8)
#define simd_u8 PER_CPU(u8)
#define simd_f64 PER_CPU(f64)

/* ---- What the compiler supplies. A comparison gives all ones in each byte for which it holds. ---- */

#define simd_load(at) (*(const simd *)(at))
#define simd_each_byte(byte) ((simd)((simd_u8){0} + (uint8_t)(byte)))
#define simd_each_word(word) ((simd){0} + (long long)(word))
#define simd_equal(a, b) ((simd)((simd_u8)(a) == (simd_u8)(b)))
#define simd_is(bytes, byte) simd_equal(bytes, simd_each_byte(byte))
#define simd_greater(a, b) ((simd)((simd_i8)(a) > (simd_i8)(b)))
#define simd_add_bytes(a, b) ((simd)((simd_u8)(a) + (simd_u8)(b)))
#define simd_shift_right(words, count) ((simd)((simd_u64)(words) >> (count)))

#define SIMD_UNARY(name, a) ((simd)PER_CPU(name)((PER_CPU(vector))(a)))
#define SIMD_BINARY(name, a, b) ((simd)PER_CPU(name)((PER_CPU(vector))(a), (PER_CPU(vector))(b)))

/* ---- Vectors of unsigned bytes ---- */

#define simd_bits(bytes) ((uint64_t)PER_CPU(bits)((PER_CPU(vector))(bytes))) /* the top bit of each */
#define simd_line_ends(bytes) SIMD_UNARY(line_ends, bytes)                   /* a comparison with CR and LF */
#define simd_min(a, b) SIMD_BINARY(min, a, b)
#define simd_max(a, b) SIMD_BINARY(max, a, b)
#define simd_excess(a, b) SIMD_BINARY(excess, a, b) /* a - b, or 0 where b is greater */

/* ---- Blocks of 64 bytes, and their masks of 64 bits ---- */

#define simd_block_equal PER_CPU(block_equal)         /* (block, one, other): the bytes that are either */
#define simd_block_line_ends PER_CPU(block_line_ends) /* (block): those that are CR or LF */
#define simd_prefix_xor PER_CPU(prefix_xor)           /* (bits): bit i is the parity of bits 0 to i */
#define simd_lowest PER_CPU(lowest)                   /* (bits): where the lowest set bit is; anything for none */

/* ---- Unless SIMD_LACKS_EXTRACT ---- */

/* (to, bits, base): writes `base` plus the position of each set bit, and then up to 16 numbers of no use. */
#define simd_extract PER_CPU(extract)
#define SIMD_EXTRACT_DENSITY PER_CPU(extract_density) /* the set bits from which that beats taking one at a time */

/* ---- Unless SIMD_LACKS_SHUFFLE. A part is 16 bytes of a vector. ---- */

/* Each index from 0 to 15 picks a byte of its own part. A negative one gives 0, and any other gives anything. */
#define simd_shuffle(bytes, indexes) SIMD_BINARY(shuffle, bytes, indexes)

/* ---- For the column parser, unless SIMD_COLUMN_PARSER names another, or is NULL ---- */

#define simd_each_part(bytes16) ((simd)PER_CPU(each_part)(bytes16))

/* Part i is the text at text + offsets[i * step]. */
#define simd_load_parts(text, offsets, step) ((simd)PER_CPU(load_parts)(text, offsets, step))

/* Each part gets one word from that part of `a`, and then one from `b`. */
#define simd_low_words(a, b) SIMD_BINARY(low_words, a, b)
#define simd_high_words(a, b) SIMD_BINARY(high_words, a, b)
#define simd_narrow(a, b) SIMD_BINARY(narrow, a, b) /* of four signed 32-bit numbers, saturated to 16 bits */

#define simd_digit_pairs(digits) SIMD_UNARY(digit_pairs, digits) /* 10 * byte + next byte, in 16 bits */
#define simd_dot16(a, b) SIMD_BINARY(dot16, a, b)                /* products of signed 16 bits, summed in pairs */
#define simd_excess16(a, b) SIMD_BINARY(excess16, a, b)          /* simd_excess() of unsigned 16 bits */
#define simd_multiply32(a, b) SIMD_BINARY(multiply32, a, b)      /* the product of each word's low 32 bits */
#define simd_sum_bytes(words) SIMD_UNARY(sum_bytes, words)       /* the sum of each word's bytes */

/* ---- Primitives for CPUs that have no better ---- */

TN_INLINE uint32_t simd_plain_lowest(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
}

TN_INLINE uint64_t simd_plain_prefix_xor(uint64_t bits)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* When each byte looks itself up here by its low four bits, only CR and LF find themselves. */
#define SIMD_LINE_END_TABLE ((tn_bytes16){1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\n', 0, 0, '\r'})

#endif
