/* The encodings of levels and values. Their bytes are padded, so bits are fetched a word at a time. */
#include <tenon/parquet/read.h>

#include "modules/parquet/page.h"

enum { DECODE_DELTAS_AT_ONCE = 128 };

TN_INLINE void decode_unpack_groups(const char *at, uint32_t *restrict to, size_t groups, const unsigned width)
{
    for (; groups; groups--, at += width, to += 8) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            to[i] = (uint32_t)(tn_load64(at + i * width / 8) >> i * width % 8 & ((UINT64_C(1) << width) - 1));
    }
}

/* Unpacks whole groups of eight. */
static void decode_unpack(const char *at, unsigned width, uint32_t *to, size_t count)
{
    const size_t groups = (count + 7) / 8;
#define DECODE_UNPACK_CASE(constant)                                                                                   \
    case constant:                                                                                                     \
        decode_unpack_groups(at, to, groups, constant);                                                                \
        break;
    switch (width) {
        TN_PQ_EACH_WIDTH(DECODE_UNPACK_CASE)
    default:
        memset(to, 0, count * sizeof *to);
    }
}

/* Takes the bytes of `stored` packed numbers. Some writers leave out the padding after the `used` ones. */
static const char *decode_take_packed(tn_pq_cursor *from, unsigned width, size_t used, uint64_t stored)
{
    const size_t least = (used * width + 7) / 8;
    return tn_pq_take(from, TN_MAX(least, TN_MIN(stored * width / 8, (uint64_t)tn_pq_left(from)))).ptr;
}

void tn_pq_take_runs(tn_pq_cursor *from, unsigned width, uint32_t *to, size_t count)
{
    if (width > 32)
        tn_pq_reject(from);
    while (count && !from->failed) {
        const uint64_t head = tn_pq_varint(from), length = (uint64_t)(uint32_t)(head >> 1) << (head & 1 ? 3 : 0);
        const size_t used = TN_MIN(length, count);
        if (head & 1) {
            const char *packed = decode_take_packed(from, width, used, length);
            if (!from->failed)
                decode_unpack(packed, width, to, used);
        } else {
            const tn_str bytes = tn_pq_take(from, (width + 7) / 8);
            const uint32_t number = (uint32_t)tn_low_bytes(tn_load64(bytes.ptr), bytes.len);
            for (size_t i = 0; i < used; i += 8)
                for (size_t k = 0; k < 8; k++)
                    to[i + k] = number;
        }
        to += used;
        count -= used;
    }
}

/* The obsolete BIT_PACKED, which starts from the top bit of each byte. */
void tn_pq_take_old_levels(tn_pq_cursor *from, unsigned width, uint32_t *to, size_t count)
{
    const char *bytes = tn_pq_take(from, (count * width + 7) / 8).ptr;
    for (size_t i = 0; i < count && !from->failed; i++)
        to[i] = (uint32_t)(__builtin_bswap64(tn_load64(bytes + i * width / 8)) << i * width % 8 >> (64 - width));
}

/* Adds up `count` packed deltas onto `last`, stores each sum in `size` bytes, and returns the last. */
TN_INLINE uint64_t decode_sum_deltas(const char *packed, unsigned width, size_t count, uint64_t least, uint64_t last,
                                     char *to, const size_t size)
{
    if (width > 32) {
        for (size_t i = 0; i < count; i++) {
            tn_uint128 bits;
            memcpy(&bits, packed + i * width / 8, sizeof bits);
            last += least + ((uint64_t)(bits >> i * width % 8) & UINT64_MAX >> (64 - width));
            memcpy(to + i * size, &last, size);
        }
        return last;
    }
    for (size_t done = 0; done < count; done += DECODE_DELTAS_AT_ONCE) {
        uint32_t deltas[DECODE_DELTAS_AT_ONCE];
        const size_t part = TN_MIN(count - done, (size_t)DECODE_DELTAS_AT_ONCE);
        decode_unpack(packed + done / 8 * width, width, deltas, part);
#pragma GCC unroll 4
        for (size_t i = 0; i < part; i++) {
            last += least + deltas[i];
            memcpy(to + (done + i) * size, &last, size);
        }
    }
    return last;
}

/* Gives `count` numbers of four or eight bytes, in `into`. */
static const char *decode_deltas(tn_pq_cursor *from, size_t count, size_t size, tn_buffer *into)
{
    const uint64_t block = tn_pq_varint(from), miniblocks = tn_pq_varint(from), total = tn_pq_varint(from);
    const uint64_t each = miniblocks ? block / miniblocks : 0;
    uint64_t last = (uint64_t)tn_pq_zigzag(from);
    if (total != count || block > UINT32_MAX || each == 0 || each % 8 || each * miniblocks != block)
        tn_pq_reject(from);
    char *numbers = memcpy(tn_pq_scratch(into, from->failed ? size : count * size), &last, size);
    for (size_t done = 1; done < count && !from->failed;) {
        const uint64_t least = (uint64_t)tn_pq_zigzag(from);
        const tn_str widths = tn_pq_take(from, miniblocks);
        for (size_t i = 0; i < widths.len && done < count; i++) {
            const unsigned width = (unsigned char)widths.ptr[i];
            const size_t used = TN_MIN(each, count - done);
            const char *packed = decode_take_packed(from, width, used, each);
            if (width > 64 || from->failed) {
                tn_pq_reject(from);
                break;
            }
            last = size == 4 ? decode_sum_deltas(packed, width, used, least, last, numbers + done * 4, 4)
                             : decode_sum_deltas(packed, width, used, least, last, numbers + done * 8, 8);
            done += used;
        }
    }
    return numbers;
}

static tn_str *decode_new_arrays(tn_pq_stored *values, tn_arena *arena)
{
    return values->arrays = tn_arena_alloc(arena, (values->count + 1) * sizeof(tn_str));
}

static void decode_plain_arrays(tn_pq_cursor *from, tn_pq_stored *values, tn_arena *arena)
{
    if (values->count > tn_pq_left(from) / sizeof(uint32_t)) {
        tn_pq_reject(from);
        return;
    }
    tn_str *arrays = decode_new_arrays(values, arena);
    const char *start = from->at;
    const size_t size = tn_pq_left(from), count = values->count;
    size_t at = 0, all_lengths = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t length = tn_pq_load32(start + at);
        arrays[i] = (tn_str){start + at + sizeof(uint32_t), length};
        all_lengths |= length;
        at += sizeof(uint32_t) + length;
        if (TN_UNLIKELY(at > size))
            break;
    }
    const tn_str region = tn_pq_take(from, at);
    if (all_lengths < 0x80)
        values->region = region;
}

static void decode_delta_lengths(tn_pq_decoder *decoder, tn_pq_cursor *from, tn_pq_stored *values, tn_arena *arena)
{
    const char *lengths = decode_deltas(from, values->count, sizeof(uint32_t), &decoder->lengths), *start = from->at;
    tn_str *arrays = from->failed ? NULL : decode_new_arrays(values, arena);
    for (size_t i = 0; arrays && i < values->count; i++)
        arrays[i] = tn_pq_take(from, tn_pq_load32(lengths + i * sizeof(uint32_t)));
    values->region = (tn_str){start, (size_t)(from->at - start)};
}

/* Each array is a prefix of the one before, and a suffix of its own. */
static void decode_delta_prefixes(tn_pq_decoder *decoder, tn_pq_cursor *from, const tn_pq_node *leaf,
                                  tn_pq_stored *values, tn_arena *arena)
{
    const char *prefixes = decode_deltas(from, values->count, sizeof(uint32_t), &decoder->values);
    decode_delta_lengths(decoder, from, values, arena);
    size_t size = 0;
    for (size_t i = 0, length = 0; i < values->count && !from->failed; i++) {
        const size_t prefix = tn_pq_load32(prefixes + i * sizeof(uint32_t)), before = length;
        size += length = prefix + values->arrays[i].len;
        if (prefix > before || size > TN_PQ_LARGEST_PAGE || (leaf->width && length != leaf->width))
            tn_pq_reject(from);
    }
    if (from->failed)
        return;
    char *at = tn_arena_alloc(arena, size + 1);
    values->region = (tn_str){at, size};
    for (size_t i = 0; i < values->count; i++) {
        const size_t prefix = tn_pq_load32(prefixes + i * sizeof(uint32_t));
        char *start = i ? memcpy(at, values->arrays[i - 1].ptr, prefix) : at;
        at = tn_put(start + prefix, values->arrays[i]);
        values->arrays[i] = (tn_str){start, (size_t)(at - start)};
    }
}

/* Gives a byte for each. */
static const char *decode_bools(tn_pq_decoder *decoder, tn_pq_cursor *from, bool has_runs, size_t count)
{
    const tn_str bytes = tn_pq_take(from, has_runs ? tn_pq_load32(tn_pq_take(from, 4).ptr) : (count + 7) / 8);
    if (from->failed)
        return NULL;
    uint32_t *bits = tn_pq_scratch(&decoder->lengths, count * sizeof *bits);
    tn_pq_cursor runs = tn_pq_cursor_over(bytes);
    if (has_runs)
        tn_pq_take_runs(&runs, 1, bits, count);
    else
        decode_unpack(bytes.ptr, 1, bits, count);
    from->failed = runs.failed;
    char *bools = tn_pq_scratch(&decoder->values, count);
    for (size_t i = 0; i < count && !runs.failed; i++)
        bools[i] = (char)(bits[i] != 0);
    return bools;
}

static const char *decode_split_bytes(tn_pq_cursor *from, size_t count, size_t width, tn_arena *arena)
{
    if (tn_pq_left(from) != count * width) {
        tn_pq_reject(from);
        return NULL;
    }
    char *values = tn_arena_alloc(arena, count * width);
    for (size_t byte = 0; byte < width; byte++) {
        const char *stream = tn_pq_take(from, count).ptr;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            values[i * width + byte] = stream[i];
    }
    return values;
}

bool tn_pq_take_values(tn_pq_decoder *decoder, tn_pq_cursor *from, const tn_pq_node *leaf, tn_pq_encoding encoding,
                       tn_pq_stored *values, tn_arena *arena)
{
    const bool is_array = leaf->physical == TN_PQ_BYTE_ARRAY;
    if (leaf->physical == TN_PQ_BOOLEAN && (encoding == TN_PQ_PLAIN || encoding == TN_PQ_RLE))
        values->fixed = decode_bools(decoder, from, encoding == TN_PQ_RLE, values->count);
    else if (encoding == TN_PQ_PLAIN && is_array)
        decode_plain_arrays(from, values, arena);
    else if (encoding == TN_PQ_PLAIN)
        values->fixed = tn_pq_take(from, values->count * leaf->width).ptr;
    else if (encoding == TN_PQ_DELTA && (leaf->physical == TN_PQ_INT32 || leaf->physical == TN_PQ_INT64))
        values->fixed = decode_deltas(from, values->count, leaf->width, &decoder->values);
    else if (encoding == TN_PQ_DELTA_LENGTHS && is_array)
        decode_delta_lengths(decoder, from, values, arena);
    else if (encoding == TN_PQ_DELTA_PREFIXES && (is_array || leaf->physical == TN_PQ_FIXED_BYTES))
        decode_delta_prefixes(decoder, from, leaf, values, arena);
    else if (encoding == TN_PQ_BYTE_STREAM_SPLIT && leaf->width && leaf->physical != TN_PQ_BOOLEAN)
        values->fixed = decode_split_bytes(from, values->count, leaf->width, arena);
    else
        return false;
    return true;
}
