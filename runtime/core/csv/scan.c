/* Text is taken in blocks of 64 bytes, as masks with a bit for each byte. The
 * logic is written once over a few primitives, which each CPU supplies. */
#include <tenon/csv/read.h>

#include "core/csv/scan.h"
#include "core/kernels/avx2.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

enum {
    SCAN_BLOCK = 64,
    SCAN_SPAN = 64 * SCAN_BLOCK,
    SCAN_FEW = 6,
    SCAN_MOST_ODDITIES = 8, /* in a span, past which its blocks are not tried as tidy ones first */
    SCAN_GUESS_REACH = 16384,
};

typedef struct scan_primitives {
    uint64_t (*equal)(const char *block, char one, char other); /* the bytes that are either */
    uint64_t (*line_ends)(const char *block);
    uint32_t (*any_high)(const char *block); /* nonzero unless all is ASCII */
    uint64_t (*prefix_xor)(uint64_t bits);   /* bit i is the parity of bits 0 to i */
    uint32_t (*lowest)(uint64_t bits);       /* the position of the lowest set bit, or anything if there is none */

    /* For many bits, or NULL: their positions, then up to 8 of no use. */
    void (*extract)(uint32_t *to, uint64_t bits, uint32_t base);
} scan_primitives;

typedef struct scan_masks {
    uint64_t bounds, line_ends, spaces, quotes, escapes;
    uint64_t may_open; /* the first byte of each field, after any trimmed spaces */
} scan_masks;

/* What a block tells the next. Each mask speaks of that block's first bytes. */
typedef struct scan_carry {
    uint64_t inside;       /* all bits or none */
    uint64_t after_closer; /* directly */
    uint64_t past_closer;  /* with nothing but spaces between */
    uint64_t escaped;
    uint64_t any_quotes;                           /* so far */
    uint64_t separator_bytes, separator_last_byte; /* of a long one */
} scan_carry;

/* Moves each of `starts` over the run of spaces that it begins: adding one to a run of ones carries past it. */
TN_INLINE uint64_t scan_skip_spaces(uint64_t starts, uint64_t spaces, uint64_t *into_next)
{
    uint64_t sum;
    *into_next |= __builtin_add_overflow(starts, spaces, &sum);
    return sum & ~spaces;
}

typedef struct scan_separators {
    uint64_t first_bytes, last_bytes, all_bytes;
} scan_separators;

/* Separators of any length, leftmost first where they overlap. */
static scan_separators scan_long_separators(const csv_dialect *dialect, const char *block, uint64_t candidates,
                                            scan_carry *carry)
{
    const uint32_t size = dialect->separator_size;
    uint64_t found = size == 1 ? candidates : 0;
    tn_uint128 all = carry->separator_bytes | found;
    for (candidates &= ~found; candidates; candidates &= candidates - 1) {
        unsigned at = (unsigned)__builtin_ctzll(candidates), same = 1;
        while (same < size && block[at + same] == dialect->separator[same])
            same++;
        if (same == size && !((uint64_t)all >> at & 1)) {
            found |= (uint64_t)1 << at;
            all |= (tn_uint128)((1U << size) - 1) << at;
        }
    }
    tn_uint128 last = (tn_uint128)found << (size - 1) | carry->separator_last_byte;
    carry->separator_bytes = (uint64_t)(all >> 64);
    carry->separator_last_byte = (uint64_t)(last >> 64);
    return (scan_separators){found, (uint64_t)last, (uint64_t)all};
}

typedef struct scan_sifted {
    uint64_t quotes;  /* those that open or close */
    uint64_t dropped; /* the escapes that act */
} scan_sifted;

/* Takes quotes and escapes one by one, where their parity cannot be trusted. */
static scan_sifted scan_sift_quotes(const csv_dialect *dialect, const char *block, scan_masks masks, scan_carry carry)
{
    scan_sifted sifted = {0, 0};
    uint64_t may_open = masks.may_open | carry.after_closer;
    bool inside = carry.inside;
    for (uint64_t left = (masks.quotes | masks.escapes) & ~carry.escaped; left; left &= left - 1) {
        uint64_t bit = left & -left;
        if (!(masks.quotes & bit)) {
            char next = block[__builtin_ctzll(bit) + 1];
            if (inside && (next == dialect->quote || next == dialect->escape)) {
                sifted.dropped |= bit;
                left &= ~(bit << 1);
            }
        } else if (inside || (may_open & bit)) {
            sifted.quotes |= bit;
            may_open |= inside ? bit << 1 : 0;
            inside = !inside;
        }
    }
    return sifted;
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

/* For a block with quotes, or within them. Marks what is rare, and returns the bytes that are inside. */
TN_INLINE uint64_t scan_quotes(const scan_primitives cpu, const csv_dialect *dialect, const char *text, uint32_t base,
                               scan_masks masks, scan_carry *carry, csv_index *index)
{
    uint64_t quotes = masks.quotes, dropped = 0, inside = cpu.prefix_xor(quotes) ^ carry->inside;
    uint64_t strays = quotes & inside & ~(masks.may_open | quotes << 1 | carry->after_closer);
    if (TN_UNLIKELY(strays | masks.escapes)) {
        if (!(((masks.may_open | carry->after_closer) & quotes) | carry->inside | carry->past_closer))
            return 0;
        scan_sifted sifted = scan_sift_quotes(dialect, text + base, masks, *carry);
        quotes = sifted.quotes, dropped = sifted.dropped;
        inside = cpu.prefix_xor(quotes) ^ carry->inside;
    }
    uint64_t closers = quotes & ~inside;
    uint64_t doubled = quotes & inside & (closers << 1 | carry->after_closer);
    uint64_t past = closers << 1 | carry->past_closer;
    carry->past_closer = carry->after_closer = closers >> 63;
    carry->inside = (uint64_t)((int64_t)inside >> 63);
    carry->escaped = dropped >> 63;
    uint64_t junk = scan_skip_spaces(past, masks.spaces, &carry->past_closer) & ~(masks.bounds | doubled);
    if (TN_UNLIKELY(dropped | doubled | junk | (masks.line_ends & inside)))
        scan_add_marks(index, text, base, dropped | doubled, masks.line_ends & inside, junk);
    carry->any_quotes |= quotes;
    return inside;
}

/* Whole groups leave fewer branches to mispredict than a bit at a time. */
TN_INLINE void scan_extract_few(const scan_primitives cpu, volatile uint32_t *to, uint64_t bits, uint32_t base)
{
    do {
#pragma GCC unroll 6
        for (int i = 0; i < SCAN_FEW; i++, bits &= bits - 1)
            *to++ = base + cpu.lowest(bits); /* volatile, as gathering them into a vector costs more */
    } while (bits);
}

/* The next block, and what is known of the text before it. */
typedef struct scan_state {
    uint32_t base, *to;
    bool is_sparse;
    scan_carry carry;
    uint64_t field_start, after_space, edge_spaces;
    uint32_t line_ends, empty_fields, high;
} scan_state;

/* Takes the bounds of the block, and moves past it. */
TN_INLINE void scan_advance(const scan_primitives cpu, scan_state *state, const char *block, uint64_t bounds,
                            uint64_t line_ends)
{
    if (state->is_sparse || !cpu.extract)
        scan_extract_few(cpu, state->to, bounds, state->base);
    else
        cpu.extract(state->to, bounds, state->base);
    state->to += __builtin_popcountll(bounds);
    state->line_ends += (uint32_t)__builtin_popcountll(line_ends);
    state->high |= cpu.any_high(block);
    state->base += SCAN_BLOCK;
}

/* Where nothing is trimmed, line ends stand in for spaces, and are then masked out as bounds. */
TN_INLINE char scan_space(const csv_dialect *dialect)
{
    return dialect->trim ? ' ' : '\n';
}

/* Takes blocks for as long as they have nothing to mark or trim: no space at the edge of a field, and no quotes but,
 * if `quoted`, those around whole fields of one line. Needs a separator of one byte, and no escape. */
TN_INLINE void scan_tidy_blocks(const scan_primitives cpu, const bool quoted, const csv_dialect *dialect,
                                const char *text, uint32_t stop, scan_state *shared)
{
    const char separator = dialect->separator[0], quote = dialect->quote, space = scan_space(dialect);
    scan_state state = *shared;
    uint64_t after_touchy = state.after_space;
    while (state.base < stop) {
        const char *block = text + state.base;
        const uint64_t quotes = quoted ? cpu.equal(block, quote, quote) : 0, line_ends = cpu.line_ends(block);
        const uint64_t inside = quoted ? cpu.prefix_xor(quotes) ^ state.carry.inside : 0, closers = quotes & ~inside;
        const uint64_t bounds = (line_ends | cpu.equal(block, separator, separator)) & ~inside;
        const uint64_t starts = 2 * bounds + state.field_start;

        /* Until one opens a field, a quote matters only at an edge, as a space does. One mask serves for both. */
        const uint64_t touchy = cpu.equal(block, space, quoted ? space : quote) & ~(bounds | inside);
        uint64_t odd = (touchy & starts) | (bounds & (2 * touchy + after_touchy));
        if (quoted)
            odd |= (inside & ((quotes & ~starts) | line_ends)) | ((2 * closers + state.carry.past_closer) & ~bounds);
        if (TN_UNLIKELY(odd))
            break;
        state.empty_fields += (uint32_t)__builtin_popcountll((bounds & starts) |
                                                             (closers & (2 * quotes + (quoted && block[-1] == quote))));
        state.field_start = bounds >> 63, after_touchy = touchy >> 63;
        if (quoted) {
            state.carry.inside = (uint64_t)((int64_t)inside >> 63);
            state.carry.past_closer = closers >> 63;
        }
        scan_advance(cpu, &state, block, bounds, line_ends);
    }
    state.after_space = after_touchy && text[state.base - 1] == space;
    state.carry.after_closer = state.carry.past_closer & ~state.after_space;
    *shared = state;
}

/* `simple` promises a separator of one byte and no escape. */
TN_INLINE void scan_any_block(const scan_primitives cpu, const bool simple, const csv_dialect *dialect,
                              const char *text, scan_state *state, csv_index *index)
{
    const char *block = text + state->base;
    const char separator = dialect->separator[0], quote = dialect->quote, space = scan_space(dialect);
    uint64_t line_ends = cpu.line_ends(block), separators = cpu.equal(block, separator, separator);
    uint64_t quotes = cpu.equal(block, quote, quote), spaces = cpu.equal(block, space, space);
    scan_carry *carry = &state->carry;

    /* Starts are found with no regard for quotes: outside them, the bound before is outside too. */
    uint64_t bounds = separators | line_ends, last_bytes = bounds;
    if (simple) {
        spaces &= ~bounds;
    } else {
        scan_separators found = scan_long_separators(dialect, block, separators, carry);
        bounds = found.first_bytes | line_ends, last_bytes = found.last_bytes | line_ends;
        spaces &= ~(found.all_bytes | line_ends);
    }
    uint64_t starts = last_bytes << 1 | state->field_start;
    state->field_start = last_bytes >> 63;
    uint64_t may_open = scan_skip_spaces(starts, spaces, &state->field_start);

    if ((quotes | carry->inside | carry->past_closer) && quote) {
        uint64_t escapes =
            simple || !dialect->escape ? 0 : cpu.equal(block, dialect->escape, dialect->escape) | carry->escaped;
        scan_masks masks = {bounds, line_ends, spaces, quotes, escapes, may_open};
        uint64_t outside = ~scan_quotes(cpu, dialect, text, state->base, masks, carry, index);
        bounds &= outside, line_ends &= outside, spaces &= outside;
    }

    state->edge_spaces |= (spaces & starts) | ((spaces << 1 | state->after_space) & bounds);
    state->after_space = spaces >> 63;
    state->empty_fields +=
        (uint32_t)__builtin_popcountll((bounds & starts) | (quotes & (2 * quotes + (block[-1] == quote))));
    scan_advance(cpu, state, block, bounds, line_ends);
}

TN_INLINE void scan_text(const scan_primitives cpu, const bool simple, const csv_dialect *dialect, const char *text,
                         uint32_t start, uint32_t end, csv_index *index)
{
    scan_state state = {.base = start, .field_start = 1};
    for (; state.base < end; index->bounds.at = (char *)state.to) {
        const uint32_t stop = TN_MIN(end, state.base + SCAN_SPAN);
        state.to = (uint32_t *)(void *)tn_buffer_reserve(&index->bounds, SCAN_SPAN * sizeof *state.to);
        state.is_sparse = csv_count(&index->bounds) < (state.base - start) / SCAN_BLOCK * (SCAN_FEW - 2);
        for (int oddities = simple ? 0 : SCAN_MOST_ODDITIES; state.base < stop; oddities++) {
            if (oddities < SCAN_MOST_ODDITIES && state.carry.any_quotes)
                scan_tidy_blocks(cpu, true, dialect, text, stop, &state);
            else if (oddities < SCAN_MOST_ODDITIES)
                scan_tidy_blocks(cpu, false, dialect, text, stop, &state);
            if (state.base < stop)
                scan_any_block(cpu, simple, dialect, text, &state, index);
        }
    }
    index->line_ends = state.line_ends;
    index->empty_fields = state.empty_fields;
    index->has_quotes = state.carry.any_quotes;
    index->has_edge_spaces = state.edge_spaces;
    index->has_high_bytes = state.high;
    index->ends_in_quotes = state.carry.inside;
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
        bits |= (uint64_t)tn_byte_mask((tn_bytes16)((lanes[i] == (uint8_t)one) | (lanes[i] == (uint8_t)other)))
                << 16 * i;
    return bits;
}

static inline uint64_t scan_portable_line_ends(const char *block)
{
    return scan_portable_equal(block, '\n', '\r');
}

static inline uint32_t scan_portable_any_high(const char *block)
{
    const tn_bytes16 *lanes = (const tn_bytes16 *)block;
    return tn_byte_mask((tn_bytes16)((lanes[0] | lanes[1] | lanes[2] | lanes[3]) > 0x7f));
}

static inline uint32_t scan_portable_lowest(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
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
    const scan_primitives cpu = {scan_portable_equal,      scan_portable_line_ends, scan_portable_any_high,
                                 scan_portable_prefix_xor, scan_portable_lowest,    NULL};
    scan_with(cpu, dialect, text, start, end, index);
}

#if defined(__x86_64__)

TN_AVX2 static inline uint64_t scan_avx2_top_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

TN_AVX2 static inline __m256i scan_avx2_either(const char *half, char one, char other)
{
    __m256i bytes = tn_avx2_load(half);
    return _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)),
                           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)));
}

TN_AVX2 static inline uint64_t scan_avx2_equal(const char *block, char one, char other)
{
    return scan_avx2_top_bits(scan_avx2_either(block, one, other), scan_avx2_either(block + 32, one, other));
}

TN_AVX2 static inline uint64_t scan_avx2_line_ends(const char *block)
{
    return scan_avx2_top_bits(tn_avx2_line_ends(tn_avx2_load(block)), tn_avx2_line_ends(tn_avx2_load(block + 32)));
}

TN_AVX2 static inline uint32_t scan_avx2_any_high(const char *block)
{
    return (uint32_t)_mm256_movemask_epi8(tn_avx2_load(block) | tn_avx2_load(block + 32));
}

TN_AVX2 static inline uint32_t scan_avx2_lowest(uint64_t bits)
{
    return (uint32_t)_tzcnt_u64(bits);
}

/* For each byte, the positions of its set bits, a byte apiece from the lowest. Each level doubles the table for one
 * more bit. */
#define SCAN_BITS_1(low, at) (low), (low) << 8 | (at)
#define SCAN_BITS_2(low, at) SCAN_BITS_1(low, (at)-1), SCAN_BITS_1((low) << 8 | (at), (at)-1)
#define SCAN_BITS_3(low, at) SCAN_BITS_2(low, (at)-1), SCAN_BITS_2((low) << 8 | (at), (at)-1)
#define SCAN_BITS_4(low, at) SCAN_BITS_3(low, (at)-1), SCAN_BITS_3((low) << 8 | (at), (at)-1)
#define SCAN_BITS_5(low, at) SCAN_BITS_4(low, (at)-1), SCAN_BITS_4((low) << 8 | (at), (at)-1)
#define SCAN_BITS_6(low) SCAN_BITS_5(low, 4), SCAN_BITS_5((low) << 8 | 5, 4)
static const uint64_t scan_bit_positions[256] = {SCAN_BITS_6(0ULL), SCAN_BITS_6(6ULL), SCAN_BITS_6(7ULL),
                                                 SCAN_BITS_6(0x0706ULL)};

/* No branch, so its time does not depend on how many fields there are. */
TN_AVX2 static inline void scan_avx2_extract(uint32_t *to, uint64_t bits, uint32_t base)
{
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, bits >>= 8) {
        size_t byte = bits & 0xff;
        __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&scan_bit_positions[byte]));
        _mm256_storeu_si256((void *)to, _mm256_add_epi32(positions, bases));
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        __asm__("" : "+x"(bases)); /* or compilers rebuild eight constants for every block */
        to += __builtin_popcountll(byte);
    }
}

/* Multiplying by all ones, without carries, adds up every shift of the bits. */
TN_AVX2 static inline uint64_t scan_avx2_prefix_xor(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

TN_AVX2 static void scan_avx2(const csv_dialect *dialect, const char *text, uint32_t start, uint32_t end,
                              csv_index *index)
{
    const scan_primitives cpu = {scan_avx2_equal,      scan_avx2_line_ends, scan_avx2_any_high,
                                 scan_avx2_prefix_xor, scan_avx2_lowest,    scan_avx2_extract};
    scan_with(cpu, dialect, text, start, end, index);
}

#elif defined(__aarch64__)

/* vld4 deals byte 4i + k to lane i of vector k, so inserting the vectors into one another gives a nibble for each lane.
 */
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

static inline uint64_t scan_neon_line_ends(const char *block)
{
    return scan_neon_equal(block, '\n', '\r');
}

static inline uint32_t scan_neon_any_high(const char *block)
{
    const tn_bytes16 *lanes = (const tn_bytes16 *)block;
    return vmaxvq_u8((uint8x16_t)(lanes[0] | lanes[1] | lanes[2] | lanes[3])) & 0x80;
}

__attribute__((flatten)) static void scan_neon(const csv_dialect *dialect, const char *text, uint32_t start,
                                               uint32_t end, csv_index *index)
{
    const scan_primitives cpu = {scan_neon_equal,          scan_neon_line_ends,  scan_neon_any_high,
                                 scan_portable_prefix_xor, scan_portable_lowest, NULL};
    scan_with(cpu, dialect, text, start, end, index);
}

#endif

void tn_csv_scan(const csv_dialect *dialect, char *text, uint32_t start, uint32_t end, csv_index *index)
{
    tn_buffer_cut(&index->bounds, 0);
    tn_buffer_cut(&index->marks, 0);
    csv_push(&index->bounds, start - 1);

    /* Zeros fill out the last block, which spares every block a test for the end. */
    char beyond[SCAN_BLOCK];
    memcpy(beyond, text + end, sizeof beyond);
    memset(text + end, 0, sizeof beyond);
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
    memcpy(text + end, beyond, sizeof beyond);
}

/* Whether a quote at `at` has a field's edge on the side that `step` leads to. */
static bool scan_faces_edge(const csv_dialect *dialect, const char *at, int step, const char *limit)
{
    do
        at += step;
    while (at != limit && *at == ' ' && dialect->separator[0] != ' ');
    return at == limit || csv_is_line_end(*at) || *at == dialect->quote ||
           (dialect->escape && *at == dialect->escape) || memchr(dialect->separator, *at, dialect->separator_size);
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
