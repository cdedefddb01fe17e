/* Dates in a format of the user's, such as "%d/%m/%Y". They are read through
 * tn_value_rule.formats. */
#ifndef TENON_VALUE_DATE_FORMAT_H
#define TENON_VALUE_DATE_FORMAT_H

#include <tenon/base/buffer.h>

/* What is wrong with a format, or NULL. */
const char *tn_date_format_problem(tn_arena *arena, const char *format, bool for_parsing);

/* The most bytes that tn_strftime() prints. */
size_t tn_strftime_bound(const char *format);

/* Prints a timestamp to padded room, and returns the end. An unknown specifier is copied. */
char *tn_strftime(char *at, const char *format, int64_t micros);

#endif
