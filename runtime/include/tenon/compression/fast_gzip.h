/* gzip as tn_gzip reads and writes it, but inflated by ISA-L, which is some three times as fast as zlib. */
#ifndef TENON_COMPRESSION_FAST_GZIP_H
#define TENON_COMPRESSION_FAST_GZIP_H

#include <tenon/io/codec.h>

extern const tn_codec tn_fast_gzip;

#endif
