/* Functions of text that need utf8proc. Short ASCII text takes an inline path that does not. */
#ifndef TENON_FUNCTIONS_UNICODE_H
#define TENON_FUNCTIONS_UNICODE_H

#include <tenon/functions/text.h>

tn_str tn_fn_change_any_case(tn_eval *ev, tn_str text, bool to_upper);

/* Changes the ASCII letters among sixteen bytes. */
TN_INLINE void tn_fn_change_ascii_case(char *to, const char *from, bool to_upper)
{
    tn_bytes16 bytes = *(const tn_bytes16 *)from;
    unsigned char first = to_upper ? 'a' : 'A';
    *(tn_bytes16 *)to = bytes ^ ((tn_bytes16)(bytes - first < 26) & 0x20);
}

TN_INLINE tn_str tn_fn_change_case(tn_eval *ev, tn_str text, bool to_upper)
{
    if (TN_UNLIKELY(!tn_fn_is_short_ascii(text)))
        return tn_fn_change_any_case(ev, text, to_upper);
    char *at = tn_arena_reserve(&ev->arena, 32);
    tn_fn_change_ascii_case(at + 16, text.ptr + 16, to_upper);
    tn_fn_change_ascii_case(at, text.ptr, to_upper);
    /* Keeps all the room: to read a vector that a later store has overlapped would stall. */
    return tn_fn_slice(tn_arena_keep(&ev->arena, at + 32), 0, text.len);
}

tn_str tn_fn_normalize(tn_eval *ev, tn_str text, bool strip_marks);

TN_INLINE tn_str tn_fn_strip_accents(tn_eval *ev, tn_str text)
{
    return tn_fn_is_short_ascii(text) ? text : tn_fn_normalize(ev, text, true);
}

TN_INLINE tn_str tn_fn_compose(tn_eval *ev, tn_str text)
{
    return tn_fn_is_short_ascii(text) ? text : tn_fn_normalize(ev, text, false);
}

/* Reverses the order of grapheme clusters. */
tn_str tn_fn_reverse(tn_eval *ev, tn_str text);

#endif
