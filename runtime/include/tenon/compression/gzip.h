/* gzip, through zlib. Every member is read. One member is written, since some readers stop after the first. */
#ifndef TENON_COMPRESSION_GZIP_H
#define TENON_COMPRESSION_GZIP_H

#include <tenon/io/codec.h>

extern const tn_codec tn_gzip;

#endif
