/* Compresses text in independent blocks of one size. Threads can then work on
 * several blocks at once, and the output still depends on the text alone.
 *
 *     add ──► [ compressed | being compressed | waiting | filling ] ──► write, in order
 *
 * Where a block starts is known only once all the text before it is, so a thread cannot compress its own rows.
 * Instead, a thread that has made rows helps with as many bytes of the blocks that are waiting. */
#ifndef TENON_COMPRESSION_COMPRESSOR_H
#define TENON_COMPRESSION_COMPRESSOR_H

#include <tenon/io/codec.h>

/* The text of all the blocks that have been written. Starts zeroed. */
typedef struct tn_block_totals {
    uint64_t size;
    uint32_t checksum;
} tn_block_totals;

/* The output is the header, the blocks, and the trailer. */
typedef struct tn_block_format {
    tn_str header;
    int level;

    /* From any thread. `block` is empty. Returns the checksum of `plain`, or 0 if there is no `combine`. */
    uint32_t (*compress)(int level, tn_str plain, tn_buffer *block);

    /* These may be NULL. */
    uint32_t (*combine)(uint32_t checksum, uint32_t next_checksum, size_t next_size);
    void (*trailer)(const tn_block_totals *totals, tn_buffer *into);
} tn_block_format;

/* Holds about `memory` bytes of waiting blocks at most. Adds to `totals`, unless that is NULL. */
tn_compressor *tn_compressor_open(const tn_block_format *format, size_t memory, tn_block_totals *totals,
                                  tn_byte_writer *write, void *subject);

#endif
