/* The table printer, from a console's sink to the bytes on stdout. */
#include "child_process.h"

#include <tenon/console/console.h>

/* The console that the next child prints, and its cells, row by row. A NULL cell is a null. */
static tn_console_form form;
static const char *const *cells;
static size_t cell_count;

/* Commits each row by itself, as if it were a chunk. */
static void print_rows(void)
{
    tn_sink *sink = tn_console_open(&form);
    tn_sink_begin(sink);
    tn_arena arena = {0};
    tn_buffer row = {0};
    for (size_t i = 0; i < cell_count; i++) {
        const char *text = cells[i] ? cells[i] : "";
        tn_console_add(&row, tn_arena_copy(&arena, text, strlen(text)), !cells[i]);
        if ((i + 1) % form.column_count == 0) {
            sink->prepare(sink, &row);
            sink->commit(sink, 0, tn_buffer_text(&row), i);
            tn_buffer_cut(&row, 0);
        }
    }
    tn_sink_finish(sink);
    tn_buffer_free(&row);
    tn_arena_free(&arena);
}

static void choose(tn_console_style style, const char *const *given, size_t count)
{
    static const char *const names[] = {"id", "town"};
    form = (tn_console_form){
        .style = style, .title = "towns", .names = names, .column_count = 2, .separator = "|", .header = true};
    cells = given;
    cell_count = count;
}

static const char *printed(void)
{
    const outcome *done = run_in_child(print_rows);
    assert_int_equal(done->status, TN_EXIT_DONE);
    assert_string_equal(done->err, "");
    return done->out;
}

static const char *const towns[] = {"1", "Ayr", "200", NULL, "3", "Inverness"};

static void a_table_is_as_wide_as_its_widest_cells(void **state)
{
    (void)state;
    choose(TN_CONSOLE_TABLE, towns, TN_COUNT(towns));
    assert_string_equal(printed(), ".---+---------.\n"
                                   "|    towns    |\n"
                                   "|=--+--------=|\n"
                                   "|id |town     |\n"
                                   "|=--+--------=|\n"
                                   "|1  |Ayr      |\n"
                                   "|200|null     |\n"
                                   "|3  |Inverness|\n"
                                   "'---+---------'\n\n");
}

static void a_table_of_no_rows_keeps_its_frame(void **state)
{
    (void)state;
    choose(TN_CONSOLE_TABLE, NULL, 0);
    form.title = "a long title";
    assert_string_equal(printed(), ".--+----.\n|a long title|\n|=-+---=|\n|id|town|\n|=-+---=|\n'--+----'\n\n");
}

static void cells_are_measured_in_terminal_columns(void **state)
{
    (void)state;
    static const char *const texts[] = {"1", "Köln", "2", "東京", "3", "e\xcc\x81", "4", "a\n\033[m", "5", "\xff"};
    choose(TN_CONSOLE_TABLE, texts, TN_COUNT(texts));
    assert_non_null(strstr(printed(), "|1 |Köln     |\n"
                                      "|2 |東京     |\n"
                                      "|3 |e\xcc\x81        |\n"
                                      "|4 |a\\n\\x1B[m|\n"
                                      "|5 |\\xFF     |\n"));
}

/* Widths are found sixteen bytes at a time, and long padding is written in another way than short. */
static void an_accent_takes_one_column_wherever_it_stands(void **state)
{
    (void)state;
    enum { LONGEST = 70 };
    const char *texts[2 * LONGEST];
    tn_arena arena = {0};
    for (size_t i = 0; i < LONGEST; i++) {
        texts[2 * i] = "1";
        texts[2 * i + 1] = tn_arena_printf(&arena, "%*sé", (int)i, "").ptr;
    }
    choose(TN_CONSOLE_TABLE, texts, TN_COUNT(texts));
    const char *table = printed();
    assert_non_null(strstr(table, tn_arena_printf(&arena, "\n|id|%-*s|\n", LONGEST, "town").ptr));
    for (int i = 0; i < LONGEST; i++)
        assert_non_null(strstr(table, tn_arena_printf(&arena, "\n|1 |%*sé%*s|\n", i, "", LONGEST - 1 - i, "").ptr));
    tn_arena_free(&arena);
}

static void vertical_rows_are_numbered_boxes(void **state)
{
    (void)state;
    choose(TN_CONSOLE_VERTICAL, towns + 2, 4);
    assert_string_equal(printed(), ".--------------.\n"
                                   "|  #1. towns   |\n"
                                   "+------+-------+\n"
                                   "| key  | value |\n"
                                   "+------+-------+\n"
                                   "| id   | 200   |\n"
                                   "| town | null  |\n"
                                   "+------+-------+\n\n"
                                   ".------------------.\n"
                                   "|    #2. towns     |\n"
                                   "+------+-----------+\n"
                                   "| key  | value     |\n"
                                   "+------+-----------+\n"
                                   "| id   | 3         |\n"
                                   "| town | Inverness |\n"
                                   "+------+-----------+\n\n");
}

static void basic_rows_are_not_padded(void **state)
{
    (void)state;
    choose(TN_CONSOLE_BASIC, towns, TN_COUNT(towns));
    assert_string_equal(printed(), "id|town\n1|Ayr\n200|\n3|Inverness\n");
    form.header = false;
    form.separator = " - ";
    assert_string_equal(printed(), "1 - Ayr\n200 - \n3 - Inverness\n");
}

static void print_and_fail(void)
{
    print_rows();
    tn_fail(TN_EXIT_DATA, "a bad row");
}

static void only_a_basic_console_prints_before_the_job_succeeds(void **state)
{
    (void)state;
    choose(TN_CONSOLE_TABLE, towns, 2);
    assert_string_equal(run_in_child(print_and_fail)->out, "");
    choose(TN_CONSOLE_BASIC, towns, 2);
    assert_string_equal(run_in_child(print_and_fail)->out, "id|town\n1|Ayr\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_is_as_wide_as_its_widest_cells),
        cmocka_unit_test(a_table_of_no_rows_keeps_its_frame),
        cmocka_unit_test(cells_are_measured_in_terminal_columns),
        cmocka_unit_test(an_accent_takes_one_column_wherever_it_stands),
        cmocka_unit_test(vertical_rows_are_numbered_boxes),
        cmocka_unit_test(basic_rows_are_not_padded),
        cmocka_unit_test(only_a_basic_console_prints_before_the_job_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
