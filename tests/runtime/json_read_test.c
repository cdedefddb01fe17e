#include <tenon/json/read.h>

#include "document_support.h"

static tn_json_input input;

static tn_source *open_reader(void)
{
    return tn_json_source_open(&input);
}

/* The columns are id, at.city and tags[1]. With `has_loop`, the rows stand in data.rows. */
static void describe(tn_json_layout layout, bool has_loop)
{
    static const tn_source_column columns[] = {{.name = "id"}, {.name = "city"}, {.name = "tag"}};
    static const tn_json_step loop[] = {{.key = "data"}, {.key = "rows"}};
    static const tn_json_step steps[] = {
        {.field = TN_JSON_NO_FIELD},
        {.key = "id", .field = 0},
        {.key = "at", .field = TN_JSON_NO_FIELD},
        {.parent = 2, .key = "city", .field = 1},
        {.key = "tags", .field = TN_JSON_NO_FIELD},
        {.parent = 4, .index = 1, .field = 2},
    };
    static const tn_json_field fields[] = {
        {"id", "id", .is_text = true}, {"city", "at.city", .is_text = true}, {"tag", "tags[1]", .is_text = true}};
    static const uint32_t field_of[] = {0, 1, 2};
    options = (tn_source_options){"rows", columns, TN_COUNT(columns), .has_null_flags = true};
    input = (tn_json_input){.file = &file,
                            .source = &options,
                            .layout = layout,
                            .steps = steps,
                            .fields = fields,
                            .field_of = field_of,
                            .step_count = TN_COUNT(steps),
                            .field_count = TN_COUNT(fields),
                            .loop_path = has_loop ? "data.rows" : NULL,
                            .loop = loop,
                            .loop_count = has_loop ? TN_COUNT(loop) : 0};
}

#define FULL_ROW "{\"id\":1,\"at\":{\"city\":\"Ayr\"},\"tags\":[\"a\",\"b\"]}"

static void paths_give_values_as_they_are_written(void **state)
{
    (void)state;
    describe(TN_JSON_DETECT, false);
    assert_rows(FULL_ROW "\n\n"
                         "{\"tags\":[0,{\"x\": [1]}],\"other\":{\"id\":9},\"id\":1.50e3,\"at\":null}\r\n"
                         "{\"id\":\"\",\"at\":{\"city\":\"\\u00e9\\\"\\ud83c\\udfee\"},\"tags\":[\"only\"]}",
                "1 [1][Ayr][b]\n3 [1.50e3]-[{\"x\": [1]}]\n4 [][é\"🏮]-\n");
}

static void a_faulty_line_is_one_bad_row(void **state)
{
    (void)state;
    describe(TN_JSON_LINES, false);
    assert_rows("{\"id\":1\n" FULL_ROW "\n", "1 bad: *\n2 [1][Ayr][b]\n");
    assert_rows(FULL_ROW "\n{\"id\":2} {\"id\":3}\n", "1 [1][Ayr][b]\n2 bad: *goes on after its value*\n");
    assert_rows(FULL_ROW "\n{\"id\":2,\"id\":3}\n", "1 [1][Ayr][b]\n2 bad: *\n");
    assert_rows(FULL_ROW "\n{\"id\":2,\"at\":[\"Ely\"]}\n", "1 [1][Ayr][b]\n2 bad: *\n");
    assert_rows(FULL_ROW "\n{\"id\":\"\\ud83c\"}\n", "1 [1][Ayr][b]\n2 bad: *surrogate*\n");
}

static void a_faulty_document_stops_the_job(void **state)
{
    (void)state;
    describe(TN_JSON_DOCUMENT, false);
    assert_rows("[" FULL_ROW ",\n{\"id\":2,}]", "1 [1][Ayr][b]\nfailed: *\n");
    assert_rows("[" FULL_ROW ",\n", "1 [1][Ayr][b]\nfailed: *\n");
    describe(TN_JSON_DOCUMENT, true);
    assert_rows("{\"data\":{\"rows\":[" FULL_ROW "]}}\n{\"error\":\"busy\"}", "1 [1][Ayr][b]\nfailed: *data.rows*\n");
    input.optional_loop = true;
    assert_rows("{\"data\":{\"rows\":[" FULL_ROW "]}}\n{\"error\":\"busy\"}", "1 [1][Ayr][b]\n");
}

static void keys_match_in_any_letter_case(void **state)
{
    (void)state;
    describe(TN_JSON_DOCUMENT, true);
    assert_rows("{\"Data\":{\"ROWS\":[{\"ID\":1,\"At\":{\"City\":\"Ayr\"},\"Tags\":[1,2]}]}}", "1 [1][Ayr][2]\n");
}

/* Puts a row on each line, from the second on, with `between` before each line break. */
static void check_any_chunk_size(const char *head, const char *between, const char *tail)
{
    tn_buffer text = {0}, expected = {0};
    tn_buffer_printf(&text, "%s", head);
    for (int line = 2; !is_well_past_head(&text); line++) {
        const int padding = (int)random_below(random_below(50) ? 40 : 3000);
        const bool has_city = random_below(4);
        tn_buffer_printf(&text, "%s\n{\"skipped\":\"]}\\\\%*s\",\"id\":%d,%s\"tags\":[[],\"\\t%d\"]}",
                         line > 2 ? between : "", padding, "", line, has_city ? "\"at\":{\"city\":\"上海\"}," : "",
                         padding);
        tn_buffer_printf(&expected, "%d [%d]%s[\t%d]\n", line, line, has_city ? "[上海]" : "-", padding);
    }
    tn_buffer_printf(&text, "%s", tail);
    assert_rows_at_any_chunk_size(&text, &expected);
}

static void any_chunk_size_gives_the_same_rows(void **state)
{
    (void)state;
    describe(TN_JSON_DETECT, false);
    check_any_chunk_size("", "\r", "");
    check_any_chunk_size("[", ",", "]\n");
    describe(TN_JSON_DOCUMENT, true);
    check_any_chunk_size("{\"rows\":[1],\"data\":{\"rows\":[", ",", "],\"next\":null}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_give_values_as_they_are_written), cmocka_unit_test(a_faulty_line_is_one_bad_row),
        cmocka_unit_test(a_faulty_document_stops_the_job),       cmocka_unit_test(keys_match_in_any_letter_case),
        cmocka_unit_test(any_chunk_size_gives_the_same_rows),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
