/* The fields of printf(), whose format the generator has taken apart. */
#ifndef TENON_FUNCTIONS_PRINTF_H
#define TENON_FUNCTIONS_PRINTF_H

#include <tenon/functions/text.h>

typedef struct tn_fn_field {
    char letter;
    int width, precision;                     /* in characters; a precision of -1 is none */
    bool left, plus, space, zeros, thousands; /* the flags - + space 0 , */
} tn_fn_field;

tn_str tn_fn_format_text(tn_eval *ev, const tn_fn_field *field, tn_str text);
tn_str tn_fn_format_exact(tn_eval *ev, const tn_fn_field *field, tn_int128 digits, int scale);
tn_str tn_fn_format_double(tn_eval *ev, const tn_fn_field *field, double number);

#endif
