/* The rare paths of a map: row errors, their messages, and the warnings about lost rows. */
#include <tenon/map/map.h>

#include "core/base/messages.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tenon/base/utf8.h>

tn_str tn_fate_reason(tn_fate fate)
{
    static const tn_str reasons[] = {
        [TN_GOES_ON] = TN_STR_INIT(""),          [TN_UNMATCHED] = TN_STR_INIT("unmatched"),
        [TN_FILTERED] = TN_STR_INIT("filtered"), [TN_DUPLICATES] = TN_STR_INIT("duplicates"),
        [TN_ERRORS] = TN_STR_INIT("errors"),     [TN_DEFERRED] = TN_STR_INIT(""),
    };
    return reasons[fate];
}

tn_str tn_make_valid(tn_arena *arena, tn_str text)
{
    enum { ESCAPE_SIZE = sizeof "\\xff" };
    if (!tn_has_secrets() && tn_utf8_valid(text))
        return text;
    char *at = tn_arena_reserve(arena, text.len * ESCAPE_SIZE);
    for (const char *from = text.ptr, *end = from + text.len; from < end;) {
        size_t secret = tn_secret_length(from, end), length = secret ? secret : tn_utf8_char_length(from, end);
        if (secret)
            at = stpcpy(at, TN_MASK);
        else if (length)
            at = tn_pack_value(at, from, length);
        else
            at += snprintf(at, ESCAPE_SIZE, "\\x%02x", (unsigned char)*from);
        from += length ? length : 1;
    }
    return tn_arena_keep(arena, at);
}

tn_fate tn_row_error(tn_chunk *chunk, tn_origin origin)
{
    tn_chunk_fail(chunk, TN_EXIT_DATA, origin, "%.*s", (int)chunk->eval.error.len, chunk->eval.error.ptr);
    return TN_ERRORS;
}

tn_fate tn_lookup_key_error(tn_chunk *chunk, tn_origin origin)
{
    tn_chunk_fail(chunk, TN_EXIT_DATA, origin,
                  "%.*s; this is a lookup's row, which no `catch` can take: mend it, or leave it out by a "
                  "condition before the key in `on`",
                  (int)chunk->eval.error.len, chunk->eval.error.ptr);
    return TN_ERRORS;
}

void tn_warn_if_none_matched(const char *map, const char *join, uint64_t unmatched, bool any_matched, bool is_shard)
{
    enum { TELLING_IN_A_SHARD = 100 }; /* Its few rows may rightly all miss. */
    if (!any_matched && unmatched >= (is_shard ? TELLING_IN_A_SHARD : 1))
        tn_warn("no row of '%s' found a match in '%s', so %" PRIu64 " %s dropped; if that can be right, give "
                "the map an output with catch = \"unmatched\"",
                map, join, unmatched, unmatched == 1 ? "row was" : "rows were");
}

void tn_warn_of_null_conditions(const char *map, uint64_t rows)
{
    if (rows)
        tn_warn("%" PRIu64 " row%s of '%s' went to no output, only because each output's `where` was null; take "
                "such rows with `is null` or catch = \"filtered\", or drop them with `(...) is true`",
                rows, rows == 1 ? "" : "s", map);
}

tn_str tn_key_describe(tn_eval *ev, tn_str so_far, const char *name, tn_str value, bool is_null)
{
    const char *shown = is_null ? "null" : tn_arena_quote_computed(&ev->arena, value);
    return tn_arena_printf(&ev->arena, "%s%s%s = %s", so_far.ptr, so_far.len ? ", " : " on ", name, shown);
}

void tn_match_conflict(tn_eval *ev, const char *lookup, tn_str key, const char *first, const char *second,
                       bool may_be_equal)
{
    tn_eval_fail(ev,
                 "two rows of '%s' match%s%s (%s and %s); mend the lookup, or choose with match = \"first\", \"last\" "
                 "or \"all\"",
                 lookup, key.ptr, may_be_equal ? "" : ", and they differ",
                 tn_origin_describe(&ev->arena, tn_load64(first)), tn_origin_describe(&ev->arena, tn_load64(second)));
}

bool tn_sum_fits_int(tn_eval *ev, tn_int128 sum, const char *call)
{
    return (sum >= INT64_MIN && sum <= INT64_MAX) ||
           tn_eval_fail(ev, "%s overflows an int; cast what it adds to decimal(38,0)", call);
}

bool tn_sum_fits_decimal(tn_eval *ev, tn_int128 sum, int64_t wraps, const char *call)
{
    const tn_int128 limit = (tn_int128)UINT64_C(10000000000000000000) * UINT64_C(10000000000000000000);
    return (!wraps && sum < limit && sum > -limit) || tn_eval_fail(ev, "%s overflows 38 digits", call);
}

bool tn_sum_fits_double(tn_eval *ev, double sum, const char *call)
{
    return isfinite(sum) || tn_eval_fail(ev, "%s overflows a double", call);
}
