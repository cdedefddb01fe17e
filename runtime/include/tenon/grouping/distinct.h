/* The distinct set, behind `unique` and `distinct`: which keys are seen for the first time?
 *
 * A chunk gathers the keys of its rows, has them tested together, and then goes on
 * with the rows. Each lane of the set is an ordered stage of its own, so chunks
 * follow one another through it side by side. The pipeline runs under
 * tn_pipeline_run_probing(); a set may serve several in turn, as one use in each.
 *
 *     tn_distinct *seen = tn_distinct_open(FIRST_STAGE);          takes TN_LANES stages
 *
 *     tn_distinct_keys *keys = tn_chunk_distinct_keys(chunk, USE);
 *     for each row: tn_distinct_add(keys, key);
 *     const bool *is_new = tn_distinct_test(keys, true);
 *     if (is_new)
 *         for each row: if (is_new[i]) ... else ...
 *
 *     tn_distinct_free(seen); */
#ifndef TENON_GROUPING_DISTINCT_H
#define TENON_GROUPING_DISTINCT_H

#include <tenon/spill/probe.h>
#include <tenon/store/hash.h>

typedef struct tn_distinct tn_distinct;

tn_distinct *tn_distinct_open(unsigned first_stage);
tn_spillable *tn_distinct_spillable(tn_distinct *set);
void tn_distinct_free(tn_distinct *set);

/* One chunk's keys since its last test. */
typedef struct tn_distinct_keys {
    tn_buffer lanes[TN_LANES]; /* records whose payload is their number in the chunk */
    uint64_t count;
} tn_distinct_keys;

TN_INLINE tn_distinct_keys *tn_chunk_distinct_keys(tn_chunk *chunk, unsigned use)
{
    return chunk->views[use];
}

TN_INLINE void tn_distinct_add(tn_distinct_keys *keys, tn_str key)
{
    uint64_t number = keys->count++;
    tn_pack_value(tn_keyed_append(keys->lanes, key, sizeof number), &number, sizeof number);
}

/* Gives a flag for each key added since the last call, valid until the next; or NULL
 * if the answer is deferred to a later pass, and these rows go no further.
 *
 * A chunk that fans out may test as often as it likes. `is_last` lets the next chunk
 * in; if no call says so, that happens when `process` returns. */
const bool *tn_distinct_test(tn_distinct_keys *keys, bool is_last);

#endif
