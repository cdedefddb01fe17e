/* Finds a query's first or last row in the order of the lookup, without looking at its other rows.
 *
 * Each node of the tree stands for a run of places, an eighth of its parent's. It lists those of its rows that end
 * later than all that start before them, so one binary search tells whether any of its rows is in the query.
 *
 *     a level   [ count | rows ...     ][ count | rows ...     ]     each node has room for all its places
 *
 * The levels lie one after another, from the top. They are filled when first needed, as most joins never do. */
#include <tenon/ranges/ranges.h>

#include "modules/ranges/ranges.h"

enum { PLACES_FAN_BITS = 3, PLACES_FAN = 1 << PLACES_FAN_BITS, PLACES_MOST_LEVELS = 11 };

static pthread_mutex_t places_lock = PTHREAD_MUTEX_INITIALIZER;

/* A level is known by its shift, which turns a place into the number of its node. */
static unsigned places_top_shift(size_t count)
{
    unsigned shift = 0;
    while ((count - 1) >> shift >= PLACES_FAN)
        shift += PLACES_FAN_BITS;
    return shift;
}

static size_t places_level_length(size_t count, unsigned shift)
{
    return count + ((count - 1) >> shift) + 1;
}

static uint32_t *places_node(uint32_t *level, unsigned shift, size_t number)
{
    return level + (number << shift) + number;
}

size_t tn_place_tree_size(size_t count)
{
    size_t length = 0;
    for (unsigned shift = 0; shift <= places_top_shift(count); shift += PLACES_FAN_BITS)
        length += places_level_length(count, shift);
    return length * sizeof(uint32_t);
}

static void places_fill(const tn_ranges *ranges)
{
    const size_t count = ranges->list->count;
    const unsigned height = places_top_shift(count) / PLACES_FAN_BITS + 1;
    uint32_t *levels[PLACES_MOST_LEVELS], *next = memset(ranges->tree, 0, tn_place_tree_size(count));
    for (unsigned level = height; level--; next += places_level_length(count, level * PLACES_FAN_BITS))
        levels[level] = next;

    for (uint32_t at = 1; at <= count; at++) {
        for (unsigned level = 0, shift = 0; level < height; level++, shift += PLACES_FAN_BITS) {
            uint32_t *node = places_node(levels[level], shift, ranges->links[at].place >> shift);
            if (node[0] && ranges->rows[node[node[0]]].high >= ranges->rows[at].high)
                break; /* the row that covers it is in all the higher nodes' runs too */
            node[++node[0]] = at;
        }
    }
}

/* One of the node's rows that is in the query but for its place, or the sentinel. */
static uint32_t places_any_row(const tn_ranges *ranges, const tn_range_query *query, const uint32_t *node)
{
    if (node[1] > query->last)
        return 0;
    const uint32_t *row = node + 1;
    if (ranges->rows[*row].high >= query->high)
        return *row;
    if (ranges->rows[node[node[0]]].high < query->high)
        return 0;
    for (size_t left = node[0]; left > 1; left -= left / 2)
        row += row[left / 2] <= query->last ? left / 2 : 0;
    return ranges->rows[*row].high >= query->high ? *row : 0;
}

static uint32_t places_descend(const tn_ranges *ranges, const tn_range_query *query, uint32_t *level, unsigned shift,
                               size_t parent)
{
    const size_t first = TN_MAX(parent * PLACES_FAN, (size_t)query->from >> shift);
    const size_t end = TN_MIN((parent + 1) * PLACES_FAN, (((size_t)query->to - 1) >> shift) + 1);
    uint32_t *const below = level + places_level_length(ranges->list->count, shift), found = 0;
    for (size_t i = first; i < end && !found; i++) {
        const size_t number = ranges->spec.walk == TN_WALK_BACKWARD ? end - 1 - (i - first) : i;
        found = places_any_row(ranges, query, places_node(level, shift, number));
        if (found && shift)
            found = places_descend(ranges, query, below, shift - PLACES_FAN_BITS, number);
    }
    return found;
}

uint32_t tn_place_tree_find(const tn_ranges *ranges, const tn_range_query *query)
{
    if (query->from >= query->to)
        return 0;
    if (!__atomic_load_n(&ranges->has_tree, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&places_lock);
        if (!ranges->has_tree) {
            places_fill(ranges);
            __atomic_store_n((bool *)&ranges->has_tree, true, __ATOMIC_RELEASE);
        }
        pthread_mutex_unlock(&places_lock);
    }
    return places_descend(ranges, query, ranges->tree, places_top_shift(ranges->list->count), 0);
}
