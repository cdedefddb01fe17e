/* The specifiers of date formats, in one table for reading, printing and checking. */
#ifndef TENON_VALUE_SPECIFIERS_H
#define TENON_VALUE_SPECIFIERS_H

#include <tenon/base.h>

typedef enum tn_date_field {
    TN_FIELD_YEAR,
    TN_FIELD_MONTH,
    TN_FIELD_DAY,
    TN_FIELD_DAY_OF_YEAR,
    TN_FIELD_WEEKDAY,
    TN_FIELD_HOUR,
    TN_FIELD_HALF_DAY,
    TN_FIELD_MINUTE,
    TN_FIELD_SECOND,
    TN_FIELD_FRACTION,
    TN_FIELD_ZONE,
    TN_FIELD_WEEK, /* only printed */
    TN_FIELD_COUNT,
} tn_date_field;

typedef struct tn_specifier {
    char letter; /* 0 if there is no such specifier */
    bool numeric;
    unsigned char width; /* the most bytes that it prints */
    tn_date_field field;
    const char *stands_for; /* a format, if this is short for one */
} tn_specifier;

/* Reads the specifier after a '%', and moves `format` past it. */
const tn_specifier *tn_specifier_take(const char **format, bool *unpadded);

extern const char *const tn_month_names[12];
extern const char *const tn_weekday_names[7]; /* from Sunday */

#endif
