/* The general parsers behind tn_value_parse(). Their text has been trimmed. */
#ifndef TENON_CORE_VALUE_PARSE_H
#define TENON_CORE_VALUE_PARSE_H

#include <tenon/value/value.h>

typedef enum tn_value_fault {
    TN_VALUE_OK,
    TN_VALUE_MISSPELT,
    TN_VALUE_TOO_LARGE,
    TN_VALUE_TOO_FINE, /* a digit would be lost */
    TN_VALUE_NO_SUCH_DAY,
    TN_VALUE_NO_SUCH_TIME,
    TN_VALUE_WRONG_WEEKDAY,
    TN_VALUE_HAS_TIME,  /* in a date */
    TN_VALUE_AMBIGUOUS, /* formats disagree */
    TN_VALUE_HAS_POINT, /* or anything else but digits, where the point is implied */
} tn_value_fault;

tn_value_fault tn_parse_number(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value);

/* A number in the accounting style, taken apart. */
typedef struct tn_amount {
    tn_str magnitude, currency;
    bool negative;
} tn_amount;

/* Returns false if what stands around the magnitude is more than one sign and one currency sign. */
bool tn_split_amount(const tn_number_style *style, tn_str text, tn_amount *amount);

/* With a NULL format, takes the default spellings. */
tn_value_fault tn_parse_timestamp(const char *format, tn_str text, int64_t *micros);

/* Any type, and text that has not been trimmed. */
tn_value_fault tn_parse_by_rule(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value);

/* What is left of the text. */
typedef struct tn_cursor {
    const char *at, *end;
} tn_cursor;

static inline bool tn_cursor_take(tn_cursor *cursor, char wanted)
{
    bool found = cursor->at < cursor->end && *cursor->at == wanted;
    cursor->at += found;
    return found;
}

static inline bool tn_cursor_take_text(tn_cursor *cursor, const char *wanted)
{
    const char *at = cursor->at;
    for (; *wanted; wanted++, at++)
        if (at == cursor->end || *at != *wanted)
            return false;
    cursor->at = at;
    return true;
}

/* A space, a no-break space or a narrow one: people cannot tell them apart. */
static inline bool tn_cursor_take_space(tn_cursor *cursor)
{
    return tn_cursor_take(cursor, ' ') || tn_cursor_take_text(cursor, "\xc2\xa0") ||
           tn_cursor_take_text(cursor, "\xe2\x80\xaf");
}

static inline bool tn_cursor_at_digit(const tn_cursor *cursor)
{
    return cursor->at < cursor->end && (unsigned)(*cursor->at - '0') < 10;
}

#endif
