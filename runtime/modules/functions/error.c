/* Words the row errors of expressions. */
#include <tenon/functions/error.h>

void tn_fn_blame(tn_eval *ev, const char *expression)
{
    tn_eval_fail(ev, "%s: %.*s", expression, (int)ev->error.len, ev->error.ptr);
}

void tn_fn_blame_discreetly(tn_eval *ev, const char *expression)
{
    tn_eval_fail(ev, "%s: failed; its values are not shown, as this job computes on a secret", expression);
}

bool tn_fn_unreadable(tn_eval *ev, tn_str text, const char *why, const char *mend)
{
    size_t quoted = strlen(tn_arena_quote(&ev->arena, text));
    return tn_eval_fail(ev, "%.*s; %s", (int)(quoted + strcspn(why + quoted, ";")), why, mend);
}
