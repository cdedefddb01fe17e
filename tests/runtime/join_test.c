#include "store_support.h"

#include <tenon/grouping/distinct.h>
#include <tenon/join/join.h>
#include <tenon/ranges/ranges.h>
#include <tenon/spill/probe.h>
#include <tenon/store/key.h>

/* The job under test, for each main row:
 *
 *     join the lookup (every match) ─► unique ─► row_number ─► left join it again, by the match's value */

enum { LOOKUP_ROWS = 40000, MAIN_ROWS = 12000, KEYS = 50000, UNIQUE_STAGE = 2, NUMBERING_STAGE = 1 };
enum { UNMATCHED, COUNTS };

static uint64_t lookup_keys[LOOKUP_ROWS], lookup_values[LOOKUP_ROWS], main_keys[MAIN_ROWS], last_rows[KEYS];

static struct numbering {
    tn_buffer previous;
    uint64_t rows;
} numbering;

static void load_lookup(tn_chunk *chunk)
{
    FOR_EACH_ROW(row, chunk)
    {
        char room[400];
        size_t filler = lookup_values[row] % 50 ? 0 : 225 + lookup_values[row] / 50 % 30;
        char *at = tn_keyed_append(chunk->buffers, key_of(lookup_keys[row], room), 2 * sizeof row + filler);
        memset(tn_pack_value(tn_pack_value(at, &row, sizeof row), &lookup_values[row], sizeof row), 0, filler);
    }
}

static uint64_t unique_key(uint64_t row, uint64_t match)
{
    return (row / 3 + match) % KEYS;
}

/* Stands for row_number() and lag(). */
static void put_numbering(tn_buffer *out, uint64_t row)
{
    put_number(out, ++numbering.rows);
    tn_buffer_append(out, numbering.previous.data, tn_buffer_size(&numbering.previous));
    tn_buffer_cut(&numbering.previous, 0);
    tn_buffer_append(&numbering.previous, &row, 1 + row % 8);
}

static tn_probe probe_for(const tn_index *index, tn_str key)
{
    tn_probe probe = tn_index_hash(index, key);
    tn_index_prefetch(index, &probe, 1);
    return probe;
}

static bool find(tn_chunk *chunk, unsigned use, uint64_t number, tn_matches *matches)
{
    char room[400];
    tn_index *index = tn_chunk_index(chunk, use);
    tn_str key = key_of(number, room);
    *matches = tn_index_find(index, key, probe_for(index, key));
    return matches->count || !tn_index_miss(index, key);
}

/* A row's number is its origin, which a key with only one row need not have kept. */
static uint64_t row_of(tn_matches matches, size_t i, uint64_t key)
{
    uint64_t row = matches.count > 1 ? tn_load64(tn_match(matches, i)) : last_rows[key];
    return tn_load64(tn_match(matches, i) + sizeof row) == lookup_values[row] ? row : 0;
}

static void pass_unique_pairs(tn_chunk *chunk, tn_buffer *pairs, bool is_last)
{
    const bool *is_new = tn_distinct_test(tn_chunk_distinct_keys(chunk, 1), is_last);
    for (size_t i = 0; is_new && i < tn_buffer_size(pairs) / 16; i++) {
        uint64_t row = tn_load64(pairs->data + 16 * i), match = tn_load64(pairs->data + 16 * i + 8);
        if (!is_new[i])
            continue;
        tn_chunk_enter(chunk, NUMBERING_STAGE);
        put_numbering(chunk->buffers, row);
        tn_matches again;
        if (!find(chunk, 2, lookup_values[match], &again))
            continue;
        const uint64_t result[] = {row, match, again.count, again.agree,
                                   again.count ? row_of(again, again.count - 1, lookup_values[match]) : 0};
        tn_buffer_append(chunk->buffers, result, sizeof result);
    }
    tn_buffer_cut(pairs, 0);
    tn_chunk_flush(chunk);
}

static void probe(tn_chunk *chunk)
{
    tn_buffer pairs = {0};
    FOR_EACH_ROW(row, chunk)
    {
        tn_matches matches;
        if (!find(chunk, 0, main_keys[row], &matches))
            continue;
        chunk->counts[UNMATCHED] += !matches.count;
        for (size_t i = 0; i < matches.count; i++) {
            char room[400];
            uint64_t match = row_of(matches, i, main_keys[row]);
            put_number(&pairs, row);
            put_number(&pairs, match);
            tn_distinct_add(tn_chunk_distinct_keys(chunk, 1), key_of(unique_key(row, match), room));
        }
        if (tn_buffer_size(&pairs) > 4000)
            pass_unique_pairs(chunk, &pairs, false);
    }
    pass_unique_pairs(chunk, &pairs, chunk->number % 2);
    tn_chunk_leave(chunk, NUMBERING_STAGE);
    tn_buffer_free(&pairs);
}

static void start_numbering(void)
{
    tn_buffer_free(&numbering.previous);
    numbering.rows = 0;
}

static tn_buffer model(size_t lookup_rows, uint64_t *unmatched)
{
    struct {
        tn_buffer rows;
        bool disagree, seen;
    } *keys = tn_alloc(KEYS * sizeof *keys);
    for (uint64_t row = 0; row < lookup_rows; row++) {
        put_number(&keys[lookup_keys[row]].rows, row);
        last_rows[lookup_keys[row]] = row;
        keys[lookup_keys[row]].disagree |=
            lookup_values[tn_load64(keys[lookup_keys[row]].rows.data)] != lookup_values[row];
    }
    tn_buffer expected = {0};
    start_numbering();
    for (uint64_t row = 0; row < MAIN_ROWS; row++) {
        tn_str matches = tn_buffer_text(&keys[main_keys[row]].rows);
        *unmatched += !matches.len;
        for (size_t at = 0; at < matches.len; at += 8) {
            uint64_t match = tn_load64(matches.ptr + at);
            if (keys[unique_key(row, match)].seen)
                continue;
            keys[unique_key(row, match)].seen = true;
            put_numbering(&expected, row);
            tn_str again = tn_buffer_text(&keys[lookup_values[match]].rows);
            const uint64_t result[] = {row, match, again.len / 8, !keys[lookup_values[match]].disagree,
                                       again.len ? tn_load64(again.ptr + again.len - 8) : 0};
            tn_buffer_append(&expected, result, sizeof result);
        }
    }
    for (size_t key = 0; key < KEYS; key++)
        tn_buffer_free(&keys[key].rows);
    free(keys);
    return expected;
}

static void run_probing(size_t first_row, size_t rows, void (*process)(tn_chunk *), tn_spillable *const *uses,
                        collector *got, uint64_t *counts)
{
    number_source source = row_numbers(first_row, rows);
    const tn_outlet outlets[] = {{&got->sink, 0}, {NULL, 0}};
    tn_pipeline_run_probing(
        &(tn_pipeline){.source = &source.source,
                       .process = process,
                       .outlets = outlets,
                       .buffer_count = 1,
                       .stage_count = UNIQUE_STAGE + TN_LANES,
                       .counts = counts,
                       .count_count = COUNTS},
        &(tn_probing){.uses = uses, .state = &numbering, .state_size = sizeof numbering, .state_buffers = 1});
}

static tn_sink *load(const tn_lookup_spec *spec, size_t rows, void (*process)(tn_chunk *))
{
    tn_sink *lookup = tn_lookup_open(spec);
    number_source source = row_numbers(0, rows);
    run_into(&source.source, process, lookup);
    return lookup;
}

/* The main rows come in two pipelines, which share the lookup and the set. */
static void check_job(size_t lookup_rows)
{
    uint64_t unmatched = 0;
    tn_buffer expected = model(lookup_rows, &unmatched);
    FOR_EACH_BUDGET
    {
        tn_sink *lookup = load(&(tn_lookup_spec){.name = "lookup", .origin_size = 8}, lookup_rows, load_lookup);
        tn_distinct *seen = tn_distinct_open(UNIQUE_STAGE);
        tn_spillable *uses[] = {tn_lookup_spillable(lookup), tn_distinct_spillable(seen), tn_lookup_spillable(lookup),
                                NULL};
        collector got = new_collector();
        uint64_t counts[COUNTS] = {0};
        start_numbering();
        run_probing(0, MAIN_ROWS - 2000, probe, uses, &got, counts);
        run_probing(MAIN_ROWS - 2000, 2000, probe, uses, &got, counts);
        assert_collected(&got, &expected);
        assert_int_equal(counts[UNMATCHED], unmatched);
        tn_distinct_free(seen);
        tn_lookup_free(lookup);
        assert_int_equal(tn_memory_used(), 0);
    }
    start_numbering();
    tn_buffer_free(&expected);
}

static void make_rows(uint64_t key_count, uint64_t main_key_count)
{
    uint64_t seed = key_count;
    for (size_t row = 0; row < LOOKUP_ROWS; row++) {
        lookup_keys[row] = random_below(&seed, key_count);
        lookup_values[row] = lookup_keys[row] % 2 ? random_below(&seed, KEYS) : lookup_keys[row] / 2;
    }
    for (size_t row = 0; row < MAIN_ROWS; row++)
        main_keys[row] = random_below(&seed, main_key_count);
}

static void joins_keys_that_seldom_repeat(void **state)
{
    (void)state;
    make_rows(KEYS, KEYS);
    check_job(LOOKUP_ROWS);
    check_job(20);
    check_job(800);
    check_job(0);
}

static void joins_keys_that_never_repeat(void **state)
{
    (void)state;
    make_rows(KEYS, KEYS);
    for (size_t row = 0; row < LOOKUP_ROWS; row++)
        lookup_keys[row] = row * 7919 % KEYS;
    check_job(LOOKUP_ROWS);
}

static void joins_keys_that_all_repeat(void **state)
{
    (void)state;
    make_rows(2000, 12000);
    check_job(LOOKUP_ROWS);
}

static void joins_a_key_that_is_larger_than_memory(void **state)
{
    (void)state;
    make_rows(KEYS, KEYS);
    for (size_t row = 0; row < LOOKUP_ROWS; row++)
        lookup_keys[row] = row % 10 ? 7 : lookup_keys[row];
    main_keys[100] = main_keys[MAIN_ROWS - 1] = 7;
    check_job(LOOKUP_ROWS);
}

static void a_set_may_outgrow_memory_on_the_way(void **state)
{
    (void)state;
    make_rows(40, 40);
    check_job(500);
}

static tn_match_mode mode;

/* The value that the join would take, and the rows that it would name if they disagree. */
static void probe_by_mode(tn_chunk *chunk)
{
    FOR_EACH_ROW(row, chunk)
    {
        tn_matches matches;
        if (!find(chunk, 0, main_keys[row], &matches) || !matches.count)
            continue;
        put_number(chunk->buffers, tn_load64(tn_match(matches, 0) + sizeof row));
        for (size_t i = 0; matches.count > 1 && i < matches.count; i++)
            put_number(chunk->buffers, tn_load64(tn_match(matches, i)));
    }
}

static tn_buffer model_by_mode(void)
{
    static struct {
        uint64_t rows[2];
        size_t count;
    } keys[KEYS];
    memset(keys, 0, sizeof keys);
    for (uint64_t row = 0; row < LOOKUP_ROWS; row++) {
        size_t *count = &keys[lookup_keys[row]].count;
        uint64_t *rows = keys[lookup_keys[row]].rows;
        *count = mode == TN_MATCH_LAST ? 0 : *count;
        if (!*count || (mode == TN_MATCH_ONE && *count == 1 && lookup_values[rows[0]] != lookup_values[row]))
            rows[(*count)++] = row;
    }
    tn_buffer expected = {0};
    for (const uint64_t *key = main_keys; key < main_keys + MAIN_ROWS; key++) {
        if (keys[*key].count)
            put_number(&expected, lookup_values[keys[*key].rows[0]]);
        if (keys[*key].count > 1)
            tn_buffer_append(&expected, keys[*key].rows, sizeof keys[*key].rows);
    }
    return expected;
}

static void keeps_only_the_rows_that_a_join_can_use(void **state)
{
    (void)state;
    make_rows(3000, 4000);
    for (mode = TN_MATCH_FIRST; mode <= TN_MATCH_ONE; mode++) {
        tn_buffer expected = model_by_mode();
        FOR_EACH_BUDGET
        {
            tn_sink *lookup =
                load(&(tn_lookup_spec){.name = "mode", .match = mode, .origin_size = 8}, LOOKUP_ROWS, load_lookup);
            collector got = new_collector();
            run_probing(0, MAIN_ROWS, probe_by_mode, (tn_spillable *[]){tn_lookup_spillable(lookup), NULL}, &got,
                        (uint64_t[COUNTS]){0});
            assert_collected(&got, &expected);
            tn_lookup_free(lookup);
        }
        tn_buffer_free(&expected);
    }
}

/* Ranges: payloads are [ row ][ low ][ high ], without the bounds that `range_spec` lacks. */

enum { RANGE_ROWS = 6000, RANGE_PROBES = 1500 };

static tn_lookup_spec range_spec;
static tn_range_spec ranges;
static bool has_low, has_high, wide_bounds;
static int64_t lows[RANGE_ROWS], highs[RANGE_ROWS], probes[RANGE_PROBES];
static size_t candidates;

static tn_str bound_of(int64_t value, char room[static 96])
{
    char *end = wide_bounds ? tn_key_int128(room, value, false) : tn_key_int64(room, value, false);
    return (tn_str){room, (size_t)(end - room)};
}

static void load_ranges(tn_chunk *chunk)
{
    FOR_EACH_ROW(row, chunk)
    {
        char room[400] = "", payload[200], *end = tn_pack_value(payload, &row, sizeof row);
        end = has_low ? tn_pack_text(end, bound_of(lows[row], room), false) : end;
        end = has_high ? tn_pack_text(end, bound_of(highs[row], room), false) : end;
        size_t size = (size_t)(end - payload);
        memcpy(tn_keyed_append(chunk->buffers, key_of(lookup_keys[row], room), size), payload, size);
    }
}

static int64_t high_probe(uint64_t row)
{
    return probes[row] - (has_low && has_high ? (int64_t)(row % 3) : 0);
}

static bool range_holds(uint64_t match, uint64_t row)
{
    return (!has_low || lows[match] <= probes[row] - (ranges.low == TN_STRICT)) &&
           (!has_high || highs[match] >= high_probe(row) + (ranges.high == TN_STRICT));
}

static uint64_t most_taken(uint64_t row)
{
    return ranges.walk == TN_WALK_ALL || row % 5 == 0 ? UINT64_MAX : row % 5;
}

static void probe_ranges(tn_chunk *chunk)
{
    FOR_EACH_ROW(row, chunk)
    {
        tn_matches matches;
        char a[96], b[96];
        if (!find(chunk, 0, main_keys[row], &matches))
            continue;
        char room[400];
        tn_str key = key_of(main_keys[row], room);
        tn_probe probe = probe_for(tn_chunk_index(chunk, 0), key);
        tn_ranges_prefetch(&probe, (tn_str[]){bound_of(probes[row], a)}, 1);
        matches =
            tn_ranges_narrow(tn_chunk_index(chunk, 0), matches, bound_of(probes[row], a), bound_of(high_probe(row), b));
        uint64_t digest = 0, taken = 0;
        const bool is_backward = ranges.walk == TN_WALK_BACKWARD;
        for (const char *payload;
             taken < most_taken(row) && (payload = tn_ranges_next(tn_chunk_index(chunk, 0), &matches, is_backward));) {
            __atomic_fetch_add(&candidates, 1, __ATOMIC_RELAXED);
            if (range_holds(tn_load64(payload), row))
                digest = digest * 1000003 + tn_load64(payload) + 1, taken++;
        }
        put_number(chunk->buffers, digest);
    }
}

static void check_ranges(void)
{
    tn_buffer expected = {0};
    size_t matches = 0;
    for (uint64_t row = 0; row < RANGE_PROBES; row++) {
        uint64_t digest = 0, taken = 0;
        for (uint64_t i = 0; i < RANGE_ROWS && taken < most_taken(row); i++) {
            const uint64_t match = ranges.walk == TN_WALK_BACKWARD ? RANGE_ROWS - 1 - i : i;
            if (lookup_keys[match] == main_keys[row] && range_holds(match, row)) {
                digest = digest * 1000003 + match + 1;
                matches++, taken++;
            }
        }
        put_number(&expected, digest);
    }
    assert_true(matches > RANGE_PROBES / 10);
    FOR_EACH_BUDGET
    {
        tn_sink *lookup = load(&range_spec, RANGE_ROWS, load_ranges);
        collector got = new_collector();
        candidates = 0;
        run_probing(0, RANGE_PROBES, probe_ranges, (tn_spillable *[]){tn_lookup_spillable(lookup), NULL}, &got,
                    (uint64_t[COUNTS]){0});
        assert_collected(&got, &expected);
        assert_true(candidates <= 16 * (matches + RANGE_PROBES));
        tn_lookup_free(lookup);
    }
    tn_buffer_free(&expected);
}

static void finds_ranges_that_overlap_and_nest(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (unsigned round = 0; round < 16; round++) {
        const unsigned variant = round % 8;
        has_low = variant != 6;
        has_high = variant != 7;
        const tn_bound_kind kind = round < 8 ? TN_INCLUSIVE : TN_STRICT;
        ranges = (tn_range_spec){TN_RANGE_INDEX, has_low ? kind : TN_UNBOUNDED, has_high ? kind : TN_UNBOUNDED,
                                 (tn_walk)(round % 3)};
        range_spec = (tn_lookup_spec){.name = "ranges", .origin_size = 8, .secondary_index = &ranges.index};
        wide_bounds = variant % 2;
        uint64_t key_count = variant < 4 ? 1 : 150;
        make_rows(key_count, key_count);
        for (size_t row = 0; row < RANGE_ROWS; row++) {
            lows[row] = (int64_t)random_below(&seed, 100000) - 50000;
            highs[row] = lows[row] + (int64_t)random_below(&seed, row % 100 ? 20 * key_count : 60000) - 2;
            if (variant / 2 == 1 && row % 2) /* a deep nest, to be climbed out of */
                highs[row] = -(lows[row] = (int64_t)row % 300 - 300);
        }
        lows[0] = variant == 2 ? INT64_MIN : lows[0];
        highs[1] = variant == 2 ? INT64_MAX : highs[1];
        for (size_t row = 0; row < RANGE_PROBES; row++)
            probes[row] = row % 4 ? (int64_t)random_below(&seed, 120000) - 60000 : (row % 8 ? lows : highs)[row + 2];
        check_ranges();
    }
}

static void a_fixed_key_hashes_as_its_bytes_do(void **state)
{
    (void)state;
    static volatile size_t lengths[] = {0, 4, 8, 16};
    const char *bytes = TN_STR("0123456789abcdefghij").ptr;
    assert_int_equal(tn_hash((tn_str){bytes, 0}), tn_hash((tn_str){bytes, lengths[0]}));
    assert_int_equal(tn_hash((tn_str){bytes, 4}), tn_hash((tn_str){bytes, lengths[1]}));
    assert_int_equal(tn_hash((tn_str){bytes, 8}), tn_hash((tn_str){bytes, lengths[2]}));
    assert_int_equal(tn_hash((tn_str){bytes, 16}), tn_hash((tn_str){bytes, lengths[3]}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_keys_that_seldom_repeat),
        cmocka_unit_test(joins_keys_that_never_repeat),
        cmocka_unit_test(joins_keys_that_all_repeat),
        cmocka_unit_test(joins_a_key_that_is_larger_than_memory),
        cmocka_unit_test(a_set_may_outgrow_memory_on_the_way),
        cmocka_unit_test(keeps_only_the_rows_that_a_join_can_use),
        cmocka_unit_test(finds_ranges_that_overlap_and_nest),
        cmocka_unit_test(a_fixed_key_hashes_as_its_bytes_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
