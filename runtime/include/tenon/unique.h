/* The set behind `unique` and `distinct`: which keys are seen for the first time?
 *
 * A chunk gathers the keys of its rows, has them sifted together, and then goes on
 * with the rows. Each lane of the set is an ordered stage of its own, so chunks
 * follow one another through it side by side. The pipeline runs under
 * tn_pipeline_consult(); a set may serve several in turn, as one use in each.
 *
 *     tn_unique *seen = tn_unique_open(FIRST_STAGE);          takes TN_LANES stages
 *
 *     tn_sieve *sieve = tn_chunk_sieve(chunk, USE);
 *     for each row: tn_sieve_add(sieve, key);
 *     const bool *is_new = tn_unique_sift(sieve, true);
 *     if (is_new)
 *         for each row: if (is_new[i]) ... else ...
 *
 *     tn_unique_free(seen); */
#ifndef TENON_UNIQUE_H
#define TENON_UNIQUE_H

#include <tenon/consult.h>
#include <tenon/hash.h>

typedef struct tn_unique tn_unique;

tn_unique *tn_unique_open(unsigned first_stage);
tn_keeper *tn_unique_keeper(tn_unique *set);
void tn_unique_free(tn_unique *set);

/* One chunk's keys since it last sifted. */
typedef struct tn_sieve {
    tn_buffer lanes[TN_LANES]; /* records whose payload is their number in the chunk */
    uint64_t count;
} tn_sieve;

TN_INLINE tn_sieve *tn_chunk_sieve(tn_chunk *chunk, unsigned use)
{
    return chunk->views[use];
}

TN_INLINE void tn_sieve_add(tn_sieve *sieve, tn_str key)
{
    uint64_t number = sieve->count++;
    tn_pack_value(tn_keyed_append(sieve->lanes, key, sizeof number), &number, sizeof number);
}

/* Gives a flag for each key added since the last call, valid until the next; or NULL
 * if the answer is deferred to a later pass, and these rows go no further.
 *
 * A chunk that fans out may sift as often as it likes. `is_last` lets the next chunk
 * in; if no call says so, that happens when `process` returns. */
const bool *tn_unique_sift(tn_sieve *sieve, bool is_last);

#endif
