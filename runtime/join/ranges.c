#include <tenon/join.h>

#include "join/lookup.h"
#include "store/radix.h"

#include <stdlib.h>
#include <tenon/key.h>

/* Rows stand in order of their low bounds, so those that start early enough are a prefix. It is
 * walked backwards, and a row that ends too early is skipped along with all that end no later:
 *
 *     ├───────────────────────────────┤ ◄──────┐
 *        ├───┤ ◄──┐                            │ `outlasting`: the nearest earlier row with a greater high
 *         ├─┤ ────┘     ├──┤ ──────────────────┘
 *
 * `leap` goes further along those links, by skew-binary strides, so any skip takes logarithmic time.
 * Bounds are compared as words: their own bytes if they all fit, or else their ranks. */

enum { RANGES_SHORTEST = 5 };

/* Node 0 is a sentinel that outlasts all. */
typedef struct ranges_node {
    uint64_t high;
    uint32_t outlasting, leap, depth, place;
} ranges_node;

typedef struct tn_ranges {
    const tn_list *list;
    bool has_low, has_high;
    uint64_t *lows;
    ranges_node *nodes; /* node i + 1 goes with lows[i] */

    /* How many lows lie before each even stretch of their span: most of a binary search in one step. */
    uint32_t *directory;
    unsigned shift;

    const char **ranked; /* every bound in order, packed; or NULL */
    size_t ranked_count;
} tn_ranges;

static tn_str ranges_text(const char *packed)
{
    tn_str text;
    tn_unpack_text(packed, &text);
    return text;
}

/* A row's first bound, packed. The second follows it. */
static const char *ranges_bounds(const tn_list *list, size_t place, const tn_lookup_spec *spec)
{
    return ranges_text(list->payloads[place]).ptr + spec->origin_size;
}

static const char *ranges_high_bound(const tn_list *list, size_t place, const tn_lookup_spec *spec)
{
    const char *first = ranges_bounds(list, place, spec);
    return spec->has_low && spec->has_high ? tn_unpack_text(first, &(tn_str){0}) : first;
}

static uint64_t ranges_word(const tn_ranges *ranges, tn_str bound)
{
    if (TN_LIKELY(!ranges->ranked))
        return tn_key_word(bound, 0);
    size_t below = 0;
    for (size_t above = ranges->ranked_count; below < above;) {
        size_t middle = below + (above - below) / 2;
        if (tn_str_compare(ranges_text(ranges->ranked[middle]), bound) < 0)
            below = middle + 1;
        else
            above = middle;
    }
    return 2 * below + (below < ranges->ranked_count && tn_str_equal(ranges_text(ranges->ranked[below]), bound));
}

static int ranges_compare_bounds(const void *a, const void *b)
{
    return tn_str_compare(ranges_text(*(const char *const *)a), ranges_text(*(const char *const *)b));
}

static void ranges_rank_if_wide(tn_ranges *ranges, const tn_lookup_spec *spec, tn_heap *heap)
{
    const tn_list *list = ranges->list;
    bool wide = false;
    for (size_t i = 0; i < list->count && !wide; i++)
        wide = ranges_text(ranges_bounds(list, i, spec)).len > 8 || ranges_text(ranges_high_bound(list, i, spec)).len > 8;
    if (!wide)
        return;
    ranges->ranked_count = 2 * list->count;
    ranges->ranked = (const char **)tn_heap_take(heap, ranges->ranked_count * sizeof(char *), 8);
    for (size_t i = 0; i < list->count; i++) {
        ranges->ranked[2 * i] = ranges_bounds(list, i, spec);
        ranges->ranked[2 * i + 1] = ranges_high_bound(list, i, spec);
    }
    qsort((void *)ranges->ranked, ranges->ranked_count, sizeof(char *), ranges_compare_bounds);
}

/* The latest node up to `at` whose high is at least `word`, or the sentinel. */
TN_INLINE uint32_t ranges_reaching(const ranges_node *nodes, uint32_t at, uint64_t word)
{
    while (nodes[at].high < word)
        at = nodes[nodes[at].leap].high < word ? nodes[at].leap : nodes[at].outlasting;
    return at;
}

static void ranges_link(ranges_node *nodes, uint32_t at)
{
    uint64_t high = nodes[at].high;
    uint32_t parent = high == UINT64_MAX ? 0 : ranges_reaching(nodes, at - 1, high + 1);
    const ranges_node *near = &nodes[parent], *far = &nodes[near->leap];
    nodes[at].outlasting = parent;
    nodes[at].depth = near->depth + 1;
    nodes[at].leap = near->depth - far->depth == far->depth - nodes[far->leap].depth ? far->leap : parent;
}

static void ranges_make_directory(tn_ranges *ranges, tn_heap *heap)
{
    size_t count = ranges->list->count;
    uint64_t span = ranges->lows[count - 1] - ranges->lows[0];
    while (span >> ranges->shift >= count)
        ranges->shift++;
    size_t stretches = (size_t)(span >> ranges->shift) + 1, before = 0;
    ranges->directory = (uint32_t *)tn_heap_take(heap, (stretches + 1) * sizeof(uint32_t), 8);
    for (size_t stretch = 0; stretch <= stretches; stretch++) {
        while (before < count && (ranges->lows[before] - ranges->lows[0]) >> ranges->shift < stretch)
            before++;
        ranges->directory[stretch] = (uint32_t)before;
    }
}

void tn_ranges_build(tn_list *list, const tn_lookup_spec *spec, tn_heap *heap)
{
    size_t count = list->count;
    if (!(spec->has_low || spec->has_high) || count < RANGES_SHORTEST)
        return;
    if (count >= UINT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "the range lookup \"%s\" has more than four billion rows under one key", spec->name);
    tn_ranges *ranges = (tn_ranges *)tn_heap_take(heap, sizeof *ranges, 8);
    *ranges = (tn_ranges){.list = list, .has_low = spec->has_low, .has_high = spec->has_high};
    ranges_rank_if_wide(ranges, spec, heap);

    tn_radix_entry *entries = tn_memory_take(2 * count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        uint64_t low = spec->has_low ? ranges_word(ranges, ranges_text(ranges_bounds(list, i, spec))) : 0;
        entries[i] = (tn_radix_entry){.word = low, .offset = (uint32_t)i};
    }
    tn_radix_sort(entries, entries + count, count, NULL);

    ranges->lows = (uint64_t *)tn_heap_take(heap, count * sizeof *ranges->lows, 8);
    ranges->nodes = (ranges_node *)tn_heap_take(heap, (count + 1) * sizeof *ranges->nodes, 8);
    ranges->nodes[0] = (ranges_node){.high = UINT64_MAX};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = entries[i].offset;
        uint64_t high = spec->has_high ? ranges_word(ranges, ranges_text(ranges_high_bound(list, place, spec))) : 0;
        ranges->lows[i] = entries[i].word;
        ranges->nodes[i + 1] = (ranges_node){.high = high, .place = place};
        ranges_link(ranges->nodes, i + 1);
    }
    tn_memory_release(entries);
    ranges_make_directory(ranges, heap);
    list->ranges = ranges;
}

/* How many lows are at most `word`. */
static uint32_t ranges_count_started(const tn_ranges *ranges, uint64_t word)
{
    const uint64_t *lows = ranges->lows;
    size_t count = ranges->list->count;
    if (word < lows[0] || word >= lows[count - 1])
        return word < lows[0] ? 0 : (uint32_t)count;
    const uint32_t *stretch = &ranges->directory[(word - lows[0]) >> ranges->shift];
    size_t started = stretch[0];
    for (size_t left = stretch[1] - started; left > 1; left -= left / 2)
        started += lows[started + left / 2 - 1] <= word ? left / 2 : 0;
    return (uint32_t)(started + (lows[started] <= word));
}

/* Takes room for as many entries again after `entries`. */
static void ranges_sort_places(tn_buffer *places, size_t count)
{
    tn_buffer_reserve(places, count * sizeof(tn_radix_entry));
    tn_radix_entry *entries = (tn_radix_entry *)places->data;
    tn_radix_sort(entries, entries + count, count, NULL);
}

tn_matches tn_ranges_search(tn_index *index, const tn_ranges *ranges, tn_str a, tn_str b)
{
    tn_lookup_view *view = (tn_lookup_view *)index;
    const tn_list *list = ranges->list;
    const ranges_node *nodes = ranges->nodes;
    uint64_t word = ranges->has_high ? ranges_word(ranges, b) : 0;
    uint32_t at = ranges_reaching(nodes, ranges_count_started(ranges, ranges->has_low ? ranges_word(ranges, a) : 0), word);
    if (!at)
        return (tn_matches){0, true, NULL, NULL, NULL};
    if (TN_LIKELY(!ranges_reaching(nodes, at - 1, word)))
        return (tn_matches){1, true, list->payloads[nodes[at].place], NULL, NULL};

    size_t count = 0;
    tn_buffer_cut(&view->places, 0);
    for (; at; at = ranges_reaching(nodes, at - 1, word)) {
        /* When this many match, testing every row costs less than putting them in order. */
        if (++count > list->count / 16 + 1)
            return (tn_matches){list->count, list->agree, list->payloads[0], list->payloads, NULL};
        *(tn_radix_entry *)tn_buffer_push(&view->places, sizeof(tn_radix_entry)) =
            (tn_radix_entry){.word = nodes[at].place};
    }
    ranges_sort_places(&view->places, count);
    const char **payloads = (const char **)tn_buffer_reserve(&view->narrowed, count * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        payloads[i] = list->payloads[((const tn_radix_entry *)view->places.data)[i].word];
    return (tn_matches){count, list->agree, payloads[0], payloads, NULL};
}
