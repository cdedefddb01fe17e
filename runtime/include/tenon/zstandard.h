/* Zstandard, through libzstd. Each piece is written as a frame of its own. */
#ifndef TENON_ZSTANDARD_H
#define TENON_ZSTANDARD_H

#include <tenon/codec.h>

extern const tn_codec tn_zstd;

#endif
