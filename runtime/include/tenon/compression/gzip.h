/* gzip, through zlib. Every member is read. One member is written, since some readers stop after the first. */
#ifndef TENON_COMPRESSION_GZIP_H
#define TENON_COMPRESSION_GZIP_H

#include <tenon/compression/compressor.h>

extern const tn_codec tn_gzip;

/* For a member of a zip archive. It has no last block, so one such stream can follow another. */
extern const tn_block_format tn_raw_deflate;

#endif
