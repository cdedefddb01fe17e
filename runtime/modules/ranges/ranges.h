/* The inside of a range index. Rows stand in order of their low bounds, so those that start early enough are a
 * prefix. It is walked backwards, and a row that ends too early is skipped along with all that end no later:
 *
 *     ├───────────────────────────────┤ ◄──────┐
 *        ├───┤ ◄──┐                            │ `parent`: the nearest earlier row with a greater high
 *         ├─┤ ────┘     ├──┤ ──────────────────┘
 *
 * `jump` goes further up the parents, by skew-binary strides, so any skip takes logarithmic time.
 * Bounds are compared as words: their own bytes if they all fit, or else their ranks.
 * Rows that have one bound keep it as their low, inverted if it is a high, and their highs are all zero. */
#ifndef TENON_MODULES_RANGES_RANGES_H
#define TENON_MODULES_RANGES_RANGES_H

#include <tenon/ranges/ranges.h>

#include "core/join/lookup.h"

#include <tenon/store/key.h>

/* Row 0 is a sentinel that ends after all others. Most searches need nothing but the last row that has started. */
typedef struct tn_range_row {
    uint64_t low, high;
    union {
        uint64_t earlier_high; /* with two bounds: the greatest of all the rows before it */
        uint32_t best;         /* with one: a copy of that in its links */
    };
    const char *payload;
} tn_range_row;

typedef struct tn_range_links {
    uint32_t parent, jump, depth;
    uint32_t best;  /* of this row and those before it, the first that a walk takes */
    uint32_t place; /* in the list */
} tn_range_links;

typedef struct tn_ranges {
    const tn_list *list;
    tn_range_spec spec;
    bool has_both;
    size_t shortest[2]; /* of the lows, and of the highs */
    size_t usual[2];    /* the same, if there are both and they are their own words; or else SIZE_MAX */
    tn_range_row *rows;
    tn_range_links *links;
    uint32_t open_count;          /* the first rows, whose lows are zero, */
    uint64_t first_low, last_low; /* and the span of the others */

    /* How many lows lie before each of the equal cells of their span: most of a binary search in one step. */
    uint32_t *directory;
    unsigned shift;

    const char **ranked; /* every bound in order, packed; or NULL */
    size_t ranked_count;

    uint32_t *tree; /* see place_tree.c */
    bool has_tree;
} tn_ranges;

/* The rows up to `last` whose high is at least `high`, and whose places are from `from` to below `to`. */
typedef struct tn_range_query {
    uint64_t high;
    uint32_t last, from, to;
} tn_range_query;

TN_INLINE tn_str tn_ranges_text(const char *packed)
{
    tn_str text;
    tn_unpack_text(packed, &text);
    return text;
}

/* Twice the number of lesser bounds, plus one if there is an equal bound. */
uint64_t tn_ranges_rank(const tn_ranges *ranges, tn_str bound);

/* The latest row up to `at` whose high is at least `word`, or the sentinel. */
TN_INLINE uint32_t tn_ranges_last_unended(const tn_ranges *ranges, uint32_t at, uint64_t word)
{
    const tn_range_row *rows = ranges->rows;
    while (rows[at].high < word) {
        const tn_range_links *links = &ranges->links[at];
        at = rows[links->jump].high < word ? links->jump : links->parent;
    }
    return at;
}

/* The bytes to set aside for the tree of so many rows. */
size_t tn_place_tree_size(size_t count);

/* The query's first row in the order of the walk, or the sentinel. Any number of threads may call it. */
uint32_t tn_place_tree_find(const tn_ranges *ranges, const tn_range_query *query);

#endif
