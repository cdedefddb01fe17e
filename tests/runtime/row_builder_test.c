#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/reader/row_builder.h>
#include <tenon/source/fields.h>

typedef struct parsed {
    tn_value value;
    tn_str text;
    bool null;
    const char *reason; /* NULL unless its row is bad */
} parsed;

static tn_arena arena;

static tn_source_options options_for(const tn_source_column *columns, uint32_t count)
{
    return (tn_source_options){.flow = "rows", .columns = columns, .column_count = count, .has_null_flags = true};
}

/* Does what a job does with the first column. */
static void parse_column(const tn_source_options *options, const tn_rows *rows, size_t first, size_t count, parsed *to)
{
    tn_bad_rows bad = {0};
    for (size_t row = 0; rows->faults && row < count; row++)
        if (rows->faults[first + row])
            tn_mark_bad_row(&bad, row, TN_READER_FAULT);
    memset(to, 0, count * sizeof *to);
    const tn_field_batch batch = {options, rows, first, count, sizeof *to, &arena, &bad};
    const tn_type type = options->columns->rule.type;
    if (type.kind == TN_STRING)
        tn_parse_strings(&batch, 0, &to->text, &to->null);
    else if (type.kind == TN_INT)
        tn_parse_ints(&batch, 0, &to->value.integer, &to->text, &to->null);
    else if (type.precision > TN_NARROW_PRECISION)
        tn_parse_wide_decimals(&batch, 0, &to->value.wide, &to->text, &to->null);
    else if (type.kind == TN_DECIMAL)
        tn_parse_decimals(&batch, 0, &to->value.integer, &to->text, &to->null);
    else if (type.kind == TN_DOUBLE)
        tn_parse_doubles(&batch, 0, &to->value.real, &to->text, &to->null);
    else if (type.kind == TN_FLOAT)
        tn_parse_floats(&batch, 0, &to->value.single, &to->text, &to->null);
    else if (type.kind == TN_BOOL)
        tn_parse_bools(&batch, 0, &to->value.truth, &to->text, &to->null);
    else if (type.kind == TN_DATE)
        tn_parse_dates(&batch, 0, &to->value.days, &to->text, &to->null);
    else
        tn_parse_timestamps(&batch, 0, &to->value.integer, &to->text, &to->null);
    for (uint32_t row = 0; bad.any && row < count; row++) {
        tn_fault fault;
        if (bad.columns[row] &&
            tn_explain_bad_row(options, rows, (uint32_t)first + row, bad.columns[row], &arena, &fault))
            to[row].reason = fault.reason;
    }
}

static const char *terminated(tn_str text)
{
    return tn_arena_copy(&arena, text.ptr, text.len).ptr;
}

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

static tn_native random_native(void)
{
    const int64_t power = (int64_t)tn_power_of_ten(next_random() % 19);
    const int64_t whole =
        next_random() % 4 ? (int64_t)next_random() >> next_random() % 64 : power - (int64_t)(next_random() % 2);
    const double real = (double)whole / (double)tn_power_of_ten(next_random() % 8);
    const int64_t days = whole % 700000;
    const tn_native each[] = {
        {TN_INT, .integer = whole},
        {TN_DOUBLE, .real = real},
        {TN_DOUBLE, .real = -real * 1e-20},
        {TN_FLOAT, .real = (double)(float)real},
        {TN_BOOL, .integer = whole & 1},
        {TN_DATE, .integer = days},
        {TN_TIMESTAMP, .integer = days * TN_MICROS_PER_DAY + whole % 3},
    };
    return each[next_random() % TN_COUNT(each)];
}

static void a_native_value_gives_what_its_text_would(void **state)
{
    (void)state;
    enum { PAIRS = 20 * TN_LARGEST_BATCH };
    const tn_type types[] = {
        {.kind = TN_STRING}, {.kind = TN_INT},    {.kind = TN_DOUBLE},    {.kind = TN_FLOAT},
        {.kind = TN_BOOL},   {.kind = TN_DATE},   {.kind = TN_TIMESTAMP}, {TN_DECIMAL, 5, 2},
        {TN_DECIMAL, 18, 0}, {TN_DECIMAL, 18, 6}, {TN_DECIMAL, 38, 4},    {TN_DECIMAL, 38, 30},
    };
    for (const tn_type *type = types; type < types + TN_COUNT(types); type++) {
        tn_source_options options = options_for(&(tn_source_column){.name = "a", .rule.type = *type}, 1);
        tn_source_resolve(&options);
        tn_row_builder builder = {0};
        tn_rows rows;
        tn_row_builder_start(&builder, &options);
        for (int pair = 0; pair < PAIRS; pair++) {
            const tn_native value = random_native();
            tn_row_builder_begin_row(&builder);
            tn_row_builder_set_native(&builder, 0, value);
            tn_row_builder_end_row(&builder, 1);
            tn_row_builder_begin_row(&builder);
            tn_row_builder_set_text(&builder, 0, tn_native_text(value, &arena), TN_CELL_TEXT);
            tn_row_builder_end_row(&builder, 1);
        }
        tn_row_builder_finish(&builder, &rows);
        size_t converted = 0;
        for (uint32_t row = 0; row < rows.count; row += 2) {
            parsed pair[2];
            parse_column(&options, &rows, row, 2, pair);
            converted += rows.vectors->forms[row] == TN_CELL_USUAL;
            assert_string_equal(terminated(rows.spelling(&rows, row, &arena)),
                                terminated(rows.spelling(&rows, row + 1, &arena)));
            assert_string_equal(pair[0].reason ? pair[0].reason : "", pair[1].reason ? pair[1].reason : "");
            if (pair[0].reason)
                continue;
            assert_memory_equal(&pair[0].value, &pair[1].value, tn_type_size(*type));
            assert_string_equal(terminated(pair[0].text), terminated(pair[1].text));
        }
        assert_true(converted > 0 || type->scale > TN_NARROW_PRECISION);
        tn_row_builder_free(&builder);
    }
}

static void one_column_mixes_every_form(void **state)
{
    (void)state;
    const tn_source_column columns[] = {{.name = "a", .rule.type = {TN_DECIMAL, 6, 2}}, {.name = "b"}};
    tn_source_options options = options_for(columns, 2);
    options.decimal = ",";
    options.thousands = ".";
    options.nulls = (const char *[]){"n/a", NULL};
    tn_source_resolve(&options);
    tn_row_builder builder = {0};
    tn_row_builder_start(&builder, &options);
    for (uint32_t row = 0; row < 7; row++) {
        tn_row_builder_begin_row(&builder);
        if (row == 0 || row == 6)
            tn_row_builder_set_native(&builder, 0, (tn_native){TN_DOUBLE, .real = 1.25});
        else if (row == 1 || row == 2)
            tn_row_builder_set_text(&builder, 0, row == 1 ? TN_STR("1.250") : TN_STR("n/a"), TN_CELL_TEXT);
        else if (row == 3 || row == 4)
            tn_row_builder_set_native_text(&builder, 0, row == 3 ? TN_STR("1.250") : TN_STR("1.255"), false);
        else
            tn_row_builder_set_null(&builder, 0);
        tn_row_builder_set_text(&builder, 1, TN_STR("\xc3\xa9"), TN_CELL_TEXT);
        if (row == 6)
            tn_row_builder_fault(&builder, "b", "the reader refuses row %u", row);
        tn_row_builder_end_row(&builder, 10 + 2 * row);
    }
    tn_rows rows;
    parsed got[7];
    tn_row_builder_finish(&builder, &rows);
    parse_column(&options, &rows, 0, 7, got);
    assert_int_equal(got[0].value.integer, 125);
    assert_int_equal(got[1].value.integer, 125000);
    assert_int_equal(got[3].value.integer, 125);
    for (uint32_t row = 0; row < 7; row++) {
        assert_int_equal(got[row].null, row == 2 || row == 5);
        assert_int_equal(got[row].reason != NULL, row == 4 || row == 6);
    }
    assert_non_null(strstr(got[4].reason, "more digits after the point"));
    assert_string_equal(got[6].reason, "the reader refuses row 6");
    assert_string_equal(terminated(rows.spelling(&rows, 4, &arena)), "1.255|\xc3\xa9");
    assert_int_equal(tn_rows_origin(&rows, 6), 22);
    tn_row_builder_free(&builder);
}

static void a_vector_from_any_reader_honours_defaults_and_not_null(void **state)
{
    (void)state;
    tn_source_column column = {.name = "a", .rule.type.kind = TN_INT};
    tn_source_options options = options_for(&column, 1);
    tn_source_resolve(&options);
    const tn_vector vector = {(const int64_t[]){1, 2, 99, -4}, sizeof(int64_t), NULL, (const uint8_t[]){0, 0, 1, 0}};
    const tn_rows rows = {.count = 4, .vectors = &vector};
    parsed got[3];
    parse_column(&options, &rows, 1, 3, got);
    assert_true(got[0].value.integer == 2 && got[1].value.integer == 0 && got[2].value.integer == -4);
    assert_true(!got[0].null && got[1].null && got[1].text.len == 0);
    assert_string_equal(terminated(got[2].text), "-4");

    column.fallback = "7";
    parse_column(&options, &rows, 1, 3, got);
    assert_true(got[1].value.integer == 7 && !got[1].null);

    column.fallback = NULL;
    column.not_null = true;
    parse_column(&options, &rows, 1, 3, got);
    assert_null(got[0].reason);
    assert_string_equal(got[1].reason, "it is null, but is declared not null");
}

static void an_index_points_into_the_text(void **state)
{
    (void)state;
    const tn_str text = TN_STR("ab cd\ne\xff gh\n");
    tn_row_builder builder = {0};
    tn_row_builder_start_index(&builder, 2);
    for (uint32_t line = 0, start = 0; line < 2; line++, start += 6) {
        const tn_fields fields = tn_row_builder_next_fields(&builder);
        tn_fields_set(fields, 0, start, 2, false);
        tn_fields_set(fields, 1, start + 3, 2, false);
        tn_row_builder_add_line(&builder, line, start, start + 5);
    }
    tn_rows rows;
    tn_row_builder_finish_index(&builder, text, 1, (const uint32_t[]){1, 0}, &rows);
    assert_ptr_equal(tn_rows_text(&rows, 0, 0).ptr, text.ptr + 3);
    assert_string_equal(terminated(tn_rows_text(&rows, 0, 1)), "ab");
    assert_null(rows.faults[0]);
    assert_non_null(strstr(rows.faults[1]->reason, "not valid UTF-8"));
    tn_row_builder_free(&builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_native_value_gives_what_its_text_would),
        cmocka_unit_test(one_column_mixes_every_form),
        cmocka_unit_test(a_vector_from_any_reader_honours_defaults_and_not_null),
        cmocka_unit_test(an_index_points_into_the_text),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tn_arena_free(&arena);
    return failed;
}
