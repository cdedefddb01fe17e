/* The range index: finds, among the rows of one lookup key, those whose bounds enclose a value.
 *
 *     tn_lookup_open(&(tn_lookup_spec){.name = "rates", .secondary_index = &tn_ranges_by_both});
 *     matches = tn_ranges_narrow(index, matches, x, x);        after tn_index_find()
 *
 * A payload has its bounds right after any origin: low, then high. Each is a packed text, never null,
 * that orders as its value does: plain text, or a number as tenon/store/key.h writes it. */
#ifndef TENON_RANGES_RANGES_H
#define TENON_RANGES_RANGES_H

#include <tenon/join/join.h>

/* For rows that have only a low bound, only a high bound, or both. */
extern const tn_secondary_index tn_ranges_by_low, tn_ranges_by_high, tn_ranges_by_both;

/* After tn_index_prefetch(): prefetches the rows that tn_ranges_narrow() will most likely give for each `a`. */
void tn_ranges_prefetch(const tn_probe *probes, const tn_str *bounds, size_t count);

tn_matches tn_ranges_search(tn_index *index, const void *secondary, tn_str a, tn_str b);

/* Keeps at least the matches with low <= a and high >= b; the caller tests each. Both values are
 * padded and written like the bounds. The result lasts until the next call with this index. */
TN_INLINE tn_matches tn_ranges_narrow(tn_index *index, tn_matches matches, tn_str a, tn_str b)
{
    return matches.secondary ? tn_ranges_search(index, matches.secondary, a, b) : matches;
}

#endif
