/* For joins whose lookup rows have numbers: int64_t values from 0, which follow the origin in each payload.
 * A full join marks its matches by them, and a join with several indexes merges their matches by them. */
#ifndef TENON_NUMBERED_NUMBERED_H
#define TENON_NUMBERED_NUMBERED_H

#include <tenon/join/join.h>

/* A bit for each of so many rows, at first clear. It lasts to the end of the job. */
uint64_t *tn_marks_new(int64_t count);

TN_INLINE bool tn_is_marked(const uint64_t *marks, uint64_t number)
{
    return __atomic_load_n(&marks[number / 64], __ATOMIC_RELAXED) >> number % 64 & 1;
}

/* Any thread may mark a row, any number of times. The test keeps a popular row's word in every CPU's cache. */
TN_INLINE void tn_mark(uint64_t *marks, uint64_t number)
{
    if (!tn_is_marked(marks, number))
        __atomic_fetch_or(&marks[number / 64], UINT64_C(1) << number % 64, __ATOMIC_RELAXED);
}

/* For matches that are only ever marked together, and so only once. Each has its number at `offset`. */
TN_INLINE void tn_mark_together(uint64_t *marks, tn_matches matches, size_t offset)
{
    if (matches.count && tn_is_marked(marks, tn_load64(tn_match(matches, 0) + offset)))
        return;
    for (size_t m = 0; m < matches.count; m++)
        tn_mark(marks, tn_load64(tn_match(matches, m) + offset));
}

/* Of the next payload from each index, or NULL: the one with the least number, or the greatest. */
TN_INLINE const char *tn_merge_next(const char *const *heads, size_t count, size_t offset, bool is_backward)
{
    const char *next = NULL;
    for (size_t i = 0; i < count; i++) {
        if (heads[i] && (!next || (tn_load64(heads[i] + offset) < tn_load64(next + offset)) != is_backward))
            next = heads[i];
    }
    return next;
}

/* Whether an index's next payload, or NULL, is of the same row as `payload`. */
TN_INLINE bool tn_is_same_row(const char *head, const char *payload, size_t offset)
{
    return head && tn_load64(head + offset) == tn_load64(payload + offset);
}

/* For a join to which rows that agree are one row. */
TN_INLINE tn_matches tn_matches_distinct(tn_matches matches)
{
    if (matches.agree && matches.count)
        matches.count = 1, matches.secondary = NULL;
    return matches;
}

#endif
