/* Builds the range index of one key's rows. */
#include <tenon/ranges/ranges.h>

#include "modules/ranges/ranges.h"

#include <stdlib.h>
#include <tenon/grouping/radix.h>

enum { RANGES_FEWEST_ROWS = 16 };

/* A row's low or high bound, packed. A row that has only one bound gives that for both. */
TN_INLINE const char *ranges_bound(const tn_ranges *ranges, const tn_lookup_spec *spec, size_t place, bool high)
{
    const char *first = tn_ranges_text(ranges->list->payloads[place]).ptr + spec->origin_size + spec->numbers_size;
    return high && ranges->has_both ? tn_unpack_text(first, &(tn_str){0}) : first;
}

uint64_t tn_ranges_rank(const tn_ranges *ranges, tn_str bound)
{
    size_t below = 0;
    for (size_t above = ranges->ranked_count; below < above;) {
        size_t middle = below + (above - below) / 2;
        if (tn_str_compare(tn_ranges_text(ranges->ranked[middle]), bound) < 0)
            below = middle + 1;
        else
            above = middle;
    }
    return 2 * below + (below < ranges->ranked_count && tn_str_equal(tn_ranges_text(ranges->ranked[below]), bound));
}

TN_INLINE uint64_t ranges_stored_word(const tn_ranges *ranges, const tn_lookup_spec *spec, size_t place, bool high)
{
    const char *packed = ranges_bound(ranges, spec, place, high);
    if (tn_packed_is_null(packed))
        return high ? UINT64_MAX : 0;
    return ranges->ranked ? tn_ranges_rank(ranges, tn_ranges_text(packed)) : tn_key_word(tn_ranges_text(packed), 0);
}

static int ranges_compare_bounds(const void *a, const void *b)
{
    return tn_str_compare(tn_ranges_text(*(const char *const *)a), tn_ranges_text(*(const char *const *)b));
}

/* Returns whether each of the lows, or of the highs, is told from the others by its first word. */
static bool ranges_measure(tn_ranges *ranges, const tn_lookup_spec *spec, bool high)
{
    size_t shortest = SIZE_MAX, longest = 0;
    bool ends_in_zero = false;
    for (size_t place = 0; place < ranges->list->count; place++) {
        const char *packed = ranges_bound(ranges, spec, place, high);
        const tn_str bound = tn_ranges_text(packed);
        if (tn_packed_is_null(packed))
            continue;
        shortest = TN_MIN(shortest, bound.len), longest = TN_MAX(longest, bound.len);
        ends_in_zero |= bound.len && !bound.ptr[bound.len - 1];
    }
    ranges->shortest[high] = shortest;
    return longest <= sizeof(uint64_t) && (shortest == longest || !ends_in_zero);
}

static void ranges_rank_bounds(tn_ranges *ranges, const tn_lookup_spec *spec, tn_heap *heap)
{
    const size_t count = ranges->list->count;
    ranges->ranked_count = ranges->has_both ? 2 * count : count;
    ranges->ranked = (const char **)tn_heap_take(heap, ranges->ranked_count * sizeof(char *), 8);
    for (size_t i = 0; i < ranges->ranked_count; i++)
        ranges->ranked[i] = ranges_bound(ranges, spec, i % count, i >= count);
    qsort((void *)ranges->ranked, ranges->ranked_count, sizeof(char *), ranges_compare_bounds);
}

static void ranges_link(const tn_ranges *ranges, uint32_t at)
{
    tn_range_links *links = ranges->links;
    uint64_t high = ranges->rows[at].high;
    uint32_t parent = high == UINT64_MAX ? 0 : tn_ranges_last_unended(ranges, at - 1, high + 1);
    const tn_range_links *near = &links[parent], *far = &links[near->jump];
    bool even = near->depth - far->depth == far->depth - links[far->jump].depth;
    links[at].parent = parent, links[at].jump = even ? far->jump : parent, links[at].depth = near->depth + 1;
}

static void ranges_fill(tn_ranges *ranges, const tn_lookup_spec *spec, const tn_radix_entry *entries)
{
    const bool is_backward = ranges->spec.walk == TN_WALK_BACKWARD;
    uint64_t earlier_high = 0;
    ranges->rows[0] = (tn_range_row){.high = UINT64_MAX};
    ranges->links[0] = (tn_range_links){0};
    for (uint32_t at = 1, best = 1; at <= ranges->list->count; at++) {
        const uint32_t place = entries[at - 1].offset;
        tn_range_row *row = &ranges->rows[at];
        best = (place > entries[best - 1].offset) == is_backward ? at : best;
        *row = (tn_range_row){.low = entries[at - 1].word, .best = best, .payload = ranges->list->payloads[place]};
        ranges->links[at] = (tn_range_links){.best = best, .place = place};
        if (ranges->has_both) {
            row->high = ranges_stored_word(ranges, spec, place, true), row->earlier_high = earlier_high;
            earlier_high = TN_MAX(earlier_high, row->high);
            ranges_link(ranges, at);
        }
    }
}

static void ranges_make_directory(tn_ranges *ranges, tn_heap *heap)
{
    size_t count = ranges->list->count;
    uint32_t first = 1; /* Open ends stay out of the span, or all other rows would share one cell. */
    while (first < count && !ranges->rows[first].low)
        first++;
    ranges->first_low = ranges->rows[first].low;
    ranges->last_low = ranges->rows[count].low;
    ranges->open_count = first - 1;
    uint64_t span = ranges->last_low - ranges->first_low;
    while (span >> ranges->shift >= 2 * count)
        ranges->shift++;
    size_t cells = (size_t)(span >> ranges->shift) + 1, before = ranges->open_count;
    ranges->directory = (uint32_t *)tn_heap_take(heap, (cells + 1) * sizeof(uint32_t), 8);
    for (size_t cell = 0; cell <= cells; cell++) {
        while (before < count && (ranges->rows[before + 1].low - ranges->first_low) >> ranges->shift < cell)
            before++;
        ranges->directory[cell] = (uint32_t)before;
    }
}

const void *tn_ranges_build(const tn_list *list, const tn_lookup_spec *spec, tn_heap *heap)
{
    size_t count = list->count;
    if (count < RANGES_FEWEST_ROWS)
        return NULL;
    if (count >= UINT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "a range lookup has more than four billion rows under one key");
    const tn_range_spec *own = (const tn_range_spec *)spec->secondary_index;
    tn_ranges *ranges = (tn_ranges *)tn_heap_take(heap, sizeof *ranges, 8);
    *ranges = (tn_ranges){.list = list, .spec = *own, .has_both = own->low && own->high};
    if ((own->low && !ranges_measure(ranges, spec, false)) || (own->high && !ranges_measure(ranges, spec, true)))
        ranges_rank_bounds(ranges, spec, heap);
    for (unsigned high = 0; high < 2; high++)
        ranges->usual[high] =
            ranges->has_both && !ranges->ranked && ranges->shortest[high] ? ranges->shortest[high] : SIZE_MAX;

    tn_radix_entry *entries = tn_memory_take(2 * count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = ranges_stored_word(ranges, spec, i, !own->low);
        entries[i] = (tn_radix_entry){.word = own->low ? word : ~word, .offset = (uint32_t)i};
    }
    tn_radix_sort(entries, entries + count, count, NULL);

    ranges->rows = (tn_range_row *)tn_heap_take(heap, (count + 1) * sizeof *ranges->rows, sizeof *ranges->rows);
    ranges->links = (tn_range_links *)tn_heap_take(heap, (count + 1) * sizeof *ranges->links, 8);
    ranges_fill(ranges, spec, entries);
    tn_memory_release(entries);
    ranges_make_directory(ranges, heap);
    if (own->walk != TN_WALK_ALL)
        ranges->tree = (uint32_t *)tn_heap_take(heap, tn_place_tree_size(count), 8);
    return ranges;
}
