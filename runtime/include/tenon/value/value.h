/* Converts between text and values of every type, whatever the locale or time zone.
 *
 * These functions take the type at run time. tenon/value/read.h and tenon/value/print.h
 * have faster, inline ones for a type that is known when the job is compiled. */
#ifndef TENON_VALUE_VALUE_H
#define TENON_VALUE_VALUE_H

#include <tenon/base/buffer.h>
#include <tenon/value/date_format.h>
#include <tenon/value/print.h>

typedef enum tn_kind {
    TN_STRING,
    TN_INT,
    TN_DECIMAL,
    TN_DOUBLE,
    TN_FLOAT,
    TN_BOOL,
    TN_DATE,
    TN_TIMESTAMP,
} tn_kind;

TN_INLINE bool tn_kind_is_number(tn_kind kind)
{
    return kind >= TN_INT && kind <= TN_FLOAT;
}

typedef struct tn_type {
    tn_kind kind;
    int precision, scale; /* of a decimal */
} tn_type;

/* A decimal of more digits is a tn_int128. */
#define TN_NARROW_PRECISION 18

typedef union tn_value {
    tn_str string;
    int64_t integer; /* an int, a narrow decimal or a timestamp */
    tn_int128 wide;
    double real;
    float single;
    bool truth;
    int32_t days;
} tn_value;

/* How a file spells its numbers. */
typedef struct tn_number_style {
    const char *decimal;
    const char *thousands; /* empty for none */
    char mark;             /* `decimal` if that is one byte; else '0', which no inline path takes for a mark */
    bool is_settable;      /* its source has the options `decimal` and `thousands` */

    bool is_accounting;            /* a number may have parentheses, a sign at its end, and a currency sign */
    const char *const *currencies; /* those that it may have, up to a NULL; or NULL for any currency symbol */
} tn_number_style;

/* A decimal point, and no thousands. */
static const tn_number_style tn_plain_numbers __attribute__((unused)) = {.decimal = ".", .thousands = "", .mark = '.'};

/* Keeps both pointers; NULL or "" means the default. Fails the job if tn_number_style_problem() finds one. */
tn_number_style tn_number_style_of(const char *decimal, const char *thousands);

/* Why numbers could be misread with these marks, or NULL. */
const char *tn_number_style_problem(const char *decimal, const char *thousands);

/* The currency sign of a number in the accounting style. It is empty if there is none, or if the text is misspelt. */
tn_str tn_currency_of(const tn_number_style *style, tn_str text);

/* The date format of a spreadsheet's day number. */
#define TN_SERIAL_FORMAT "serial"

/* What a column's text must be. */
typedef struct tn_value_rule {
    tn_type type;
    const char *const *formats; /* date formats up to a NULL, of which the first that fits is taken; or NULL */
    bool also_default;          /* takes the default spellings after the formats */
    bool must_agree;            /* refuses a text that two formats read as different dates */

    /* A decimal that is written as digits alone. `type` has the scale 0, which gives the C form of the declared one. */
    bool is_implied;
} tn_value_rule;

/* A date format that has only numbers of fixed width: its pattern, below 32 bytes, and where each number starts. */
typedef struct tn_date_shape {
    tn_str pattern;
    int year, month, day;
    int hour, minute, second; /* -1 for none */
} tn_date_shape;

static const tn_date_shape tn_iso_date_shape __attribute__((unused)) = {TN_STR_INIT("0000-00-00"), 0, 5, 8, -1, -1, -1};

/* Reads any spelling, ignoring spaces around all but a string. Unless they are
 * NULL, sets `value`, and sets `rendered` to the default text, in `arena`. */
bool tn_value_parse(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_value *value,
                    tn_str *rendered, tn_arena *arena);

/* Why tn_value_parse() refused `text`, and the mend. */
const char *tn_value_why(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_arena *arena) TN_COLD;

/* The value's default text. It is in `arena`, unless the value is a string. */
tn_str tn_value_text(tn_type type, tn_value value, tn_arena *arena);

/* The size of the type's own member of a tn_value. */
size_t tn_type_size(tn_type type);

#endif
