/* Hashes keys, and partitions a keyed sink's records into lanes by their hashes.
 *
 * A key is bytes: a lone text as it is, a lone number as it lies in memory, or
 * several parts packed together (record.h). It is padded like any tn_str, unless
 * its length is a constant of at most 16 where these inline functions see it:
 *
 *     tn_str key = TN_KEY_OF(id);
 *
 * The hash is seeded afresh in every run, so that no choice of keys can crowd a
 * table. Nothing that a job writes may depend on it. */
#ifndef TENON_STORE_HASH_H
#define TENON_STORE_HASH_H

#include <tenon/base/record.h>

#define TN_KEY_OF(variable) ((tn_str){(const char *)&(variable), sizeof(variable)})

#define TN_LANE_BITS 4
#define TN_LANES (1 << TN_LANE_BITS)

extern uint64_t tn_hash_seeds[5];

/* The hash of the second 16 bytes of a key that is too short to have any. */
extern uint64_t tn_hash_of_no_rest;

/* 32 bytes of ones, then 32 of zeros: a window on it masks a short key. */
extern const unsigned char tn_hash_masks[64];

uint64_t tn_hash_long(tn_str key) __attribute__((pure));

TN_INLINE uint64_t tn_hash_mix(uint64_t a, uint64_t b)
{
#ifdef __x86_64__
    uint64_t high; /* GCC would pass a 128-bit product through the stack */
    __asm__("mulq %2" : "+a"(a), "=d"(high) : "r"(b) : "cc");
    return a ^ high;
#else
    tn_uint128 product = (tn_uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#endif
}

/* Whether the key's length is a small constant. Such a key has no padding, so no byte past its end is read.
 * Without optimization no length is known to be constant, and every short key is treated so. */
TN_INLINE bool tn_key_is_fixed(size_t len)
{
#ifdef __OPTIMIZE__
    return __builtin_constant_p(len) && len <= 16;
#else
    return len <= 16;
#endif
}

/* A word of up to eight bytes, with zeros above them. Copying into a zeroed word in memory would stall. */
TN_INLINE uint64_t tn_load_few(const char *at, size_t count)
{
    if (count == 8)
        return tn_load64(at);
    uint32_t four = 0;
    uint16_t two = 0;
    memcpy(&four, at, count & 4);
    memcpy(&two, at + (count & 4), count & 2);
    uint64_t one = count & 1 ? (unsigned char)at[count - 1] : 0;
    return four | (uint64_t)two << 8 * (count & 4) | one << 8 * (count & 6);
}

TN_INLINE uint64_t tn_hash(tn_str key)
{
    const uint64_t *seeds = tn_hash_seeds;
    uint64_t words[2] = {0, 0}, rest = tn_hash_of_no_rest;
    if (tn_key_is_fixed(key.len)) {
        words[0] = tn_load_few(key.ptr, TN_MIN(key.len, (size_t)8));
        words[1] = key.len > 8 ? tn_load_few(key.ptr + 8, key.len - 8) : 0;
    } else if (TN_LIKELY(key.len <= 32)) {
        /* Masks stand in for branches, as the lengths of text are hard to predict. */
        const unsigned char *mask = tn_hash_masks + 32 - key.len;
        words[0] = tn_load64(key.ptr) & tn_load64(mask);
        words[1] = tn_load64(key.ptr + 8) & tn_load64(mask + 8);
        if (!__builtin_constant_p(key.len <= 16) || key.len > 16)
            rest = tn_hash_mix((tn_load64(key.ptr + 16) & tn_load64(mask + 16)) ^ seeds[2],
                               (tn_load64(key.ptr + 24) & tn_load64(mask + 24)) ^ seeds[3]);
    } else {
        return tn_hash_long(key);
    }
    return tn_hash_mix(tn_hash_mix(words[0] ^ seeds[0], words[1] ^ seeds[1]) ^ rest, seeds[4] + 2 * key.len);
}

TN_INLINE unsigned tn_hash_lane(uint64_t hash)
{
    return (unsigned)(hash >> (64 - TN_LANE_BITS));
}

/* The end of the packed key at `packed` if it is `key`, or else NULL. */
TN_INLINE const char *tn_key_match(const char *packed, tn_str key)
{
    if (tn_key_is_fixed(key.len)) {
        bool same = (unsigned char)*packed == key.len && memcmp(packed + 1, key.ptr, key.len) == 0;
        return same ? packed + 1 + key.len : NULL;
    }
    tn_str other = {packed + 1, (unsigned char)*packed};
    const char *end = TN_LIKELY(key.len <= 32) ? other.ptr + key.len : tn_unpack_text(packed, &other);
    return tn_str_equal(other, key) ? end : NULL;
}

TN_INLINE char *tn_key_pack(char *at, tn_str key)
{
    at = tn_pack_length(at, key.len);
    return tn_key_is_fixed(key.len) ? tn_pack_value(at, key.ptr, key.len) : tn_put(at, key);
}

/* Adds a record to its key's lane, and returns where to write exactly
 * `payload_size` bytes. `lanes` is the sink's TN_LANES buffers. */
TN_INLINE char *tn_keyed_append(tn_buffer *lanes, tn_str key, size_t payload_size)
{
    char *at =
        tn_buffer_push(&lanes[tn_hash_lane(tn_hash(key))], tn_packed_size(key.len) + tn_packed_size(payload_size));
    return tn_pack_length(tn_key_pack(at, key), payload_size);
}

#endif
