/* Turns unquoted rows into CSV in three passes, of which most rows need only the first and the last:
 *
 *     find      the bytes whose fields need quotes
 *     quote     those fields
 *     replace   the placeholders */
#define QUOTE_BLOCK 64

/* Sets the top bit of each byte that is a placeholder, and of no other. */
SIMD_INLINE simd PER_CPU(flag_placeholders)(simd bytes)
{
    return simd_excess(bytes, simd_each_byte(TN_QUOTE_PLACEHOLDER - 0x80));
}

/* The quotes, separators and line ends, and the first byte of each pair of a space and a placeholder. */
SIMD_INLINE uint64_t PER_CPU(quote_causes)(const char *block, simd quote, simd separator)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int at = 0; at < QUOTE_BLOCK; at += SIMD_WIDTH) {
        const simd bytes = simd_load(block + at), next = simd_load(block + at + 1);
        const simd edge_space = simd_is(simd_min(bytes, next), ' ') & PER_CPU(flag_placeholders)(simd_max(bytes, next));
        bits |= simd_bits(edge_space | simd_line_ends(bytes) | simd_equal(bytes, quote) | simd_equal(bytes, separator))
                << at;
    }
    return bits;
}

SIMD_KERNEL void PER_CPU(plan_quotes)(tn_quoting *quoting, char *rows, size_t size)
{
    const simd quote = simd_each_byte(quoting->quote), separator = simd_each_byte(quoting->separator);
    tn_quote_causes *end = quoting->causes;
    memset(rows + size, 0, TN_PADDING);
    if (*rows == ' ')
        *end++ = (tn_quote_causes){1, 0};
    for (size_t offset = 0; offset < size; offset += QUOTE_BLOCK) {
        const uint64_t bits = PER_CPU(quote_causes)(rows + offset, quote, separator);
        *end = (tn_quote_causes){bits, offset};
        end += bits != 0; /* hard to predict, so it takes no branch */
    }

    /* A cause adds at most two quotes and an escape. Three blocks more keep whole-block copies clear of unread text. */
    size_t room = (size_t)3 * QUOTE_BLOCK;
    for (const tn_quote_causes *causes = quoting->causes; causes < end; causes++)
        room += 3 * (size_t)__builtin_popcountll(causes->bits);
    quoting->count = (size_t)(end - quoting->causes);
    quoting->room = quoting->count ? room : 0;
}

/* The first placeholder or quote from `at` on. */
SIMD_INLINE const char *PER_CPU(field_end_or_quote)(const char *at, char quote)
{
    uint64_t found;
    while (!(found = simd_bits(PER_CPU(flag_placeholders)(simd_load(at)) | simd_is(simd_load(at), quote))))
        at += SIMD_WIDTH;
    return at + __builtin_ctzll(found);
}

/* Just past the last placeholder before `end`. */
SIMD_INLINE const char *PER_CPU(field_start)(const char *end)
{
    uint64_t found;
    while (!(found = simd_bits(PER_CPU(flag_placeholders)(simd_load(end - SIMD_WIDTH)))))
        end -= SIMD_WIDTH;
    return end - __builtin_clzll(found << (64 - SIMD_WIDTH));
}

SIMD_INLINE void PER_CPU(copy_block)(char *to, const char *from)
{
#pragma GCC unroll 4
    for (int at = 0; at < QUOTE_BLOCK; at += SIMD_WIDTH)
        *(simd *)(to + at) = simd_load(from + at);
}

/* Copies whole blocks, so `to` must be at least a block before `from`. */
SIMD_INLINE char *PER_CPU(move_down)(char *to, const char *from, const char *end)
{
    char *const stop = to + (end - from);
    do {
        PER_CPU(copy_block)(to, from);
        to += QUOTE_BLOCK, from += QUOTE_BLOCK;
    } while (to < stop);
    return stop;
}

SIMD_INLINE bool PER_CPU(holds_placeholder)(const char *block)
{
    simd found = {0};
#pragma GCC unroll 4
    for (int at = 0; at < QUOTE_BLOCK; at += SIMD_WIDTH)
        found |= PER_CPU(flag_placeholders)(simd_load(block + at));
    return simd_bits(found);
}

/* Copies a block of a long field, and then copies it again from each quote on, a byte further up. Quotes come at
 * random, so two such copies are made even if there are none. `to` must be at least two blocks before `from`. */
SIMD_INLINE char *PER_CPU(double_quotes)(char *to, const char *from, char quote)
{
    uint64_t quotes = simd_block_equal(from, quote, quote);
    PER_CPU(copy_block)(to, from);
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, quotes &= quotes - 1) {
            const size_t at = simd_lowest(quotes | (uint64_t)1 << 63);
            to += quotes != 0;
            PER_CPU(copy_block)(to + at, from + at);
        }
    } while (quotes);
    return to + QUOTE_BLOCK;
}

/* Moves the rows up by the most that they can grow, and writes them anew from the start. */
SIMD_INLINE char *PER_CPU(quote_fields)(const tn_quoting quoting, char *to, size_t size)
{
    char *const text = memmove(to + quoting.room, to, size);
    text[-1] = (char)TN_LF_PLACEHOLDER;
    const char *from = text;
    for (const tn_quote_causes *causes = quoting.causes; causes < quoting.causes + quoting.count; causes++) {
        if (text + causes->offset + QUOTE_BLOCK <= from)
            continue;
        for (uint64_t bits = causes->bits; bits; bits &= bits - 1) {
            const char *cause = text + causes->offset + __builtin_ctzll(bits);
            if (cause < from)
                continue;
            const char *start = PER_CPU(field_start)(cause + 1);
            to = PER_CPU(move_down)(to, from, start);
            *to++ = quoting.quote;
            for (; !PER_CPU(holds_placeholder)(start); start += QUOTE_BLOCK)
                to = PER_CPU(double_quotes)(to, start, quoting.quote);
            from = PER_CPU(field_end_or_quote)(TN_MAX(cause, start), quoting.quote);
            while (TN_UNLIKELY(*from == quoting.quote)) { /* It ends one copy and starts the next, which doubles it. */
                to = PER_CPU(move_down)(to, start, from + 1);
                start = from;
                from = PER_CPU(field_end_or_quote)(from + 1, quoting.quote);
            }
            to = PER_CPU(move_down)(to, start, from);
            *to++ = quoting.quote;
        }
    }
    return PER_CPU(move_down)(to, from, text + size);
}

/* Byte i of `flips` turns the i-th placeholder into what it stands for, by exclusive or. */
SIMD_INLINE simd PER_CPU(replace_placeholders)(simd bytes, uint32_t flips)
{
#ifdef SIMD_LACKS_SHUFFLE
    simd replaced = bytes;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        replaced ^= simd_is(bytes, TN_QUOTE_PLACEHOLDER + i) & simd_each_byte(flips >> 8 * i);
    return replaced;
#else
    const simd numbers = simd_excess(bytes, simd_each_byte(TN_QUOTE_PLACEHOLDER - 1)); /* from 1, and 0 for text */
    return bytes ^ simd_shuffle(simd_each_word((uint64_t)flips << 8), numbers);
#endif
}

SIMD_KERNEL char *PER_CPU(add_quotes)(const tn_quoting *quoting, char *rows, size_t size)
{
    const uint32_t meanings =
        (uint8_t)quoting->quote | '\r' << 8 | '\n' << 16 | (uint32_t)(uint8_t)quoting->separator << 24;
    char *const end = quoting->count ? PER_CPU(quote_fields)(*quoting, rows, size) : rows + size;
    for (char *block = rows; block < end; block += QUOTE_BLOCK)
#pragma GCC unroll 4
        for (int at = 0; at < QUOTE_BLOCK; at += SIMD_WIDTH)
            *(simd *)(block + at) = PER_CPU(replace_placeholders)(simd_load(block + at), meanings ^ 0xfffefdfc);
    return end;
}
