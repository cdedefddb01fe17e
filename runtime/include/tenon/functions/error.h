/* Row errors of expressions. The functions of this module say what went wrong
 * with which values, and generated code then adds the expression.
 *
 * A function that takes `ev` and returns bool stores its result through its last
 * argument, or returns false after tn_eval_fail(). No function is ever given a null. */
#ifndef TENON_FUNCTIONS_ERROR_H
#define TENON_FUNCTIONS_ERROR_H

#include <tenon/base/buffer.h>

/* Adds the expression to the error. */
void tn_fn_blame(tn_eval *ev, const char *expression) TN_COLD;

/* Replaces the error, for jobs in which any value might come from a secret. */
void tn_fn_blame_discreetly(tn_eval *ev, const char *expression) TN_COLD;

/* Fails with what tn_value_why() says of `text`, but with this mend in place of the one for a column. */
bool tn_fn_unreadable(tn_eval *ev, tn_str text, const char *why, const char *mend) TN_COLD;

#endif
