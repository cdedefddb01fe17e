/* What generated maps share: the fates of a row, and their rarely taken paths. */
#ifndef TENON_MAP_MAP_H
#define TENON_MAP_MAP_H

#include <tenon/base/record.h>
#include <tenon/pipeline/pipeline.h>
#include <tenon/source/column.h>

typedef enum tn_fate {
    TN_GOES_ON, /* or was dealt with in full */
    TN_UNMATCHED,
    TN_FILTERED,
    TN_DUPLICATES,
    TN_ERRORS,
    TN_DEFERRED /* to a later pass over the same rows (consult.h) */
} tn_fate;

/* A fate as `catch` spells it. */
tn_str tn_fate_reason(tn_fate fate);

/* Fails the chunk with the row error in `chunk->eval`. */
tn_fate tn_row_error(tn_chunk *chunk, tn_origin origin) TN_COLD;

/* The same for a lookup's row whose key has no value. */
tn_fate tn_lookup_key_error(tn_chunk *chunk, tn_origin origin) TN_COLD;

/* Warnings of rows that a map has lost, for when all its rows are counted. Each is silent if there is no cause. */
void tn_warn_if_none_matched(const char *map, const char *join, uint64_t unmatched, bool any_matched, bool is_shard);
void tn_warn_of_null_conditions(const char *map, uint64_t rows);

/* A fan-out looks at the size of its chunk's buffers after this many pairs. */
#define TN_PAIRS_BETWEEN_FLUSHES 2048

/* Records the row error of match = "one". The rows are payloads, which start with their origins. */
void tn_match_conflict(tn_eval *ev, const char *lookup, tn_str key, const char *first, const char *second) TN_COLD;

/* Appends `name = value` to the description of a key. */
tn_str tn_key_describe(tn_eval *ev, tn_str so_far, const char *name, tn_str value, bool is_null) TN_COLD;

/* Whether two payloads of a lookup are equal past their origins. */
TN_INLINE bool tn_payloads_agree(tn_str a, tn_str b)
{
    return a.len == b.len &&
           memcmp(a.ptr + sizeof(tn_origin), b.ptr + sizeof(tn_origin), a.len - sizeof(tn_origin)) == 0;
}

/* For a group's state, which would otherwise be padded to 16 bytes. */
typedef tn_int128 tn_kept_int128 __attribute__((aligned(8)));

/* Gives 1 or -1 if the sum wrapped around. Wraps that cancel out do no harm, so the order of rows cannot matter. */
TN_INLINE int tn_sum_add(tn_kept_int128 *sum, tn_int128 more)
{
    tn_int128 total;
    bool wraps = __builtin_add_overflow(*sum, more, &total);
    *sum = total;
    return TN_UNLIKELY(wraps) ? (more < 0 ? -1 : 1) : 0;
}

/* These check a finished sum, and give false after a row error that quotes `call`. */
bool tn_sum_fits_int(tn_eval *ev, tn_int128 sum, const char *call);
bool tn_sum_fits_decimal(tn_eval *ev, tn_int128 sum, int64_t wraps, const char *call);
bool tn_sum_fits_double(tn_eval *ev, double sum, const char *call);

/* How many of an output's rows are made before the first is written: reading fresh bytes would stall. */
#define TN_ROWS_AT_ONCE(row_type) TN_MIN((size_t)TN_LARGEST_BATCH, 16384 / sizeof(row_type) + 1)

/* `origin` is that of a batch's first row. */
TN_INLINE void tn_rows_give_origins(const tn_rows *given, uint32_t first, size_t count, tn_origin *origin,
                                    size_t row_size)
{
    const tn_rows rows = *given;
    if (rows.lines) {
        for (size_t r = 0; r < count; r++)
            origin[r * (row_size / sizeof *origin)] = tn_rows_origin(&rows, first + (uint32_t)r);
        return;
    }
    for (tn_origin next = rows.origin + first, end = next + count; next < end; origin += row_size / sizeof *origin)
        *origin = next++;
}

/* The bad rows of a batch. */
typedef struct tn_bad_rows {
    bool any;
    int16_t columns[TN_LARGEST_BATCH]; /* set only if `any`: each row's first wrong column from 1, or 0, or -1 */
} tn_bad_rows;

/* Starts with the faults that the reader found, as -1. */
void tn_bad_rows_start(tn_bad_rows *bad_rows, const tn_rows *rows, size_t first, size_t count);
void tn_mark_bad_row(tn_bad_rows *bad_rows, size_t row, int column) TN_COLD;

/* For a message that becomes a value: masks secrets, and writes the bytes that are not UTF-8 as \xNN. */
tn_str tn_make_valid(tn_arena *arena, tn_str text);

/* A row of `bad_rows`, made valid. */
typedef struct tn_bad_row {
    tn_str file, column, reason, text;
    int64_t line;
} tn_bad_row;

tn_bad_row tn_bad_row_of(tn_eval *ev, const tn_rows *rows, uint32_t row, tn_fault fault) TN_COLD;

/* Fails the chunk for a bad row that has nowhere to go. */
void tn_bad_row_stop(tn_chunk *chunk, const tn_rows *rows, uint32_t row, tn_fault fault) TN_COLD;

#endif
