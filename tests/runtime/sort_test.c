#include "store_support.h"

#include <float.h>
#include <tenon/grouping/sort.h>

enum { ROWS = 30000 };

typedef struct row {
    char text[320 + TN_PADDING];
    size_t text_len;
    bool is_null;
    int64_t number;
} row;

static row rows[ROWS];

static void append_row(tn_buffer *out, uint64_t number)
{
    const row *from = &rows[number];
    char key[512], *at = key;
    at = from->is_null ? tn_key_null(at, false) : tn_key_text(at, (tn_str){from->text, from->text_len}, false);
    at = tn_key_int64(at, from->number, true);
    size_t filler = number % 1000 ? number % 40 : 5000;
    char *payload = tn_record_append(out, (tn_str){key, (size_t)(at - key)}, sizeof number + filler);
    memset(tn_pack_value(payload, &number, sizeof number), 'x', filler);
}

static void load_rows(tn_chunk *chunk)
{
    FOR_EACH_ROW(number, chunk)
    append_row(chunk->buffers, number);
}

/* Text ascending with nulls last, then number descending, then row order. */
static int compare_rows(const void *left, const void *right)
{
    uint64_t i = *(const uint64_t *)left, j = *(const uint64_t *)right;
    const row *a = &rows[i], *b = &rows[j];
    int order = a->is_null - b->is_null;
    if (!order && !a->is_null)
        order = tn_str_compare((tn_str){a->text, a->text_len}, (tn_str){b->text, b->text_len});
    if (!order)
        order = (a->number < b->number) - (a->number > b->number);
    return order ? order : (i > j) - (i < j);
}

static void check_sort(size_t count, uint64_t limit)
{
    static uint64_t order[ROWS];
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort(order, count, sizeof *order, compare_rows);
    tn_buffer expected = {0};
    for (size_t i = 0; i < TN_MIN(count, limit); i++)
        append_row(&expected, order[i]);

    FOR_EACH_BUDGET
    {
        tn_sink *sorted = tn_sort_open(limit);
        number_source source = row_numbers(0, count);
        run_into(&source.source, load_rows, sorted);
        assert_source_gives(tn_sort_source(sorted), &expected);
    }
    tn_buffer_free(&expected);
}

typedef enum shape { RANDOM, RISING, FALLING, SAWTOOTH, ALL_EQUAL, MOSTLY_EQUAL, SHARED_STARTS, SHAPES } shape;

static void make_rows(shape kind)
{
    uint64_t seed = kind;
    for (int64_t i = 0; i < ROWS; i++) {
        row *to = &rows[i];
        int64_t any = (int64_t)random_below(&seed, UINT64_MAX);
        const int64_t numbers[SHAPES] = {any >> i % 64, i, -i, i % 700, 7, i % 10 ? 7 : any, any % 50};
        *to = (row){.number = numbers[kind], .is_null = kind == RANDOM && i % 9 == 0};
        if (kind == SHARED_STARTS)
            to->text_len = random_below(&seed, 8) ? 24 * random_below(&seed, 3) : random_below(&seed, 300);
        memset(to->text, 'a', to->text_len);
        for (size_t more = kind == RANDOM || kind == SHARED_STARTS ? random_below(&seed, 4) : 0; more; more--)
            to->text[to->text_len++] = "\0\1ab\xf4"[random_below(&seed, 5)];
    }
}

static void sorts_rows_of_any_shape_stably(void **state)
{
    (void)state;
    for (shape kind = RANDOM; kind < SHAPES; kind++) {
        make_rows(kind);
        check_sort(ROWS, TN_NO_LIMIT);
    }
}

static void sorts_few_rows(void **state)
{
    (void)state;
    make_rows(RANDOM);
    for (size_t count = 0; count < 40; count += 1 + count / 2)
        check_sort(count, TN_NO_LIMIT);
}

static void gives_only_the_first_rows_under_a_limit(void **state)
{
    (void)state;
    const shape kinds[] = {RANDOM, RISING, MOSTLY_EQUAL};
    const uint64_t limits[] = {0, 1, 700, 9000, ROWS + 1};
    for (size_t i = 0; i < TN_COUNT(kinds); i++) {
        make_rows(kinds[i]);
        for (size_t j = 0; j < TN_COUNT(limits); j++)
            check_sort(ROWS, limits[j]);
    }
}

static void keeps_little_under_a_small_limit(void **state)
{
    (void)state;
    make_rows(RISING);
    tn_limits = budgets[1];
    tn_sink *sorted = tn_sort_open(10);
    number_source source = row_numbers(0, ROWS);
    run_into(&source.source, load_rows, sorted);
    assert_in_range(tn_memory_used(), 1, 200000);
    tn_source *result = tn_sort_source(sorted);
    result->close(result);
}

#define ASSERT_KEYS_RISE(write, type, ...)                                                                             \
    do {                                                                                                               \
        const type values[] = {__VA_ARGS__};                                                                           \
        for (size_t i = 2; i < 2 * TN_COUNT(values); i++) {                                                            \
            char low[96], high[96];                                                                                    \
            tn_str a = {low, (size_t)(write(low, values[i / 2 - 1], i % 2) - low)};                                    \
            tn_str b = {high, (size_t)(write(high, values[i / 2], i % 2) - high)};                                     \
            assert_true(i % 2 ? tn_str_compare(a, b) > 0 : tn_str_compare(a, b) < 0);                                  \
        }                                                                                                              \
    } while (0)

static void keys_order_as_their_values_do(void **state)
{
    (void)state;
    const tn_int128 huge = (tn_int128)1 << 100;
    ASSERT_KEYS_RISE(tn_key_bool, bool, false, true);
    ASSERT_KEYS_RISE(tn_key_int32, int32_t, INT32_MIN, -256, -1, 0, 1, 256, INT32_MAX);
    ASSERT_KEYS_RISE(tn_key_int64, int64_t, INT64_MIN, -256, -1, 0, 1, 256, INT64_MAX);
    ASSERT_KEYS_RISE(tn_key_int128, tn_int128, -huge, INT64_MIN, -1, 0, INT64_MAX, UINT64_MAX, huge);
    ASSERT_KEYS_RISE(tn_key_float, float, -FLT_MAX, -1, -FLT_TRUE_MIN, 0, FLT_TRUE_MIN, 1.5F, FLT_MAX);
    ASSERT_KEYS_RISE(tn_key_double, double, -DBL_MAX, -1, -DBL_TRUE_MIN, 0, DBL_TRUE_MIN, 1.5, DBL_MAX);
    ASSERT_KEYS_RISE(tn_key_text, tn_str, TN_STR_INIT(""), TN_STR_INIT("\0"), TN_STR_INIT("a"), TN_STR_INIT("a\0"),
                     TN_STR_INIT("ab"), TN_STR_INIT("\xf4\x8f\xbf\xbf"));

    char zeros[2][8];
    tn_key_double(zeros[0], -0.0, false);
    tn_key_double(zeros[1], 0.0, false);
    assert_memory_equal(zeros[0], zeros[1], 8);
}

static void a_spool_gives_its_records_back_in_order(void **state)
{
    (void)state;
    make_rows(RANDOM);
    tn_buffer expected = {0};
    for (size_t i = 0; i < ROWS; i++)
        append_row(&expected, i);
    FOR_EACH_BUDGET
    {
        tn_sink *spool = tn_spool_open();
        number_source source = row_numbers(0, ROWS);
        run_into(&source.source, load_rows, spool);
        assert_true(tn_memory_used() < tn_limits.memory);
        assert_source_gives(tn_spool_source(spool), &expected);
    }
    tn_buffer_free(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_rows_of_any_shape_stably),
        cmocka_unit_test(sorts_few_rows),
        cmocka_unit_test(gives_only_the_first_rows_under_a_limit),
        cmocka_unit_test(keeps_little_under_a_small_limit),
        cmocka_unit_test(keys_order_as_their_values_do),
        cmocka_unit_test(a_spool_gives_its_records_back_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
