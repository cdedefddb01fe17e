/* Random values. A spilled join runs its rows several times, and each row must get the same values every time.
 * So a value is a keyed hash of its chunk, its call, and the number of values that this call has already given in the
 * chunk, which is `chunk->counts[call]`. The key comes from the operating system, once in a run. */
#ifndef TENON_FUNCTIONS_RANDOM_H
#define TENON_FUNCTIONS_RANDOM_H

#include <tenon/functions/text.h>
#include <tenon/pipeline/pipeline.h>

/* From 0 up to 1. */
double tn_fn_random(tn_chunk *chunk, unsigned call);

/* A UUID of version 4. */
tn_str tn_fn_uuid(tn_chunk *chunk, unsigned call);

#endif
