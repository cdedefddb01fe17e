/* The encodings that the writer uses: plain, runs with bit packing, and deltas of numbers or of lengths. */
#include <tenon/parquet/write.h>

#include "modules/parquet/thrift.h"
#include "modules/parquet/writer.h"

enum {
    ENCODE_SHORTEST_RUN = 16,
    ENCODE_MOST_PACKED = 4096, /* Some readers unpack a whole run at once. */
    ENCODE_HEAD_BYTES = 32,

    /* The sizes that other writers use, and so that every reader has met. */
    ENCODE_MINIBLOCKS = 4,
    ENCODE_MINIBLOCK = 32,
    ENCODE_BLOCK = ENCODE_MINIBLOCKS * ENCODE_MINIBLOCK,
    ENCODE_SAMPLED_BLOCKS = 16,
};

/* Packs groups of eight numbers, each of which fills `width` bytes. */
TN_INLINE void encode_pack_groups(char *at, const uint32_t *numbers, size_t groups, const unsigned width)
{
    for (; groups; groups--, numbers += 8, at += width) {
        uint64_t words[5] = {0};
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++) {
            const unsigned word = i * width / 64, shift = i * width % 64;
            words[word] |= (uint64_t)numbers[i] << shift;
            if (shift + width > 64)
                words[word + 1] |= (uint64_t)numbers[i] >> (64 - shift);
        }
#pragma GCC unroll 4
        for (size_t word = 0; word * 8 < width; word++)
            tn_store64(at + word * 8, words[word]);
    }
}

static char *encode_pack(char *at, const uint32_t *numbers, size_t groups, unsigned width)
{
#define ENCODE_PACK_CASE(constant)                                                                                     \
    case constant:                                                                                                     \
        encode_pack_groups(at, numbers, groups, constant);                                                             \
        break;
    switch (width) {
        TN_PQ_EACH_WIDTH(ENCODE_PACK_CASE)
    default:
        break;
    }
    return at + groups * width;
}

static void encode_bits(tn_buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    uint32_t last[8] = {0};
    memcpy(last, numbers + count / 8 * 8, count % 8 * sizeof *numbers);
    char *at = encode_pack(tn_buffer_reserve(out, (count / 8 + 1) * width), numbers, count / 8, width);
    out->at = encode_pack(at, last, count % 8 > 0, width);
}

void tn_pq_put_run(tn_buffer *out, uint32_t number, size_t count, unsigned width)
{
    char *at = tn_pq_put_varint(tn_buffer_reserve(out, ENCODE_HEAD_BYTES), count << 1);
    tn_store64(at, number);
    out->at = at + (width + 7) / 8;
}

static void encode_packed_run(tn_buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    if (count == 0)
        return;
    out->at = tn_pq_put_varint(tn_buffer_reserve(out, ENCODE_HEAD_BYTES), (count + 7) / 8 << 1 | 1);
    encode_bits(out, numbers, count, width);
}

/* Only the last packed run may end within a group, so a repeated run is looked for where a group starts. */
void tn_pq_put_runs(tn_buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    const size_t shortest = TN_MAX((size_t)ENCODE_SHORTEST_RUN, 64 / TN_MAX(width, 1U));
    size_t packed = 0;
    for (size_t at = 0; at + shortest <= count;) {
        size_t end = at;
        if (TN_UNLIKELY(tn_load64(numbers + at) == tn_load64(numbers + at + shortest - 2)))
            while (end < count && numbers[end] == numbers[at])
                end++;
        const bool repeats = end - at >= shortest;
        if (repeats || at - packed == ENCODE_MOST_PACKED) {
            encode_packed_run(out, numbers + packed, at - packed, width);
            packed = repeats ? end : at;
        }
        if (repeats)
            tn_pq_put_run(out, numbers[at], end - at, width);
        at = repeats ? end : at + 8;
    }
    encode_packed_run(out, numbers + packed, count - packed, width);
}

/* The differences between a block's numbers and those before them. Returns the least, which also fills the block. */
TN_INLINE int64_t encode_differences(const int64_t *numbers, size_t count, int64_t *differences)
{
    int64_t least = INT64_MAX, before = numbers[-1];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const int64_t number = numbers[i], difference = number - before;
        differences[i] = difference;
        least = TN_MIN(least, difference);
        before = number;
    }
    for (size_t i = count; i < ENCODE_BLOCK; i++)
        differences[i] = least;
    return least;
}

/* Gives the bit width of a miniblock's differences above the least, and their low halves. */
TN_INLINE unsigned encode_offsets(const int64_t *differences, int64_t least, uint32_t *restrict offsets)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < ENCODE_MINIBLOCK; i++) {
        bits |= (uint64_t)(differences[i] - least);
        offsets[i] = (uint32_t)(differences[i] - least);
    }
    return tn_pq_bit_width(bits);
}

static char *encode_pack_long(char *at, const int64_t *differences, int64_t least, unsigned width)
{
    uint64_t word = 0;
    for (unsigned i = 0, bits = 0; i < ENCODE_MINIBLOCK; i++) {
        word |= (uint64_t)(differences[i] - least) << bits;
        bits += width;
        tn_store64(at, word);
        at += bits / 8;
        word >>= bits / 8 * 8;
        bits %= 8;
    }
    return at;
}

void tn_pq_put_deltas(tn_buffer *out, const int64_t *numbers, size_t count)
{
    char *at = tn_buffer_reserve(out, ENCODE_HEAD_BYTES + (count + ENCODE_BLOCK) * sizeof *numbers);
    at = tn_pq_put_varint(tn_pq_put_varint(at, ENCODE_BLOCK), ENCODE_MINIBLOCKS);
    at = tn_pq_put_zigzag(tn_pq_put_varint(at, count), count ? numbers[0] : 0);
    for (size_t first = 1; first < count; first += ENCODE_BLOCK) {
        const size_t left = TN_MIN(count - first, (size_t)ENCODE_BLOCK);
        int64_t differences[ENCODE_BLOCK];
        const int64_t least = encode_differences(numbers + first, left, differences);
        char *widths = tn_pq_put_zigzag(at, least);
        at = widths + ENCODE_MINIBLOCKS;
        for (size_t i = 0; i < ENCODE_MINIBLOCKS; i++) {
            const int64_t *miniblock = differences + i * ENCODE_MINIBLOCK;
            uint32_t offsets[ENCODE_MINIBLOCK];
            const unsigned width = encode_offsets(miniblock, least, offsets);
            widths[i] = (char)width;
            at = width <= 32 ? encode_pack(at, offsets, ENCODE_MINIBLOCK / 8, width)
                             : encode_pack_long(at, miniblock, least, width);
        }
    }
    out->at = at;
}

double tn_pq_delta_bits(const int64_t *numbers, size_t count)
{
    size_t bits = 0, miniblocks = 0;
    for (size_t first = 1; first < count; first += TN_MAX(count / ENCODE_SAMPLED_BLOCKS, (size_t)ENCODE_BLOCK)) {
        const size_t left = TN_MIN(count - first, (size_t)ENCODE_BLOCK);
        int64_t differences[ENCODE_BLOCK];
        uint32_t offsets[ENCODE_MINIBLOCK];
        const int64_t least = encode_differences(numbers + first, left, differences);
        for (size_t at = 0; at < left; at += ENCODE_MINIBLOCK, miniblocks++)
            bits += encode_offsets(differences + at, least, offsets);
    }
    return (double)bits / (double)TN_MAX(miniblocks, (size_t)1);
}

static void encode_plain_texts(tn_buffer *out, tn_pq_values *values, size_t count, bool has_lengths)
{
    const uint32_t *lengths = values->lengths;
    const char *text = values->text.ptr;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += lengths[i];
    values->lengths += count;
    values->text = (tn_str){text + size, values->text.len - size};
    if (!has_lengths) {
        tn_buffer_append(out, text, size);
        return;
    }
    char *at = tn_buffer_push(out, size + count * sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        const uint32_t length = lengths[i];
        memcpy(at, &length, sizeof length);
        at = tn_put(at + sizeof length, (tn_str){text, length});
        text += length;
    }
}

void tn_pq_put_delta_lengths(tn_buffer *out, tn_pq_values *values, size_t count, tn_buffer *scratch)
{
    int64_t *lengths = tn_pq_scratch(scratch, count * sizeof *lengths);
    for (size_t i = 0; i < count; i++)
        lengths[i] = values->lengths[i];
    tn_pq_put_deltas(out, lengths, count);
    encode_plain_texts(out, values, count, false);
    values->count -= count;
}

void tn_pq_put_plain(tn_buffer *out, tn_pq_values *values, size_t count, tn_type type)
{
    const int64_t *numbers = values->numbers;
    values->count -= count;
    if (!numbers) {
        encode_plain_texts(out, values, count, type.kind == TN_STRING);
        return;
    }
    values->numbers += count;
    if (type.kind == TN_BOOL) {
        unsigned char *bytes = memset(tn_buffer_push(out, (count + 7) / 8), 0, (count + 7) / 8);
        for (size_t i = 0; i < count; i++)
            bytes[i / 8] |= (unsigned char)(numbers[i] << i % 8);
    } else if (type.kind == TN_FLOAT) {
        char *at = tn_buffer_push(out, count * sizeof(float));
        for (size_t i = 0; i < count; i++) {
            double real;
            memcpy(&real, &numbers[i], sizeof real);
            memcpy(at + i * sizeof(float), &(float){(float)real}, sizeof(float));
        }
    } else if (tn_pq_is_short(type)) {
        char *at = tn_buffer_push(out, count * sizeof(int32_t));
        for (size_t i = 0; i < count; i++)
            memcpy(at + i * sizeof(int32_t), &(int32_t){(int32_t)numbers[i]}, sizeof(int32_t));
    } else {
        tn_buffer_append(out, numbers, count * sizeof *numbers);
    }
}
