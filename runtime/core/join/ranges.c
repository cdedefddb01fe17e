#include <tenon/join/join.h>

#include "core/join/lookup.h"
#include "core/store/radix.h"

#include <stdlib.h>
#include <tenon/store/key.h>

/* Rows stand in order of their low bounds, so those that start early enough are a prefix. It is
 * walked backwards, and a row that ends too early is skipped along with all that end no later:
 *
 *     ├───────────────────────────────┤ ◄──────┐
 *        ├───┤ ◄──┐                            │ `outlasting`: the nearest earlier row with a greater high
 *         ├─┤ ────┘     ├──┤ ──────────────────┘
 *
 * `leap` goes further along those links, by skew-binary strides, so any skip takes logarithmic time.
 * Bounds are compared as words: their own bytes if they all fit, or else their ranks. */

enum { RANGES_SHORTEST = 16, RANGES_PEEKED_AT_ONCE = 128 };

/* Row 0 is a sentinel that outlasts all. Most searches need nothing but the last row that has started. */
typedef struct ranges_row {
    uint64_t low, high;
    uint64_t earlier_high; /* the greatest of all the rows before it */
    const char *payload;
} ranges_row;

typedef struct ranges_links {
    uint32_t outlasting, leap, depth, place;
} ranges_links;

typedef struct tn_ranges {
    const tn_list *list;
    bool has_low, has_high;
    ranges_row *rows;
    ranges_links *links;
    uint64_t first_low, last_low;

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

static uint64_t ranges_rank(const tn_ranges *ranges, tn_str bound)
{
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

TN_INLINE uint64_t ranges_word(const tn_ranges *ranges, tn_str bound)
{
    return TN_LIKELY(!ranges->ranked) ? tn_key_word(bound, 0) : ranges_rank(ranges, bound);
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
        wide =
            ranges_text(ranges_bounds(list, i, spec)).len > 8 || ranges_text(ranges_high_bound(list, i, spec)).len > 8;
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

/* The latest row up to `at` whose high is at least `word`, or the sentinel. */
TN_INLINE uint32_t ranges_reaching(const tn_ranges *ranges, uint32_t at, uint64_t word)
{
    const ranges_row *rows = ranges->rows;
    while (rows[at].high < word) {
        const ranges_links *links = &ranges->links[at];
        at = rows[links->leap].high < word ? links->leap : links->outlasting;
    }
    return at;
}

static void ranges_link(const tn_ranges *ranges, uint32_t at, uint32_t place)
{
    ranges_links *links = ranges->links;
    uint64_t high = ranges->rows[at].high;
    uint32_t parent = high == UINT64_MAX ? 0 : ranges_reaching(ranges, at - 1, high + 1);
    const ranges_links *near = &links[parent], *far = &links[near->leap];
    bool even = near->depth - far->depth == far->depth - links[far->leap].depth;
    links[at] = (ranges_links){parent, even ? far->leap : parent, near->depth + 1, place};
}

static void ranges_make_directory(tn_ranges *ranges, tn_heap *heap)
{
    size_t count = ranges->list->count;
    ranges->first_low = ranges->rows[1].low;
    ranges->last_low = ranges->rows[count].low;
    uint64_t span = ranges->last_low - ranges->first_low;
    while (span >> ranges->shift >= 2 * count)
        ranges->shift++;
    size_t stretches = (size_t)(span >> ranges->shift) + 1, before = 0;
    ranges->directory = (uint32_t *)tn_heap_take(heap, (stretches + 1) * sizeof(uint32_t), 8);
    for (size_t stretch = 0; stretch <= stretches; stretch++) {
        while (before < count && (ranges->rows[before + 1].low - ranges->first_low) >> ranges->shift < stretch)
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
        tn_fail(TN_EXIT_LIMIT, "the range lookup '%s' has more than four billion rows under one key", spec->name);
    tn_ranges *ranges = (tn_ranges *)tn_heap_take(heap, sizeof *ranges, 8);
    *ranges = (tn_ranges){.list = list, .has_low = spec->has_low, .has_high = spec->has_high};
    ranges_rank_if_wide(ranges, spec, heap);

    tn_radix_entry *entries = tn_memory_take(2 * count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        uint64_t low = spec->has_low ? ranges_word(ranges, ranges_text(ranges_bounds(list, i, spec))) : 0;
        entries[i] = (tn_radix_entry){.word = low, .offset = (uint32_t)i};
    }
    tn_radix_sort(entries, entries + count, count, NULL);

    ranges->rows = (ranges_row *)tn_heap_take(heap, (count + 1) * sizeof *ranges->rows, sizeof *ranges->rows);
    ranges->links = (ranges_links *)tn_heap_take(heap, (count + 1) * sizeof *ranges->links, 8);
    ranges->rows[0] = (ranges_row){.high = UINT64_MAX};
    ranges->links[0] = (ranges_links){0};
    uint64_t earlier_high = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = entries[i].offset;
        uint64_t high = spec->has_high ? ranges_word(ranges, ranges_text(ranges_high_bound(list, place, spec))) : 0;
        ranges->rows[i + 1] = (ranges_row){entries[i].word, high, earlier_high, list->payloads[place]};
        ranges_link(ranges, i + 1, place);
        earlier_high = TN_MAX(earlier_high, high);
    }
    tn_memory_release(entries);
    ranges_make_directory(ranges, heap);
    list->ranges = ranges;
}

TN_INLINE const uint32_t *ranges_stretch(const tn_ranges *ranges, uint64_t word)
{
    word = TN_MIN(TN_MAX(word, ranges->first_low), ranges->last_low);
    return &ranges->directory[(word - ranges->first_low) >> ranges->shift];
}

/* The last row whose low is at most `word`, or the sentinel. */
TN_INLINE uint32_t ranges_last_started(const tn_ranges *ranges, uint64_t word)
{
    if (word < ranges->first_low || word >= ranges->last_low)
        return word < ranges->first_low ? 0 : (uint32_t)ranges->list->count;
    const uint32_t *stretch = ranges_stretch(ranges, word);
    size_t last = stretch[0];
    for (size_t left = stretch[1] - last; left > 1; left -= left / 2)
        last += -(size_t)(ranges->rows[last + left / 2].low <= word) & left / 2;
    return (uint32_t)(last + (ranges->rows[last + 1].low <= word));
}

static tn_matches ranges_gather(tn_lookup_view *view, const tn_ranges *ranges, uint32_t last, uint64_t word)
{
    const tn_list *list = ranges->list;
    size_t count = 0;
    tn_buffer_cut(&view->places, 0);
    for (uint32_t at = ranges_reaching(ranges, last, word); at; at = ranges_reaching(ranges, at - 1, word)) {
        /* When this many match, testing every row costs less than putting them in order. */
        if (++count > list->count / 16 + 1)
            return (tn_matches){list->count, 0, list->agree, list->payloads[0], list->payloads, NULL};
        *(tn_radix_entry *)tn_buffer_push(&view->places, sizeof(tn_radix_entry)) =
            (tn_radix_entry){.word = ranges->links[at].place, .offset = at};
    }
    tn_buffer_reserve(&view->places, count * sizeof(tn_radix_entry));
    tn_radix_entry *entries = (tn_radix_entry *)view->places.data;
    tn_radix_sort(entries, entries + count, count, NULL);
    const char **payloads = (const char **)tn_buffer_reserve(&view->narrowed, count * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        payloads[i] = ranges->rows[entries[i].offset].payload;
    return (tn_matches){count, 0, list->agree, count ? payloads[0] : NULL, payloads, NULL};
}

static void ranges_peek(const tn_probe *probes, const tn_str *bounds, size_t count)
{
    struct {
        const tn_ranges *ranges;
        const uint32_t *stretch;
        uint64_t word;
    } searches[RANGES_PEEKED_AT_ONCE], *end = searches;
    for (size_t i = 0; i < count; i++) {
        const tn_list *list = tn_lead_list(probes[i].lead);
        if (!list || !list->ranges)
            continue;
        end->ranges = list->ranges;
        end->word = list->ranges->has_low ? ranges_word(list->ranges, bounds[i]) : 0;
        end->stretch = ranges_stretch(list->ranges, end->word);
        __builtin_prefetch(end++->stretch);
    }
    for (__typeof__(end) search = searches; search < end; search++) {
        __builtin_prefetch(&search->ranges->rows[search->stretch[0]]);
        __builtin_prefetch(&search->ranges->rows[search->stretch[1]]);
    }
    for (__typeof__(end) search = searches; search < end; search++) {
        const char *payload =
            search->ranges->rows[TN_MAX(ranges_last_started(search->ranges, search->word), 1U)].payload;
        __builtin_prefetch(payload);
        __builtin_prefetch(payload + TN_PADDING);
    }
}

void tn_ranges_prefetch(const tn_probe *probes, const tn_str *bounds, size_t count)
{
    for (size_t done = 0; done < count; done += RANGES_PEEKED_AT_ONCE)
        ranges_peek(probes + done, bounds + done, TN_MIN(count - done, (size_t)RANGES_PEEKED_AT_ONCE));
}

tn_matches tn_ranges_search(tn_index *index, const tn_ranges *ranges, tn_str a, tn_str b)
{
    uint64_t word = ranges->has_high ? ranges_word(ranges, b) : 0;
    uint32_t last = ranges_last_started(ranges, ranges->has_low ? ranges_word(ranges, a) : 0);
    const ranges_row *row = &ranges->rows[last];
    if (row->earlier_high >= word)
        return ranges_gather((tn_lookup_view *)index, ranges, last, word);
    return (tn_matches){.count = (last > 0) & (row->high >= word), .agree = true, .first = row->payload};
}
