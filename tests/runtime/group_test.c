#include "store_support.h"

#include <tenon/grouping/group.h>

enum { ROWS = 60000, VALUES = 61 };

static uint64_t keys[ROWS];

static uint64_t value_of(uint64_t row)
{
    return row * row / 7 % VALUES;
}

/* `mix` depends on the order of the rows, as a sum of doubles does. */
typedef struct totals {
    uint64_t sum;
    uint64_t mix;
    int64_t distinct;
    tn_state_text last, joined;
} totals;

static void add_to_totals(totals *to, uint64_t row)
{
    to->sum += row;
    to->mix = to->mix * 31 + row;
}

static void update(const tn_group_row *rows, size_t count, tn_group_heap *heap)
{
    for (size_t i = 0; i < count; i++) {
        totals *state = rows[i].state;
        uint64_t row = tn_load64(rows[i].arguments), value = value_of(row);
        char room[400];
        add_to_totals(state, row);
        tn_group_count_distinct(heap, &state->distinct, (tn_str){(const char *)&value, sizeof value});
        tn_state_text_set(heap, &state->last, key_of(value, room));
        tn_state_text_append(heap, &state->joined, (tn_str){rows[i].arguments, 2});
    }
}

static void append_group(tn_buffer *out, tn_str key, const totals *state, tn_str last, tn_str joined)
{
    size_t plain = offsetof(totals, last);
    char *at = tn_record_append(out, key, plain + last.len + joined.len);
    tn_pack_value(tn_pack_value(tn_pack_value(at, state, plain), last.ptr, last.len), joined.ptr, joined.len);
}

static void finish(const void *subject, tn_str key, tn_buffer *out)
{
    const totals *state = subject;
    append_group(out, key, state, tn_state_text_get(&state->last), tn_state_text_get(&state->joined));
}

static void load_rows(tn_chunk *chunk)
{
    FOR_EACH_ROW(row, chunk)
    {
        char room[400];
        tn_pack_value(tn_group_append(chunk, chunk->buffers, key_of(keys[row], room), sizeof row), &row, sizeof row);
    }
}

typedef struct model_group {
    totals totals;
    uint64_t values_seen, last;
    tn_buffer joined;
} model_group;

static tn_buffer model(size_t count, bool keyless)
{
    model_group *groups = tn_alloc(ROWS * sizeof *groups);
    uint64_t *order = tn_alloc(ROWS * sizeof *order);
    size_t group_count = 0;
    for (uint64_t row = 0; row < count; row++) {
        model_group *group = &groups[keys[row]];
        if (!group->values_seen)
            order[group_count++] = keys[row];
        add_to_totals(&group->totals, row);
        group->last = value_of(row);
        group->values_seen |= (uint64_t)1 << group->last;
        group->totals.distinct = __builtin_popcountll(group->values_seen);
        tn_buffer_append(&group->joined, &row, 2);
    }
    tn_buffer expected = {0};
    for (size_t i = 0; i < (keyless ? 1 : group_count); i++) {
        model_group *group = &groups[order[i]];
        char key[400], last[400];
        append_group(&expected, key_of(order[i], key), &group->totals, key_of(group->last, last),
                     tn_buffer_text(&group->joined));
        tn_buffer_free(&group->joined);
    }
    free(groups);
    free(order);
    return expected;
}

static void check_groups(size_t count, bool keyless)
{
    tn_buffer expected = model(count, keyless);
    FOR_EACH_BUDGET
    {
        tn_sink *groups = tn_group_open(&(tn_group_spec){sizeof(totals), update, finish, keyless, NULL, 0});
        number_source source = row_numbers(0, count);
        run_into(&source.source, load_rows, groups);
        assert_source_gives(tn_group_source(groups), &expected);
    }
    tn_buffer_free(&expected);
}

static void groups_come_in_order_of_first_appearance(void **state)
{
    (void)state;
    const uint64_t key_counts[] = {1, 5, 2000, ROWS};
    uint64_t seed = 1;
    for (size_t i = 0; i < TN_COUNT(key_counts); i++) {
        for (size_t row = 0; row < ROWS; row++)
            keys[row] = random_below(&seed, key_counts[i]);
        check_groups(ROWS, false);
    }
    check_groups(20, false);
    check_groups(0, false);
}

static void a_heavy_key_may_come_after_memory_is_full(void **state)
{
    (void)state;
    for (size_t row = 0; row < ROWS; row++)
        keys[row] = row > ROWS / 3 && row % 8 ? ROWS - 1 : row;
    check_groups(ROWS, false);
}

static void count_a_third_twice(const tn_group_row *rows, size_t count, tn_group_heap *heap)
{
    for (size_t i = 0; i < count; i++) {
        char room[400];
        tn_group_count_distinct(heap, rows[i].state, key_of(tn_load64(rows[i].arguments) % (ROWS / 3 * 2), room));
    }
}

static void finish_count(const void *state, tn_str key, tn_buffer *out)
{
    memcpy(tn_record_append(out, key, sizeof(int64_t)), state, sizeof(int64_t));
}

static void counts_more_distinct_values_than_fit(void **state)
{
    (void)state;
    memset(keys, 0, sizeof keys);
    tn_buffer expected = {0};
    finish_count(&(int64_t){ROWS / 3 * 2}, TN_STR(""), &expected);
    FOR_EACH_BUDGET
    {
        tn_sink *groups =
            tn_group_open(&(tn_group_spec){sizeof(int64_t), count_a_third_twice, finish_count, true, NULL, 0});
        number_source source = row_numbers(0, ROWS);
        run_into(&source.source, load_rows, groups);
        assert_source_gives(tn_group_source(groups), &expected);
    }
    tn_buffer_free(&expected);
}

static void with_no_key_there_is_always_one_group(void **state)
{
    (void)state;
    memset(keys, 0, sizeof keys);
    check_groups(ROWS, true);
    check_groups(0, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_come_in_order_of_first_appearance),
        cmocka_unit_test(a_heavy_key_may_come_after_memory_is_full),
        cmocka_unit_test(counts_more_distinct_values_than_fit),
        cmocka_unit_test(with_no_key_there_is_always_one_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
