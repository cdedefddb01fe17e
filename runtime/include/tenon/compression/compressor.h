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

/* What a format's trailer says of all the blocks. Starts zeroed. */
typedef struct tn_block_totals {
    uint64_t size;
    uint32_t checksum;
} tn_block_totals;

/* The output is the header, the blocks, and the trailer. */
typedef struct tn_block_format {
    tn_str header;
    void (*compress)(tn_str plain, tn_buffer *block);         /* from any thread; `block` is empty */
    tn_str (*account)(tn_block_totals *totals, tn_str block); /* in order; gives the bytes to write */
    void (*trailer)(const tn_block_totals *totals, tn_buffer *into);
} tn_block_format;

tn_compressor *tn_compressor_open(const tn_block_format *format, tn_byte_writer *write, void *subject);

#endif
