/* gzip, through zlib. Every member is read. One member is written, since some readers stop after the first. */
#ifndef TENON_COMPRESSION_GZIP_H
#define TENON_COMPRESSION_GZIP_H

#include <tenon/io/codec.h>

extern const tn_codec tn_gzip;

/* A step of tn_gzip's decompressor that takes only padding and a member's header. Once it returns true the caller
 * reads that member's data and trailer, and the next call looks for another member. */
bool tn_gzip_skip_header(void *decompressor, tn_decompression *step);

#endif
