/* The usual encodings of Chinese, Japanese and Korean, for static jobs that
 * may need one. Other jobs get them from iconv, and do without the large tables. */
#ifndef TENON_ENCODINGS_EAST_ASIAN_H
#define TENON_ENCODINGS_EAST_ASIAN_H

#include <tenon/io/encoding.h>

bool tn_east_asian_has(const char *name);

/* Makes them known to tn_converter_open(). */
void tn_east_asian_enable(void);

#endif
