/* The specifiers of date formats, in one table for reading, printing and checking. */
#ifndef TENON_CORE_VALUE_SPECIFIERS_H
#define TENON_CORE_VALUE_SPECIFIERS_H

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
    bool numeric, padding_optional;
    unsigned char width; /* the most bytes that it prints */
    tn_date_field field;
    const char *stands_for; /* a format, if this is short for one */
} tn_specifier;

extern const tn_specifier tn_specifiers[128]; /* by letter */

/* Reads the specifier after a '%', and moves `format` past it. */
TN_INLINE const tn_specifier *tn_specifier_take(const char **format, bool *unpadded)
{
    *unpadded = **format == '-';
    *format += *unpadded;
    unsigned char letter = (unsigned char)**format;
    if (letter == 0 || letter >= TN_COUNT(tn_specifiers))
        return &tn_specifiers[0];
    ++*format;
    return &tn_specifiers[!*unpadded || tn_specifiers[letter].padding_optional ? letter : 0];
}

extern const char *const tn_month_names[12];
extern const char *const tn_weekday_names[7]; /* from Sunday */

#endif
