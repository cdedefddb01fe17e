/* What generated maps share: the fates of a row, and their rarely taken paths. */
#ifndef TENON_MAP_MAP_H
#define TENON_MAP_MAP_H

#include <tenon/base/cells.h>
#include <tenon/base/record.h>
#include <tenon/pipeline/pipeline.h>
#include <tenon/source/column.h>

typedef enum tn_fate {
    TN_GOES_ON, /* to the next step, or it has been written */
    TN_UNMATCHED,
    TN_FILTERED,
    TN_DUPLICATES,
    TN_ERRORS,
    TN_DEFERRED /* to a later pass over the same rows, because a lookup has spilled */
} tn_fate;

/* A fate as `catch` spells it. */
tn_str tn_fate_reason(tn_fate fate);

/* Fails the chunk with the row error in `chunk->eval`. */
tn_fate tn_row_error(tn_chunk *chunk, tn_origin origin) TN_COLD;

/* The same for a lookup's row whose key has no value. */
tn_fate tn_lookup_key_error(tn_chunk *chunk, tn_origin origin) TN_COLD;

/* Warn of rows that a map may have lost by mistake. They are called when all rows are counted, whatever the counts. */
void tn_warn_if_none_matched(const char *map, const char *join, uint64_t unmatched, bool any_matched, bool is_shard);
void tn_warn_of_null_conditions(const char *map, uint64_t rows);

/* A fan-out looks at the size of its chunk's buffers after this many pairs. */
#define TN_PAIRS_BETWEEN_FLUSHES 2048

/* Records the row error of two matches. The rows are payloads, which start with their origins. */
void tn_match_conflict(tn_eval *ev, const char *lookup, tn_str key, const char *first, const char *second,
                       bool may_be_equal) TN_COLD;

/* Appends `name = value` to the description of a key. */
tn_str tn_key_describe(tn_eval *ev, tn_str so_far, const char *name, tn_str value, bool is_null) TN_COLD;

/* For a group's state, which would otherwise be padded to 16 bytes. */
typedef tn_int128 tn_state_int128 __attribute__((aligned(8)));

/* Gives 1 or -1 if the sum wrapped around. Wraps that cancel out do no harm, so the order of rows cannot matter. */
TN_INLINE int tn_sum_add(tn_state_int128 *sum, tn_int128 more)
{
    tn_int128 total;
    bool wraps = __builtin_add_overflow(*sum, more, &total);
    *sum = total;
    return TN_UNLIKELY(wraps) ? (more < 0 ? -1 : 1) : 0;
}

/* Rounds only the result, so that large numbers that are close keep their difference. */
TN_INLINE double tn_exact_difference(tn_int128 a, tn_int128 b)
{
    const tn_uint128 distance = a < b ? (tn_uint128)b - (tn_uint128)a : (tn_uint128)a - (tn_uint128)b;
    const double rounded = TN_LIKELY(distance <= INT64_MAX) ? (double)(int64_t)distance : (double)distance;
    return a < b ? -rounded : rounded;
}

TN_INLINE double tn_midpoint(double a, double b)
{
    return __builtin_isfinite(a + b) ? (a + b) / 2 : a / 2 + b / 2;
}

/* These check a finished sum, and give false after a row error that quotes `call`. */
bool tn_sum_fits_int(tn_eval *ev, tn_int128 sum, const char *call);
bool tn_sum_fits_decimal(tn_eval *ev, tn_int128 sum, int64_t wraps, const char *call);
bool tn_sum_fits_double(tn_eval *ev, double sum, const char *call);

/* How many of an output's rows are made before the first is written: reading fresh bytes would stall. */
#define TN_ROWS_AT_ONCE(row_type) TN_MIN((size_t)TN_LARGEST_BATCH, 16384 / sizeof(row_type) + 1)

/* For a message that becomes a value: masks secrets, and writes the bytes that are not UTF-8 as \xNN. */
tn_str tn_make_valid(tn_arena *arena, tn_str text);

#endif
