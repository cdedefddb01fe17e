/* gzip, through zlib. Every member is read. One member is written, since some readers stop after the first. */
#ifndef TENON_GZIP_H
#define TENON_GZIP_H

#include <tenon/codec.h>

extern const tn_codec tn_gzip;

#endif
