/* The macros that the body of a spec's `c_function` may use, and the checks that its result fits its type. */
#ifndef TENON_FUNCTIONS_USER_H
#define TENON_FUNCTIONS_USER_H

#include <stdio.h>
#include <stdlib.h>
#include <tenon/functions/text.h>
#include <tenon/functions/time.h>

/* The body knows it as `tn_call`, and its result's zero as TN_FN_ZERO. */
typedef struct tn_fn_call {
    tn_eval *ev;
    bool may_be_null, failed, is_null;
} tn_fn_call;

/* `return TN_ERROR("no check digit in %s", ...);` raises a row error. */
#define TN_ERROR(...) (tn_call->failed = !tn_eval_fail(tn_call->ev, __VA_ARGS__), TN_FN_ZERO)

/* `return TN_NULL;` */
#define TN_NULL                                                                                                        \
    (tn_call->may_be_null ? (tn_call->is_null = true, TN_FN_ZERO)                                                      \
                          : TN_ERROR("the function returned null, which needs nulls = true"))

/* Room for `size` bytes and a terminator, which lasts as long as the row. */
#define TN_ROOM(size) tn_fn_user_room(tn_call->ev, size)

/* A terminated copy of a tn_str, for libc. */
#define TN_C_STRING(text) tn_fn_user_terminate(tn_call->ev, text)

/* A tn_str, made as by printf(). */
#define TN_TEXT(...) tn_arena_printf(&tn_call->ev->arena, __VA_ARGS__)

char *tn_fn_user_room(tn_eval *ev, size_t size);
const char *tn_fn_user_terminate(tn_eval *ev, tn_str text);

/* Copies the text, which need not be padded, and may lie in memory that the next call overwrites. */
bool tn_fn_user_string(tn_eval *ev, tn_str *text);

TN_INLINE bool tn_fn_user_holds(tn_eval *ev, bool holds, const char *type)
{
    return TN_FN_HOLDS(holds, tn_eval_fail(ev, "the function returned a value that no %s can hold", type));
}

TN_INLINE bool tn_fn_user_decimal(tn_eval *ev, tn_int128 digits, int precision)
{
    return tn_fn_user_holds(ev, tn_fn_fits(digits, precision), "such decimal");
}

TN_INLINE bool tn_fn_user_double(tn_eval *ev, const double *number)
{
    return tn_fn_user_holds(ev, isfinite(*number), "double");
}

TN_INLINE bool tn_fn_user_float(tn_eval *ev, const float *number)
{
    return tn_fn_user_holds(ev, isfinite(*number), "float");
}

TN_INLINE bool tn_fn_user_date(tn_eval *ev, const int32_t *days)
{
    return tn_fn_user_holds(ev, tn_date_in_range(*days), "date");
}

TN_INLINE bool tn_fn_user_timestamp(tn_eval *ev, const int64_t *micros)
{
    return tn_fn_user_holds(ev, tn_timestamp_in_range(*micros), "timestamp");
}

#endif
