/* Builds and searches range indexes. Rows stand in order of their low bounds, so those that start early enough are
 * a prefix. It is walked backwards, and a row that ends too early is skipped along with all that end no later:
 *
 *     ├───────────────────────────────┤ ◄──────┐
 *        ├───┤ ◄──┐                            │ `parent`: the nearest earlier row with a greater high
 *         ├─┤ ────┘     ├──┤ ──────────────────┘
 *
 * `jump` goes further up the parents, by skew-binary strides, so any skip takes logarithmic time.
 * Bounds are compared as words: their own bytes if they all fit, or else their ranks. */
#include <tenon/ranges/ranges.h>

#include "core/join/lookup.h"

#include <stdlib.h>
#include <tenon/grouping/radix.h>

enum { RANGES_FEWEST_ROWS = 16, RANGES_ROW_BYTES = 88, RANGES_PREFETCH_BATCH = 128 };

/* Row 0 is a sentinel that ends after all others. Most searches need nothing but the last row that has started. */
typedef struct ranges_row {
    uint64_t low, high;
    uint64_t earlier_high; /* the greatest of all the rows before it */
    const char *payload;
} ranges_row;

typedef struct ranges_links {
    uint32_t parent, jump, depth;
    uint32_t place; /* in the list */
} ranges_links;

typedef struct tn_ranges {
    const tn_list *list;
    unsigned origin_size;
    bool has_low, has_high;
    ranges_row *rows;
    ranges_links *links;
    uint64_t first_low, last_low;

    /* How many lows lie before each of the equal cells of their span: most of a binary search in one step. */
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

/* A row's low or high bound, packed. A row that has only one bound gives that for both. */
static const char *ranges_bound(const tn_ranges *ranges, size_t place, bool high)
{
    const char *first = ranges_text(ranges->list->payloads[place]).ptr + ranges->origin_size;
    return high && ranges->has_low && ranges->has_high ? tn_unpack_text(first, &(tn_str){0}) : first;
}

/* Twice the number of lesser bounds, plus one if there is an equal bound. */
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

static void ranges_rank_if_wide(tn_ranges *ranges, tn_heap *heap)
{
    const size_t count = 2 * ranges->list->count;
    bool wide = false;
    for (size_t i = 0; i < count && !wide; i++)
        wide = ranges_text(ranges_bound(ranges, i / 2, i % 2)).len > sizeof(uint64_t);
    if (!wide)
        return;
    ranges->ranked_count = count;
    ranges->ranked = (const char **)tn_heap_take(heap, count * sizeof(char *), 8);
    for (size_t i = 0; i < count; i++)
        ranges->ranked[i] = ranges_bound(ranges, i / 2, i % 2);
    qsort((void *)ranges->ranked, count, sizeof(char *), ranges_compare_bounds);
}

/* The latest row up to `at` whose high is at least `word`, or the sentinel. */
TN_INLINE uint32_t ranges_last_unended(const tn_ranges *ranges, uint32_t at, uint64_t word)
{
    const ranges_row *rows = ranges->rows;
    while (rows[at].high < word) {
        const ranges_links *links = &ranges->links[at];
        at = rows[links->jump].high < word ? links->jump : links->parent;
    }
    return at;
}

static void ranges_link(const tn_ranges *ranges, uint32_t at, uint32_t place)
{
    ranges_links *links = ranges->links;
    uint64_t high = ranges->rows[at].high;
    uint32_t parent = high == UINT64_MAX ? 0 : ranges_last_unended(ranges, at - 1, high + 1);
    const ranges_links *near = &links[parent], *far = &links[near->jump];
    bool even = near->depth - far->depth == far->depth - links[far->jump].depth;
    links[at] = (ranges_links){parent, even ? far->jump : parent, near->depth + 1, place};
}

static void ranges_make_directory(tn_ranges *ranges, tn_heap *heap)
{
    size_t count = ranges->list->count;
    ranges->first_low = ranges->rows[1].low;
    ranges->last_low = ranges->rows[count].low;
    uint64_t span = ranges->last_low - ranges->first_low;
    while (span >> ranges->shift >= 2 * count)
        ranges->shift++;
    size_t cells = (size_t)(span >> ranges->shift) + 1, before = 0;
    ranges->directory = (uint32_t *)tn_heap_take(heap, (cells + 1) * sizeof(uint32_t), 8);
    for (size_t cell = 0; cell <= cells; cell++) {
        while (before < count && (ranges->rows[before + 1].low - ranges->first_low) >> ranges->shift < cell)
            before++;
        ranges->directory[cell] = (uint32_t)before;
    }
}

static const void *ranges_build(const tn_list *list, const tn_lookup_spec *spec, tn_heap *heap)
{
    size_t count = list->count;
    if (count < RANGES_FEWEST_ROWS)
        return NULL;
    if (count >= UINT32_MAX)
        tn_fail(TN_EXIT_LIMIT, "the range lookup '%s' has more than four billion rows under one key", spec->name);
    tn_ranges *ranges = (tn_ranges *)tn_heap_take(heap, sizeof *ranges, 8);
    *ranges = (tn_ranges){.list = list,
                          .origin_size = spec->origin_size,
                          .has_low = spec->secondary_index != &tn_ranges_by_high,
                          .has_high = spec->secondary_index != &tn_ranges_by_low};
    ranges_rank_if_wide(ranges, heap);

    tn_radix_entry *entries = tn_memory_take(2 * count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        uint64_t low = ranges->has_low ? ranges_word(ranges, ranges_text(ranges_bound(ranges, i, false))) : 0;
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
        uint64_t high = ranges->has_high ? ranges_word(ranges, ranges_text(ranges_bound(ranges, place, true))) : 0;
        ranges->rows[i + 1] = (ranges_row){entries[i].word, high, earlier_high, list->payloads[place]};
        ranges_link(ranges, i + 1, place);
        earlier_high = TN_MAX(earlier_high, high);
    }
    tn_memory_release(entries);
    ranges_make_directory(ranges, heap);
    return ranges;
}

const tn_secondary_index tn_ranges_by_low = {RANGES_ROW_BYTES, ranges_build};
const tn_secondary_index tn_ranges_by_high = {RANGES_ROW_BYTES, ranges_build};
const tn_secondary_index tn_ranges_by_both = {RANGES_ROW_BYTES, ranges_build};

TN_INLINE const uint32_t *ranges_cell(const tn_ranges *ranges, uint64_t word)
{
    word = TN_MIN(TN_MAX(word, ranges->first_low), ranges->last_low);
    return &ranges->directory[(word - ranges->first_low) >> ranges->shift];
}

/* The last row whose low is at most `word`, or the sentinel. */
TN_INLINE uint32_t ranges_last_started(const tn_ranges *ranges, uint64_t word)
{
    if (word < ranges->first_low || word >= ranges->last_low)
        return word < ranges->first_low ? 0 : (uint32_t)ranges->list->count;
    const uint32_t *cell = ranges_cell(ranges, word);
    size_t last = cell[0];
    for (size_t left = cell[1] - last; left > 1; left -= left / 2)
        last += -(size_t)(ranges->rows[last + left / 2].low <= word) & left / 2;
    return (uint32_t)(last + (ranges->rows[last + 1].low <= word));
}

/* The rows up to `last` whose high is at least `word`, in the order of the lookup. */
static tn_matches ranges_gather(tn_buffer *scratch, const tn_ranges *ranges, uint32_t last, uint64_t word)
{
    const tn_list *list = ranges->list;
    size_t count = 0;
    tn_buffer_cut(scratch, 0);
    for (uint32_t at = ranges_last_unended(ranges, last, word); at; at = ranges_last_unended(ranges, at - 1, word)) {
        /* When this many match, testing every row costs less than putting them in order. */
        if (++count > list->count / 16 + 1)
            return (tn_matches){list->count, 0, list->agree, list->payloads[0], list->payloads, NULL};
        *(tn_radix_entry *)tn_buffer_push(scratch, sizeof(tn_radix_entry)) =
            (tn_radix_entry){.word = ranges->links[at].place, .offset = at};
    }
    tn_buffer_reserve(scratch, count * sizeof(tn_radix_entry));
    tn_radix_entry *entries = (tn_radix_entry *)scratch->data;
    tn_radix_sort(entries, entries + count, count, NULL);
    const char **payloads = (const char **)(entries + count); /* the sort is done with its spare room */
    for (size_t i = 0; i < count; i++)
        payloads[i] = ranges->rows[entries[i].offset].payload;
    return (tn_matches){count, 0, list->agree, count ? payloads[0] : NULL, payloads, NULL};
}

static void ranges_prefetch_batch(const tn_probe *probes, const tn_str *bounds, size_t count)
{
    struct {
        const tn_ranges *ranges;
        const uint32_t *cell;
        uint64_t word;
    } searches[RANGES_PREFETCH_BATCH], *end = searches;
    for (size_t i = 0; i < count; i++) {
        const tn_list *list = tn_candidate_list(probes[i].candidate);
        if (!list || !list->secondary)
            continue;
        end->ranges = list->secondary;
        end->word = end->ranges->has_low ? ranges_word(end->ranges, bounds[i]) : 0;
        end->cell = ranges_cell(end->ranges, end->word);
        __builtin_prefetch(end++->cell);
    }
    for (__typeof__(end) search = searches; search < end; search++) {
        __builtin_prefetch(&search->ranges->rows[search->cell[0]]);
        __builtin_prefetch(&search->ranges->rows[search->cell[1]]);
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
    for (size_t done = 0; done < count; done += RANGES_PREFETCH_BATCH)
        ranges_prefetch_batch(probes + done, bounds + done, TN_MIN(count - done, (size_t)RANGES_PREFETCH_BATCH));
}

tn_matches tn_ranges_search(tn_index *index, const void *secondary, tn_str a, tn_str b)
{
    const tn_ranges *ranges = secondary;
    uint64_t word = ranges->has_high ? ranges_word(ranges, b) : 0;
    uint32_t last = ranges_last_started(ranges, ranges->has_low ? ranges_word(ranges, a) : 0);
    const ranges_row *row = &ranges->rows[last];
    if (row->earlier_high >= word)
        return ranges_gather(&index->scratch, ranges, last, word);
    return (tn_matches){.count = (last > 0) & (row->high >= word), .agree = true, .first = row->payload};
}
