/* Memory for a `c_function`, and the check of the text that it returns. */
#include <tenon/functions/user.h>

#include <tenon/base/utf8.h>

char *tn_fn_user_room(tn_eval *ev, size_t size)
{
    if (size > TN_FN_LONGEST_TEXT)
        tn_fn_fail_too_long();
    return tn_arena_alloc(&ev->arena, size + 1);
}

const char *tn_fn_user_terminate(tn_eval *ev, tn_str text)
{
    return tn_arena_copy(&ev->arena, text.ptr, text.len).ptr;
}

bool tn_fn_user_string(tn_eval *ev, tn_str *text)
{
    if (text->len > TN_FN_LONGEST_TEXT)
        tn_fn_fail_too_long();
    *text = text->len ? tn_arena_copy(&ev->arena, text->ptr, text->len) : TN_STR("");
    return tn_fn_is_short_ascii(*text) || tn_utf8_valid(*text) ||
           tn_eval_fail(ev, "the function returned %s, which is not valid UTF-8", tn_arena_quote(&ev->arena, *text));
}
