/* The range index: finds, among the rows of one lookup key, those whose bounds enclose a value.
 *
 *     static const tn_range_spec ranges = {TN_RANGE_INDEX, .low = TN_INCLUSIVE, .high = TN_STRICT};
 *     tn_lookup_open(&(tn_lookup_spec){.name = "rates", .secondary_index = &ranges.index});
 *
 *     matches = tn_ranges_narrow(index, matches, x, x);        after tn_index_find()
 *     for (const char *payload; (payload = tn_ranges_next(index, &matches, false));)
 *
 * A payload has its bounds right after its origin and numbers: low, then high. Each is a packed text that orders as
 * its value does: plain text, or a number as tenon/store/key.h writes it. A null one is an open end. */
#ifndef TENON_RANGES_RANGES_H
#define TENON_RANGES_RANGES_H

#include <tenon/join/join.h>

typedef enum tn_bound_kind { TN_UNBOUNDED, TN_INCLUSIVE, TN_STRICT } tn_bound_kind;

/* How a join takes its matches. One that may stop early is given a few at a time, however many there are. */
typedef enum tn_walk { TN_WALK_ALL, TN_WALK_FORWARD, TN_WALK_BACKWARD } tn_walk;

typedef struct tn_range_spec {
    tn_secondary_index index; /* TN_RANGE_INDEX */
    tn_bound_kind low, high;
    tn_walk walk;
} tn_range_spec;

const void *tn_ranges_build(const tn_list *list, const tn_lookup_spec *spec, struct tn_heap *heap);

#define TN_RANGE_INDEX                                                                                                 \
    {                                                                                                                  \
        .row_bytes = 124, .build = tn_ranges_build                                                                     \
    }

/* In place of a value that is null, which only open ends enclose. */
#define TN_NULL_BOUND ((tn_str){NULL, 0})

/* After tn_index_prefetch(): prefetches the rows that tn_ranges_narrow() will most likely give for each `a`. */
void tn_ranges_prefetch(const tn_probe *probes, const tn_str *bounds, size_t count);

tn_matches tn_ranges_search(tn_index *index, const void *secondary, tn_str a, tn_str b);
tn_matches tn_ranges_resume(tn_index *index, const void *secondary);

/* Keeps at least the matches with low <= a and high >= b; the caller tests each. Both values are padded and written
 * like the bounds, and are the same if there is one bound. The result lasts until the next search with this index.
 * It has a `secondary` if more may follow. */
TN_INLINE tn_matches tn_ranges_narrow(tn_index *index, tn_matches matches, tn_str a, tn_str b)
{
    return matches.secondary ? tn_ranges_search(index, matches.secondary, a, b) : matches;
}

/* As tn_matches_next(), for narrowed matches. The direction must be the spec's. */
TN_INLINE const char *tn_ranges_next(tn_index *index, tn_matches *matches, bool is_backward)
{
    if (!matches->count && matches->secondary)
        *matches = tn_ranges_resume(index, matches->secondary);
    return tn_matches_next(matches, is_backward);
}

#endif
