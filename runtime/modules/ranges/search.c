/* Searches a range index. A few matches are gathered and sorted. Of many, a join that may stop early is given one at
 * a time, until it has taken so many that gathering the rest costs little more. */
#include <tenon/ranges/ranges.h>

#include "modules/ranges/ranges.h"

#include <tenon/grouping/radix.h>

enum { RANGES_PREFETCH_BATCH = 128, RANGES_GATHERED_PER_STEP = 32 };

/* A search that has given only some of its rows. It waits in the index's scratch buffer. */
typedef struct ranges_walk {
    tn_range_query query;
    uint32_t latest, taken;
} ranges_walk;

/* Gives the word of a value, and how a low or high that has the same word compares with it. */
TN_INLINE uint64_t ranges_word(const tn_ranges *ranges, tn_str value, bool high, int *tie)
{
    *tie = 0;
    if (TN_UNLIKELY(ranges->ranked))
        return tn_ranges_rank(ranges, value);
    const uint64_t word = tn_key_word(value, 0);
    if (TN_UNLIKELY(value.len != ranges->shortest[high])) {
        const size_t length = TN_MAX(ranges->shortest[high], word ? 8 - (size_t)__builtin_ctzll(word) / 8 : 0);
        *tie = (length > value.len) - (length < value.len);
    }
    return word;
}

/* Rows that tie with a strict bound are left out, since there may be any number of them. */
TN_INLINE uint64_t ranges_least_high(const tn_ranges *ranges, tn_str b)
{
    int tie = 0;
    const uint64_t word = TN_LIKELY(b.ptr) ? ranges_word(ranges, b, true, &tie) : UINT64_MAX;
    return word + ((tie < (ranges->spec.high == TN_STRICT)) & (word < UINT64_MAX));
}

TN_INLINE uint64_t ranges_greatest_low(const tn_ranges *ranges, tn_str a)
{
    if (!ranges->spec.low)
        return ~ranges_least_high(ranges, a);
    int tie = 0;
    const uint64_t word = TN_LIKELY(a.ptr) ? ranges_word(ranges, a, false, &tie) : 0;
    return word - ((-tie < (ranges->spec.low == TN_STRICT)) & (word > 0));
}

TN_INLINE const uint32_t *ranges_cell(const tn_ranges *ranges, uint64_t word)
{
    word = TN_MIN(TN_MAX(word, ranges->first_low), ranges->last_low);
    return &ranges->directory[(word - ranges->first_low) >> ranges->shift];
}

/* The last row whose low is at most `word`, or the sentinel. */
TN_INLINE uint32_t ranges_last_started(const tn_ranges *ranges, uint64_t word)
{
    if (word < ranges->first_low || word >= ranges->last_low)
        return word < ranges->first_low ? ranges->open_count : (uint32_t)ranges->list->count;
    const uint32_t *cell = ranges_cell(ranges, word);
    size_t last = cell[0];
    for (size_t left = cell[1] - last; left > 1; left -= left / 2)
        last += -(size_t)(ranges->rows[last + left / 2].low <= word) & left / 2;
    return (uint32_t)(last + (ranges->rows[last + 1].low <= word));
}

/* Gives the query's rows in the order of the lookup, unless more than `most` rows enclose the value. */
static bool ranges_gather(tn_buffer *scratch, const tn_ranges *ranges, const tn_range_query *query, size_t most,
                          tn_matches *matches)
{
    const tn_list *list = ranges->list;
    const size_t crowd = list->count / 16 + 1; /* past this, testing every row costs less than putting them in order */
    size_t seen = 0;
    tn_buffer_cut(scratch, 0);
    for (uint32_t at = query->last; (at = tn_ranges_last_unended(ranges, at, query->high)); at--) {
        if (++seen > most)
            return false;
        if (seen > crowd) {
            const char *const *all = list->payloads + query->from;
            const size_t count = query->to - query->from;
            *matches = (tn_matches){count, 0, list->agree, count ? all[0] : NULL, all, NULL};
            return true;
        }
        const uint32_t place = ranges->links[at].place;
        if (place >= query->from && place < query->to)
            *(tn_radix_entry *)tn_buffer_push(scratch, sizeof(tn_radix_entry)) = (tn_radix_entry){place, at, 0};
    }
    const size_t count = tn_buffer_size(scratch) / sizeof(tn_radix_entry);
    tn_buffer_reserve(scratch, count * sizeof(tn_radix_entry));
    tn_radix_entry *entries = (tn_radix_entry *)scratch->data;
    tn_radix_sort(entries, entries + count, count, NULL);
    const char **payloads = (const char **)(entries + count); /* the sort is done with its spare room */
    for (size_t i = 0; i < count; i++)
        payloads[i] = ranges->rows[entries[i].offset].payload;
    *matches = (tn_matches){count, 0, list->agree, count ? payloads[0] : NULL, payloads, NULL};
    return true;
}

/* Gives the walk's latest row, and keeps the walk for tn_ranges_resume(). */
TN_INLINE tn_matches ranges_pause(tn_buffer *scratch, const tn_ranges *ranges, ranges_walk walk)
{
    *(ranges_walk *)tn_buffer_reserve(scratch, sizeof walk) = walk;
    return (tn_matches){.count = walk.latest > 0,
                        .agree = ranges->list->agree,
                        .first = ranges->rows[walk.latest].payload,
                        .secondary = walk.latest ? ranges : NULL};
}

static tn_matches ranges_go_on(tn_buffer *scratch, const tn_ranges *ranges, ranges_walk walk)
{
    tn_matches matches;
    const size_t most = ranges->spec.walk == TN_WALK_ALL ? SIZE_MAX : (size_t)++walk.taken * RANGES_GATHERED_PER_STEP;
    const bool has_doubled = !(walk.taken & (walk.taken - 1)); /* so that failed tries add up to little */
    if (has_doubled && ranges_gather(scratch, ranges, &walk.query, most, &matches))
        return matches;
    walk.latest = tn_place_tree_find(ranges, &walk.query);
    return ranges_pause(scratch, ranges, walk);
}

tn_matches tn_ranges_resume(tn_index *index, const void *secondary)
{
    const tn_ranges *ranges = secondary;
    ranges_walk walk = *(const ranges_walk *)index->scratch.at;
    const uint32_t place = ranges->links[walk.latest].place;
    if (ranges->spec.walk == TN_WALK_BACKWARD)
        walk.query.to = place;
    else
        walk.query.from = place + 1;
    return ranges_go_on(&index->scratch, ranges, walk);
}

/* Where no earlier row ends late enough. */
TN_INLINE tn_matches ranges_alone(const tn_range_row *row, uint32_t at, uint64_t high)
{
    return (tn_matches){.count = (at > 0) & (row->high >= high), .agree = true, .first = row->payload};
}

__attribute__((noinline)) static tn_matches ranges_search_fully(tn_index *index, const tn_ranges *ranges, tn_str a,
                                                                tn_str b)
{
    const uint32_t last = ranges_last_started(ranges, ranges_greatest_low(ranges, a));
    const tn_range_row *row = &ranges->rows[last];
    const uint64_t high = ranges->has_both ? ranges_least_high(ranges, b) : 0;
    if (ranges->has_both && row->earlier_high < high)
        return ranges_alone(row, last, high);

    const tn_range_query query = {high, last, 0, (uint32_t)ranges->list->count};
    const uint32_t best = ranges->has_both ? ranges->links[last].best : row->best;
    if (ranges->spec.walk != TN_WALK_ALL && ranges->rows[best].high >= high)
        return ranges_pause(&index->scratch, ranges, (ranges_walk){query, best, 1});
    return ranges_go_on(&index->scratch, ranges, (ranges_walk){.query = query});
}

/* Ranges seldom overlap, so most searches end here. A strict bound's tie is at worst one more row to test. */
tn_matches tn_ranges_search(tn_index *index, const void *secondary, tn_str a, tn_str b)
{
    const tn_ranges *ranges = secondary;
    if (a.len == ranges->usual[0] && b.len == ranges->usual[1]) {
        const uint32_t last = ranges_last_started(ranges, tn_key_word(a, 0));
        const uint64_t high = tn_key_word(b, 0);
        if (TN_LIKELY(ranges->rows[last].earlier_high < high))
            return ranges_alone(&ranges->rows[last], last, high);
    }
    return ranges_search_fully(index, ranges, a, b);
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
        const tn_ranges *ranges = list ? list->secondary : NULL;
        if (!ranges || !bounds[i].ptr)
            continue;
        const uint64_t word = ranges->ranked ? tn_ranges_rank(ranges, bounds[i]) : tn_key_word(bounds[i], 0);
        end->ranges = ranges;
        end->word = ranges->spec.low ? word : ~word;
        end->cell = ranges_cell(ranges, end->word);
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
