/* Zstandard, through libzstd. Each block is written as a frame of its own. */
#ifndef TENON_COMPRESSION_ZSTANDARD_H
#define TENON_COMPRESSION_ZSTANDARD_H

#include <tenon/io/codec.h>

extern const tn_codec tn_zstd;

#endif
