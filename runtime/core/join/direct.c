/* Keys that are numbers in a narrow range, as most identifiers are, can index an array and need no hashing. */
#include <tenon/join/join.h>

#include "core/join/lookup.h"

enum {
    DIRECT_MOST_SLOTS = 4 << 20, /* past this, filling it costs more than the probes are likely to save */
    DIRECT_SPARE_ENTRIES = 4096,
    DIRECT_PREFETCH_DISTANCE = 32,
};

/* Flipping the sign bit makes negative numbers come first. */
#define DIRECT_SIGN (UINT64_C(1) << 63)

typedef struct direct_work {
    const tn_lookup_lane *lanes;
    uint64_t most_entries;
    uint64_t least[TN_LANES], greatest[TN_LANES];
    tn_direct direct;
} direct_work;

/* The key in a slot, if any. The keys of later slots are prefetched meanwhile. */
TN_INLINE const char *direct_key_in(const tn_table *table, size_t slot, tn_str *key)
{
    const char *packed = tn_table_key(table, slot);
    const char *later = tn_table_key(table, TN_MIN(slot + DIRECT_PREFETCH_DISTANCE, tn_table_slot_count(table) - 1));
    __builtin_prefetch(later ? later : (const char *)table);
    if (packed)
        tn_unpack_text(packed, key);
    return packed;
}

static void direct_measure_lane(void *subject, size_t lane)
{
    direct_work *work = subject;
    const tn_table *table = &work->lanes[lane].built.table;
    uint64_t least = UINT64_MAX, greatest = 0;
    tn_str key;
    for (size_t slot = 0; slot < tn_table_slot_count(table); slot++) {
        if (!direct_key_in(table, slot, &key))
            continue;
        bool is_number = key.len <= sizeof(uint64_t);
        least = is_number ? TN_MIN(least, tn_direct_number(key) ^ DIRECT_SIGN) : 0;
        greatest = is_number ? TN_MAX(greatest, tn_direct_number(key) ^ DIRECT_SIGN) : UINT64_MAX;
        if (greatest - least >= work->most_entries)
            break;
    }
    work->least[lane] = least;
    work->greatest[lane] = greatest;
}

static void direct_fill_lane(void *subject, size_t lane)
{
    const direct_work *work = subject;
    const tn_table *table = &work->lanes[lane].built.table;
    tn_str key;
    for (size_t slot = 0; slot < tn_table_slot_count(table); slot++) {
        const char *packed = direct_key_in(table, slot, &key);
        if (packed)
            work->direct.candidates[tn_direct_number(key) - work->direct.first] = packed;
    }
}

tn_direct tn_direct_build(const tn_lookup_lane *lanes)
{
    size_t slots = 0;
    bool lanes_differ = false; /* a direct probe does not learn its lane, so all must be stripped alike */
    for (unsigned lane = 0; lane < TN_LANES; lane++) {
        slots += tn_table_slot_count(&lanes[lane].built.table);
        lanes_differ |= lanes[lane].is_stripped != lanes[0].is_stripped;
    }
    if (slots > DIRECT_MOST_SLOTS || lanes_differ)
        return (tn_direct){0};
    direct_work work = {.lanes = lanes, .most_entries = 2 * slots + DIRECT_SPARE_ENTRIES};
    tn_parallel_over(slots, TN_LANES, direct_measure_lane, &work);

    uint64_t least = UINT64_MAX, greatest = 0;
    for (unsigned lane = 0; lane < TN_LANES; lane++)
        least = TN_MIN(least, work.least[lane]), greatest = TN_MAX(greatest, work.greatest[lane]);
    const size_t count = greatest - least + 1, size = (count + 1) * sizeof *work.direct.candidates;
    if (least > greatest || greatest - least >= work.most_entries || !tn_memory_allows(TN_SHARE_WAITING, size))
        return (tn_direct){0};

    work.direct = (tn_direct){tn_memory_take(size), least ^ DIRECT_SIGN, count};
    for (size_t entry = 0; entry <= count; entry++)
        work.direct.candidates[entry] = tn_no_candidate;
    tn_parallel_over(slots, TN_LANES, direct_fill_lane, &work);
    return work.direct;
}
