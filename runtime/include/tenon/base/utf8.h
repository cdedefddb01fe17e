/* Checks of UTF-8. */
#ifndef TENON_BASE_UTF8_H
#define TENON_BASE_UTF8_H

#include <tenon/base.h>

/* Vectorised, for whole chunks. */
bool tn_utf8_valid(tn_str text);

/* Gives `end` if all is valid. For short text. */
const char *tn_utf8_first_invalid(const char *at, const char *end);

/* The length of the valid character at `at`, or 0 if there is none before `end`. */
size_t tn_utf8_char_length(const char *at, const char *end);

#endif
