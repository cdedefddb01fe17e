/* Finds the bounds and marks of delimited text, in blocks of 64 bytes that it takes as masks. Most blocks are plain,
 * with nothing to mark or trim, and go through a short loop. The others get the full rules of quoting. */
#define SCAN_MOST_ODD_BLOCKS 8 /* in one call, after which the short loop is not tried */

/* Moves each of `starts` over the run of spaces that it begins: adding one to a run of ones carries past it. */
SIMD_INLINE uint64_t PER_CPU(skip_spaces)(uint64_t starts, uint64_t spaces, uint64_t *into_next)
{
    uint64_t sum;
    *into_next |= __builtin_add_overflow(starts, spaces, &sum);
    return sum & ~spaces;
}

/* The first bytes of separators of any length, leftmost first where they overlap. Also sets their other masks. */
SIMD_INLINE uint64_t PER_CPU(long_separators)(csv_scan *scan, const char *block, uint64_t candidates,
                                              uint64_t *last_bytes, uint64_t *all_bytes)
{
    const uint32_t size = scan->syntax.separator_size;
    uint64_t found = size == 1 ? candidates : 0;
    tn_uint128 all = scan->carry.separator_bytes | found;
    for (candidates &= ~found; candidates; candidates &= candidates - 1) {
        unsigned at = (unsigned)__builtin_ctzll(candidates), same = 1;
        while (same < size && block[at + same] == scan->syntax.separator[same])
            same++;
        if (same == size && !((uint64_t)all >> at & 1)) {
            found |= (uint64_t)1 << at;
            all |= (tn_uint128)((1U << size) - 1) << at;
        }
    }
    const tn_uint128 last = (tn_uint128)found << (size - 1) | scan->carry.separator_last_byte;
    *all_bytes = (uint64_t)all, scan->carry.separator_bytes = (uint64_t)(all >> 64);
    *last_bytes = (uint64_t)last, scan->carry.separator_last_byte = (uint64_t)(last >> 64);
    return found;
}

/* Takes quotes and escapes one by one, where the parity of quotes cannot be trusted. Returns the quotes that open or
 * close a field, and adds the escapes that act to `dropped`. */
SIMD_INLINE uint64_t PER_CPU(walk_quotes)(const csv_scan *scan, const char *block, scan_masks masks, uint64_t *dropped)
{
    uint64_t quotes = 0, may_open = masks.may_open | scan->carry.after_closer;
    bool inside = scan->carry.inside;
    for (uint64_t left = (masks.quotes | masks.escapes) & ~scan->carry.escaped; left; left &= left - 1) {
        const uint64_t bit = left & -left;
        if (!(masks.quotes & bit)) {
            const char next = block[__builtin_ctzll(bit) + 1];
            if (inside && (next == scan->syntax.quote || next == scan->syntax.escape)) {
                *dropped |= bit;
                left &= ~(bit << 1);
            }
        } else if (inside || (may_open & bit)) {
            quotes |= bit;
            may_open |= inside ? bit << 1 : 0;
            inside = !inside;
        }
    }
    return quotes;
}

SIMD_INLINE void PER_CPU(add_marks)(csv_scan *scan, const char *text, uint64_t dropped, uint64_t lines, uint64_t junk)
{
    for (uint64_t left = dropped | lines | junk; TN_UNLIKELY(left); left &= left - 1) {
        const uint32_t bit = (uint32_t)__builtin_ctzll(left), at = scan->base + bit;
        const uint32_t kind = (uint32_t)((lines >> bit & 1) * CSV_MARK_LINE | (junk >> bit & 1) * CSV_MARK_JUNK);
        if (!(text[at] == '\n' && text[at - 1] == '\r'))
            *scan->marks++ = at << CSV_MARK_BITS | kind;
    }
}

/* For a block that has quotes, or lies within them. Adds its marks, and returns the bytes that are inside quotes. */
SIMD_INLINE uint64_t PER_CPU(scan_quotes)(csv_scan *scan, const char *text, scan_masks masks)
{
    scan_carry *carry = &scan->carry;
    uint64_t quotes = masks.quotes, dropped = 0, inside = simd_prefix_xor(quotes) ^ carry->inside;
    const uint64_t strays = quotes & inside & ~(masks.may_open | quotes << 1 | carry->after_closer);
    if (TN_UNLIKELY(strays | masks.escapes)) {
        if (!(((masks.may_open | carry->after_closer) & quotes) | carry->inside | carry->past_closer))
            return 0;
        quotes = PER_CPU(walk_quotes)(scan, text + scan->base, masks, &dropped);
        inside = simd_prefix_xor(quotes) ^ carry->inside;
    }
    const uint64_t closers = quotes & ~inside, past = closers << 1 | carry->past_closer;
    const uint64_t doubled = quotes & inside & (closers << 1 | carry->after_closer);
    carry->past_closer = carry->after_closer = closers >> 63;
    carry->inside = (uint64_t)((int64_t)inside >> 63);
    carry->escaped = dropped >> 63;
    const uint64_t junk = PER_CPU(skip_spaces)(past, masks.spaces, &carry->past_closer) & ~(masks.bounds | doubled);
    PER_CPU(add_marks)(scan, text, dropped | doubled, masks.line_ends & inside, junk);
    scan->quotes |= quotes;
    return inside;
}

/* Groups of six leave fewer branches to mispredict than a bit at a time. */
SIMD_INLINE void PER_CPU(extract_few)(volatile uint32_t *to, uint64_t bits, uint32_t base)
{
    do {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++, bits &= bits - 1)
            *to++ = base + simd_lowest(bits); /* volatile, as gathering them into a vector costs more */
    } while (bits);
}

/* Lists the block's bounds, adds the bits of its bytes to `seen`, and moves past it. */
SIMD_INLINE void PER_CPU(finish_block)(csv_scan *scan, const char *block, uint64_t bounds, uint64_t line_ends,
                                       simd *seen)
{
#pragma GCC unroll 4
    for (int at = 0; at < SCAN_BLOCK; at += SIMD_WIDTH)
        *seen |= simd_load(block + at);
#ifndef SIMD_LACKS_EXTRACT
    if ((int)scan->density >= SIMD_EXTRACT_DENSITY)
        simd_extract(scan->bounds, bounds, scan->base);
    else
#endif
        PER_CPU(extract_few)(scan->bounds, bounds, scan->base);
    scan->bounds += __builtin_popcountll(bounds);
    scan->line_ends += (uint32_t)__builtin_popcountll(line_ends);
    scan->base += SCAN_BLOCK;
}

/* Takes blocks for as long as they are plain: with no space at the edge of a field, and no quotes but, if `quoted`,
 * those around whole fields of one line. Needs a separator of one byte, and no escape. */
SIMD_INLINE void PER_CPU(scan_plain_blocks)(const bool quoted, csv_scan *scan, const char *text, uint32_t stop,
                                            simd *seen)
{
    scan_carry *carry = &scan->carry;
    const char separator = *scan->syntax.separator, quote = scan->syntax.quote, space = scan->syntax.space;
    uint64_t after_inner = carry->after_space;
    while (scan->base < stop) {
        const char *block = text + scan->base;
        const uint64_t quotes = quoted ? simd_block_equal(block, quote, quote) : 0;
        const uint64_t inside = quoted ? simd_prefix_xor(quotes) ^ carry->inside : 0, closers = quotes & ~inside;
        const uint64_t line_ends = simd_block_line_ends(block);
        const uint64_t bounds = (line_ends | simd_block_equal(block, separator, separator)) & ~inside;
        const uint64_t starts = 2 * bounds + carry->field_start;

        /* The bytes that are plain only away from a field's edges: spaces, and quotes until one opens a field. */
        const uint64_t inner = simd_block_equal(block, space, quoted ? space : quote) & ~(bounds | inside);
        uint64_t odd = (inner & starts) | (bounds & (2 * inner + after_inner));
        if (quoted)
            odd |= (inside & ((quotes & ~starts) | line_ends)) | ((2 * closers + carry->past_closer) & ~bounds);
        if (TN_UNLIKELY(odd))
            break;
        const uint64_t empty_quotes = closers & (2 * quotes + (quoted && block[-1] == quote));
        scan->empty_fields += (size_t)__builtin_popcountll((bounds & starts) | empty_quotes);
        carry->field_start = bounds >> 63, after_inner = inner >> 63;
        if (quoted) {
            carry->inside = (uint64_t)((int64_t)inside >> 63);
            carry->past_closer = closers >> 63;
        }
        PER_CPU(finish_block)(scan, block, bounds, line_ends, seen);
    }
    carry->after_space = after_inner && text[scan->base - 1] == space;
    carry->after_closer = carry->past_closer & ~carry->after_space;
}

/* Takes blocks for as long as they lie within one field's quotes, as most of a long text does. Their only marks are
 * doubled quotes and line ends, which come at random and so are listed with few branches. Needs no escape. */
SIMD_INLINE void PER_CPU(scan_inner_blocks)(csv_scan *scan, const char *text, uint32_t stop, simd *seen)
{
    scan_carry *carry = &scan->carry;
    for (; scan->base < stop; scan->base += SCAN_BLOCK) {
        const char *block = text + scan->base;
        const uint64_t quotes = simd_block_equal(block, scan->syntax.quote, scan->syntax.quote);
        const uint64_t inside = simd_prefix_xor(quotes) ^ carry->inside;
        if (~(inside | quotes))
            break;
        const uint64_t returns = simd_block_equal(block, '\r', '\r');
        const uint64_t lines = returns | (simd_block_equal(block, '\n', '\n') & ~(2 * returns + (block[-1] == '\r')));
        uint64_t left = lines | (quotes & inside);
        volatile uint32_t *mark = scan->marks;
        scan->marks += __builtin_popcountll(left);
        do {
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++, left &= left - 1) {
                const uint32_t bit = simd_lowest(left) % SCAN_BLOCK;
                *mark++ = (scan->base + bit) << CSV_MARK_BITS | (uint32_t)(lines >> bit & 1) * CSV_MARK_LINE;
            }
        } while (left);
#pragma GCC unroll 4
        for (int at = 0; at < SCAN_BLOCK; at += SIMD_WIDTH)
            *seen |= simd_load(block + at);
        carry->inside = (uint64_t)((int64_t)inside >> 63);
        carry->past_closer = carry->after_closer = ~inside >> 63;
        carry->field_start = carry->after_space = 0;
    }
}

/* `simple` promises a separator of one byte and no escape. */
SIMD_INLINE void PER_CPU(scan_any_block)(const bool simple, csv_scan *scan, const char *text, simd *seen)
{
    const char *block = text + scan->base;
    const scan_syntax syntax = scan->syntax;
    scan_carry *carry = &scan->carry;
    const uint64_t quotes = simd_block_equal(block, syntax.quote, syntax.quote);
    uint64_t separators = simd_block_equal(block, *syntax.separator, *syntax.separator);
    uint64_t last_bytes = separators, all_bytes = separators, line_ends = simd_block_line_ends(block);
    if (!simple)
        separators = PER_CPU(long_separators)(scan, block, separators, &last_bytes, &all_bytes);
    uint64_t bounds = separators | line_ends;
    uint64_t spaces = simd_block_equal(block, syntax.space, syntax.space) & ~(all_bytes | line_ends);

    /* Starts are found with no regard for quotes: outside them, the bound before is outside too. */
    const uint64_t starts = (last_bytes | line_ends) << 1 | carry->field_start;
    carry->field_start = (last_bytes | line_ends) >> 63;
    const uint64_t may_open = PER_CPU(skip_spaces)(starts, spaces, &carry->field_start);

    if ((quotes | carry->inside | carry->past_closer) && syntax.quote) {
        const uint64_t escapes =
            simple || !syntax.escape ? 0 : simd_block_equal(block, syntax.escape, syntax.escape) | carry->escaped;
        const scan_masks masks = {bounds, line_ends, spaces, quotes, escapes, may_open};
        const uint64_t outside = ~PER_CPU(scan_quotes)(scan, text, masks);
        bounds &= outside, line_ends &= outside, spaces &= outside;
    }

    scan->edge_spaces |= (spaces & starts) | ((spaces << 1 | carry->after_space) & bounds);
    carry->after_space = spaces >> 63;
    const uint64_t empty_quotes = quotes & (2 * quotes + (block[-1] == syntax.quote));
    scan->empty_fields += (size_t)__builtin_popcountll((bounds & starts) | empty_quotes);
    PER_CPU(finish_block)(scan, block, bounds, line_ends, seen);
}

SIMD_KERNEL void PER_CPU(scan_csv)(csv_scan *shared, const char *text, uint32_t stop)
{
    csv_scan scan = *shared; /* a copy can live in registers */
    simd seen = {0};
    if (scan.syntax.separator_size > 1 || scan.syntax.escape)
        while (scan.base < stop)
            PER_CPU(scan_any_block)(false, &scan, text, &seen);
    for (int odd_blocks = 0; scan.base < stop; odd_blocks++) {
        if (odd_blocks < SCAN_MOST_ODD_BLOCKS && scan.quotes)
            PER_CPU(scan_plain_blocks)(true, &scan, text, stop, &seen);
        else if (odd_blocks < SCAN_MOST_ODD_BLOCKS)
            PER_CPU(scan_plain_blocks)(false, &scan, text, stop, &seen);
        if (scan.base >= stop)
            break;
        const uint32_t *const bounds = scan.bounds;
        PER_CPU(scan_any_block)(true, &scan, text, &seen);
        if (TN_UNLIKELY(scan.bounds == bounds) && scan.carry.inside)
            PER_CPU(scan_inner_blocks)(&scan, text, stop, &seen);
    }
    scan.high_bytes |= simd_bits(seen);
    *shared = scan;
}
