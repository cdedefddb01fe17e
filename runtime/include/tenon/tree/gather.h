/* Gathers the printed rows of one parent's list into one text. */
#ifndef TENON_TREE_GATHER_H
#define TENON_TREE_GATHER_H

#include <tenon/pipeline/pipeline.h>

TN_INLINE void tn_gather(tn_buffer *list, tn_str separator, tn_str item)
{
    const size_t len = separator.len + item.len;
    if (TN_UNLIKELY(tn_buffer_size(list) + len >= (size_t)1 << 30))
        tn_fail(TN_EXIT_LIMIT, "one parent's list is longer than the limit of 1 GiB");
    tn_put(tn_put(tn_buffer_push(list, len), separator), item);
}

/* A copy that outlasts the buffer's next use. A long list's buffer is freed, since the output makes another copy. */
TN_INLINE tn_str tn_gathered(tn_buffer *list, tn_arena *arena)
{
    enum { MOST_KEPT_BYTES = 8 << 20 };
    const tn_str text = tn_buffer_text(list);
    if (!text.len)
        return TN_STR("");
    const tn_str copy = tn_arena_keep(arena, tn_put(tn_arena_reserve(arena, text.len), text));
    if (TN_UNLIKELY(text.len > MOST_KEPT_BYTES))
        tn_buffer_free(list);
    return copy;
}

#endif
