/* Text is taken in blocks of 64 bytes, as masks with a bit for each byte. The
 * logic is written once over three primitives, which each CPU supplies. */
#include <tenon/csv_read.h>

#include "read/csv_scan.h"
#include <tenon/cpu.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { SCAN_BLOCK = 64, SCAN_SPAN = 64 * SCAN_BLOCK, SCAN_GUESS_REACH = 16384 };

typedef struct scan_primitives {
    uint64_t (*equal)(const char *block, char one, char other); /* the bytes that are either */
    uint64_t (*high)(const char *block);                        /* the bytes that are not ASCII */
    uint64_t (*prefix_xor)(uint64_t bits);                      /* bit i is the parity of bits 0 to i */
} scan_primitives;

/* What a block tells the next. Each mask speaks of that block's first bytes. */
typedef struct scan_carry {
    uint64_t field_start, after_space;
    uint64_t separator_rest; /* of a long separator, which the next field's start follows */
    uint64_t inside;         /* all bits or none */
    uint64_t after_closer;   /* directly */
    uint64_t past_closer;    /* with nothing but spaces between */
    uint64_t escaped;
} scan_carry;

/* Moves each of `starts` over the run of spaces that it begins: adding one to a run of ones carries past it. */
TN_INLINE uint64_t scan_skip_spaces(uint64_t starts, uint64_t spaces, uint64_t *into_next)
{
    uint64_t sum;
    *into_next |= __builtin_add_overflow(starts, spaces, &sum);
    return sum & ~spaces;
}

/* Separators of several bytes, leftmost first where they overlap. `covered` gets all their bytes. */
static uint64_t scan_long_separators(const csv_dialect *dialect, const char *block, uint64_t candidates,
                                     scan_carry *carry, uint64_t *covered, uint64_t *following)
{
    uint64_t found = 0;
    tn_uint128 bytes = carry->separator_rest, next = 0;
    for (; candidates; candidates &= candidates - 1) {
        unsigned at = (unsigned)__builtin_ctzll(candidates);
        if (!((uint64_t)bytes >> at & 1) && memcmp(block + at, dialect->separator, dialect->separator_size) == 0) {
            found |= (uint64_t)1 << at;
            bytes |= (tn_uint128)((1U << dialect->separator_size) - 1) << at;
        }
    }
    next = (tn_uint128)found << dialect->separator_size;
    *covered = (uint64_t)bytes;
    *following = (uint64_t)next;
    carry->separator_rest = (uint64_t)(bytes >> 64);
    carry->field_start = (uint64_t)(next >> 64);
    return found;
}

/* The quotes that open or close, taken one by one. `dropped` gets the escapes that act. */
static uint64_t scan_sift_quotes(const csv_dialect *dialect, const char *block, uint64_t quotes, uint64_t escapes,
                                 uint64_t may_open, scan_carry *carry, uint64_t *dropped)
{
    uint64_t real = 0, left = (quotes | escapes) & ~carry->escaped;
    bool inside = carry->inside;
    may_open |= carry->after_closer;
    carry->escaped = 0;
    for (; left; left &= left - 1) {
        uint64_t bit = left & -left;
        if (!(quotes & bit)) {
            char next = block[__builtin_ctzll(bit) + 1];
            if (inside && (next == dialect->quote || next == dialect->escape)) {
                *dropped |= bit;
                left &= ~(bit << 1);
                carry->escaped = bit >> 63;
            }
        } else if (inside || (may_open & bit)) {
            real |= bit;
            may_open |= inside ? bit << 1 : 0;
            inside = !inside;
        }
    }
    return real;
}

static void scan_add_marks(csv_index *index, const char *text, uint32_t base, uint64_t dropped, uint64_t lines,
                           uint64_t junk)
{
    for (uint64_t left = dropped | lines | junk; left; left &= left - 1) {
        uint32_t bit = (uint32_t)__builtin_ctzll(left), at = base + bit;
        uint32_t kind = (uint32_t)((lines >> bit & 1) * CSV_MARK_LINE | (junk >> bit & 1) * CSV_MARK_JUNK);
        if (!(text[at] == '\n' && text[at - 1] == '\r'))
            csv_push(&index->marks, at << CSV_MARK_BITS | kind);
    }
}

/* Writes `rounds` groups of four whatever the count, and raises `rounds` when it is too few. The
 * number of rounds then stays the same from block to block, so that its branch is predicted. */
TN_INLINE uint32_t *scan_extract(uint32_t *to, uint64_t bits, uint32_t base, unsigned *rounds)
{
    unsigned count = (unsigned)__builtin_popcountll(bits);
    *rounds = TN_MAX(*rounds, (count + 3) / 4);
    for (uint32_t *at = to, *end = to + *rounds * 4; at < end; at += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            uint32_t position = base + (uint32_t)(bits ? __builtin_ctzll(bits) : 64);
            __asm__("" : "+r"(position)); /* four plain stores beat the vector that compilers would assemble */
            at[i] = position;
            bits &= bits - 1;
        }
    }
    return to + count;
}

/* `simple` promises a separator of one byte and no escape. */
TN_INLINE void scan_text(const scan_primitives cpu, const bool simple, const csv_dialect *dialect, const char *text,
                         uint32_t start, uint32_t end, csv_index *index)
{
    const char separator = dialect->separator[0], quote = dialect->quote;
    const uint64_t quoting = quote ? UINT64_MAX : 0, trimming = dialect->trim ? UINT64_MAX : 0;
    scan_carry carry = {.field_start = 1};
    uint64_t edge_spaces = 0, high_bytes = 0, in_quoted_field = 0;
    uint32_t line_end_count = 0;

    for (uint32_t base = start; base < end;) {
        uint32_t *to = (uint32_t *)(void *)tn_buffer_reserve(&index->bounds, SCAN_SPAN * sizeof *to);
        unsigned rounds = 1;
        for (uint32_t stop = TN_MIN(end, base + SCAN_SPAN); base < stop; base += SCAN_BLOCK) {
            const char *block = text + base;
            uint64_t line_ends = cpu.equal(block, '\n', '\r');
            uint64_t separators = cpu.equal(block, separator, separator);
            uint64_t quotes = cpu.equal(block, quote, quote) & quoting;
            uint64_t spaces = cpu.equal(block, ' ', ' ') & trimming;
            uint64_t high = cpu.high(block), within = UINT64_MAX;
            if (TN_UNLIKELY(end - base < SCAN_BLOCK)) {
                within = ((uint64_t)1 << (end - base)) - 1;
                line_ends &= within, separators &= within, quotes &= within, spaces &= within, high &= within;
            }
            high_bytes |= high;

            /* Starts are found with no regard for quotes: outside them, the bound before is outside too. */
            uint64_t starts = carry.field_start | line_ends << 1;
            if (simple) {
                starts |= separators << 1;
                spaces &= ~separators;
                carry.field_start = separators >> 63;
            } else {
                uint64_t covered, following;
                separators = scan_long_separators(dialect, block, separators, &carry, &covered, &following);
                starts |= following;
                spaces &= ~covered;
            }
            carry.field_start |= line_ends >> 63;
            uint64_t may_open = scan_skip_spaces(starts, spaces, &carry.field_start);
            uint64_t bounds = separators | line_ends;

            if (quotes | in_quoted_field) {
                uint64_t dropped = 0, inside = cpu.prefix_xor(quotes) ^ carry.inside;
                uint64_t escapes = simple || !dialect->escape ? 0 : cpu.equal(block, dialect->escape, dialect->escape);
                uint64_t strays = quotes & inside & ~(may_open | quotes << 1 | carry.after_closer);
                if (TN_UNLIKELY(strays | (escapes & within) | carry.escaped)) {
                    scan_carry state = carry;
                    uint64_t acting = 0;
                    quotes = scan_sift_quotes(dialect, block, quotes, escapes & within, may_open, &state, &acting);
                    carry.escaped = simple ? 0 : state.escaped;
                    dropped = acting;
                    inside = cpu.prefix_xor(quotes) ^ carry.inside;
                }
                uint64_t closers = quotes & ~inside;
                uint64_t doubled = quotes & inside & (closers << 1 | carry.after_closer);
                uint64_t past = closers << 1 | carry.past_closer;
                carry.past_closer = carry.after_closer = closers >> 63;
                carry.inside = (uint64_t)((int64_t)inside >> 63);
                uint64_t junk = scan_skip_spaces(past, spaces, &carry.past_closer) & ~(bounds | doubled) & within;
                if (TN_UNLIKELY(dropped | doubled | junk | (line_ends & inside)))
                    scan_add_marks(index, text, base, dropped | doubled, line_ends & inside, junk);
                in_quoted_field = carry.inside | carry.past_closer;
                index->has_quotes |= quotes != 0;
                bounds &= ~inside, line_ends &= ~inside, spaces &= ~inside;
            }

            edge_spaces |= (spaces & starts) | ((spaces << 1 | carry.after_space) & bounds);
            carry.after_space = spaces >> 63;
            line_end_count += (uint32_t)__builtin_popcountll(line_ends);
            to = scan_extract(to, bounds, base, &rounds);
        }
        index->bounds.at = (char *)to;
    }
    index->line_ends = line_end_count;
    index->has_edge_spaces = edge_spaces;
    index->has_high_bytes = high_bytes;
    index->ends_in_quotes = carry.inside;
}

TN_INLINE void scan_with(const scan_primitives cpu, const csv_dialect *dialect, const char *text, uint32_t start,
                         uint32_t end, csv_index *index)
{
    if (dialect->separator_size == 1 && !dialect->escape)
        scan_text(cpu, true, dialect, text, start, end, index);
    else
        scan_text(cpu, false, dialect, text, start, end, index);
}

static inline uint64_t scan_portable_equal(const char *block, char one, char other)
{
    const tn_bytes16 *lanes = (const tn_bytes16 *)block;
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        bits |= (uint64_t)tn_lane_bits((tn_bytes16)((lanes[i] == (uint8_t)one) | (lanes[i] == (uint8_t)other))) << 16 * i;
    return bits;
}

static inline uint64_t scan_portable_high(const char *block)
{
    const tn_bytes16 *lanes = (const tn_bytes16 *)block;
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        bits |= (uint64_t)tn_lane_bits((tn_bytes16)(lanes[i] > 0x7f)) << 16 * i;
    return bits;
}

static inline uint64_t scan_portable_prefix_xor(uint64_t bits)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

__attribute__((flatten)) static void scan_portable(const csv_dialect *dialect, const char *text, uint32_t start,
                                                   uint32_t end, csv_index *index)
{
    const scan_primitives cpu = {scan_portable_equal, scan_portable_high, scan_portable_prefix_xor};
    scan_with(cpu, dialect, text, start, end, index);
}

#if defined(__x86_64__)

TN_AVX2 static inline uint64_t scan_avx2_top_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

TN_AVX2 static inline __m256i scan_avx2_either(const char *half, char one, char other)
{
    __m256i bytes = _mm256_loadu_si256((const void *)half);
    return _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)),
                           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)));
}

TN_AVX2 static inline uint64_t scan_avx2_equal(const char *block, char one, char other)
{
    return scan_avx2_top_bits(scan_avx2_either(block, one, other), scan_avx2_either(block + 32, one, other));
}

TN_AVX2 static inline uint64_t scan_avx2_high(const char *block)
{
    return scan_avx2_top_bits(_mm256_loadu_si256((const void *)block), _mm256_loadu_si256((const void *)(block + 32)));
}

/* Multiplying by all ones, without carries, adds up every shift of the bits. */
TN_AVX2 static inline uint64_t scan_avx2_prefix_xor(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

TN_AVX2 static void scan_avx2(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end,
                              csv_index *index)
{
    const scan_primitives cpu = {scan_avx2_equal, scan_avx2_high, scan_avx2_prefix_xor};
    scan_with(cpu, dialect, text, start, end, index);
}

#elif defined(__aarch64__)

/* vld4 deals byte 4i + k to lane i of vector k, so inserting the vectors into one another gives a nibble for each lane. */
static inline uint64_t scan_neon_top_bits(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d)
{
    uint8x16_t nibbles = vsriq_n_u8(vsriq_n_u8(d, c, 1), vsriq_n_u8(b, a, 1), 2);
    uint8x16_t doubled = vsriq_n_u8(nibbles, nibbles, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4)), 0);
}

static inline uint8x16_t scan_neon_either(uint8x16_t bytes, char one, char other)
{
    return vorrq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)one)), vceqq_u8(bytes, vdupq_n_u8((uint8_t)other)));
}

static inline uint64_t scan_neon_equal(const char *block, char one, char other)
{
    uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    return scan_neon_top_bits(scan_neon_either(bytes.val[0], one, other), scan_neon_either(bytes.val[1], one, other),
                              scan_neon_either(bytes.val[2], one, other), scan_neon_either(bytes.val[3], one, other));
}

static inline uint64_t scan_neon_high(const char *block)
{
    uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    return scan_neon_top_bits(bytes.val[0], bytes.val[1], bytes.val[2], bytes.val[3]);
}

__attribute__((flatten)) static void scan_neon(const csv_dialect *dialect, const char *text, uint32_t start,
                                               uint32_t end, csv_index *index)
{
    const scan_primitives cpu = {scan_neon_equal, scan_neon_high, scan_portable_prefix_xor};
    scan_with(cpu, dialect, text, start, end, index);
}

#endif

void tn_csv_scan(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end, csv_index *index)
{
    tn_buffer_cut(&index->bounds, 0);
    tn_buffer_cut(&index->marks, 0);
    csv_push(&index->bounds, start - 1);
    index->has_quotes = false;
    switch (tn_cpu_kernel()) {
#if defined(__x86_64__)
    case TN_KERNEL_AVX2:
        scan_avx2(dialect, text, start, end, index);
        break;
#elif defined(__aarch64__)
    case TN_KERNEL_NEON:
        scan_neon(dialect, text, start, end, index);
        break;
#endif
    default:
        scan_portable(dialect, text, start, end, index);
    }
}

/* Whether a quote at `at` has a field's edge on the side that `step` leads to. */
static bool scan_faces_edge(const csv_dialect *dialect, const char *at, int step, const char *limit)
{
    do
        at += step;
    while (at != limit && *at == ' ' && dialect->separator[0] != ' ');
    return at == limit || csv_is_line_end(*at) || *at == dialect->quote || (dialect->escape && *at == dialect->escape) ||
           memchr(dialect->separator, *at, dialect->separator_size);
}

/* A quote with an edge on one side only shows which of its sides is inside. Counting back gives the state at `from`. */
static bool scan_seems_inside(const csv_dialect *dialect, const char *from, const char *end)
{
    const char *reach = from + TN_MIN(end - from, SCAN_GUESS_REACH);
    bool odd = false;
    for (const char *at = from; (at = memchr(at, dialect->quote, (size_t)(reach - at))); at++, odd = !odd) {
        bool may_close = scan_faces_edge(dialect, at, 1, end);
        if (may_close != scan_faces_edge(dialect, at, -1, from - 1))
            return may_close != odd;
    }
    return false;
}

uint32_t tn_csv_guess_row_start(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end)
{
    bool inside = dialect->quote && scan_seems_inside(dialect, text + start, text + end);
    for (uint32_t at = start; at + 1 < end; at++) {
        inside ^= dialect->quote && text[at] == dialect->quote;
        if (!inside && csv_is_line_end(text[at]))
            return at + 1 + (text[at] == '\r' && text[at + 1] == '\n');
    }
    return 0;
}
