#include <tenon/fixed/read.h>

#include "document_support.h"

/* The columns are not in the line's order: the town takes 6 characters, a filler 1, and the amount 6. */
static tn_source *open_reader(void)
{
    static const tn_fixed_place places[] = {{7, 6}, {0, 6}};
    static const tn_fixed_input input = {&file, &options, places, .width = 13};
    return tn_fixed_source_open(&input);
}

static int reset_options(void **state)
{
    (void)state;
    static const tn_source_column columns[] = {{"amount", .rule.type.kind = TN_INT}, {.name = "town"}};
    static const char *nulls[] = {"", NULL};
    options = (tn_source_options){
        "rows", columns, TN_COUNT(columns), nulls, .trim = true, .header = TN_HEADER_IF_ANY, .quiet = true};
    return 0;
}

static void places_count_characters(void **state)
{
    (void)state;
    assert_rows("Ayr   |    12\n上海🏮é  |000034\r\n\n      |     5\nEly",
                "1 [12][Ayr]\n2 [34][上海🏮é]\n4 [5]-\n5 -[Ely]\n");
    options.trim = false;
    assert_rows(" Ayr  |    12\n", "1 [12][ Ayr  ]\n");
}

static void a_header_is_passed_over_with_its_title_and_rule(void **state)
{
    (void)state;
    assert_rows("Sales by town\nTOWN   AMOUNT\n------ ------\nAyr        12\n", "4 [12][Ayr]\n");
    assert_rows("town   amount\nAyr        12\ntown   amount\nEly         3\n",
                "2 [12][Ayr]\n3 bad: *header*\n4 [3][Ely]\n");
    options.header = TN_HEADER_SKIP;
    options.skip = 1;
    assert_rows("Bath        1\nYork        2\nAyr        12\n", "3 [12][Ayr]\n");
}

static void a_cut_or_overlong_line_is_a_bad_row_unless_ragged(void **state)
{
    (void)state;
    const char *text = "Ayr       1\nEly        12 x\nBath        3\n";
    assert_rows(
        text, "1 bad: the line ends inside the value*\n2 bad: *stands past the columns' 13 characters*\n3 [3][Bath]\n");
    options.ragged = true;
    assert_rows(text, "1 [1][Ayr]\n2 [12][Ely]\n3 [3][Bath]\n");
}

static void a_total_is_known_whatever_the_columns_order(void **state)
{
    (void)state;
    const char *text = "Ayr        12\nEly         3\nTotal      15\n";
    assert_rows(text, "1 [12][Ayr]\n2 [3][Ely]\n3 bad: *total*\n");
    options.totals = "skip";
    assert_rows(text, "1 [12][Ayr]\n2 [3][Ely]\n");
}

static void any_chunk_size_gives_the_same_rows(void **state)
{
    (void)state;
    const char *const cells[] = {"Ayr   ", "上海    ", "Zürich"}, *const towns[] = {"Ayr", "上海", "Zürich"};
    const char *const line_ends[] = {"\n", "\r\n", "\r"};
    options.footer = 2;
    for (size_t style = 0; style < TN_COUNT(line_ends); style++) {
        const char *end = line_ends[style];
        tn_buffer text = {0}, expected = {0};
        tn_buffer_printf(&text, "town   amount%s", end);
        for (int line = 2; !is_well_past_head(&text); line++) {
            const size_t town = random_below(TN_COUNT(towns));
            tn_buffer_printf(&text, "%s %6d%*s%s", cells[town], line, (int)random_below(100), "", end);
            tn_buffer_printf(&expected, "%d [%d][%s]\n", line, line, towns[town]);
        }
        tn_buffer_printf(&text, "End of report%sPrinted on Monday", end);
        assert_rows_at_any_chunk_size(&text, &expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(places_count_characters, reset_options),
        cmocka_unit_test_setup(a_header_is_passed_over_with_its_title_and_rule, reset_options),
        cmocka_unit_test_setup(a_cut_or_overlong_line_is_a_bad_row_unless_ragged, reset_options),
        cmocka_unit_test_setup(a_total_is_known_whatever_the_columns_order, reset_options),
        cmocka_unit_test_setup(any_chunk_size_gives_the_same_rows, reset_options),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
