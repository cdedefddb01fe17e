#include <tenon/xml/read.h>

#include "document_support.h"

static const tn_xml_step steps[] = {
    {0},
    {.name.local = "shop"},
    {.parent = 1, .name.local = "order"},
    {.parent = 2, .name.local = "line"},
    {.parent = 3, .name.local = "item"},
    {.parent = 2, .name.local = "note", .test.local = "type", .test_value = "gift"},
};

static const tn_xml_column paths[] = {
    {"no", "../@no", 2, .attribute.local = "no", .is_text = true},
    {"item", "item", 4, .drops_layout = true, .is_text = true},
    {"gift", "../note[@type='gift']", 5, .is_text = true},
};

static tn_source *open_reader(void)
{
    static const tn_xml_input input = {.file = &file,
                                       .source = &options,
                                       .loop_path = "/shop/order/line",
                                       .loop = 3,
                                       .steps = steps,
                                       .columns = paths,
                                       .step_count = TN_COUNT(steps),
                                       .column_count = TN_COUNT(paths)};
    return tn_xml_source_open(&input);
}

static int describe_columns(void **state)
{
    (void)state;
    static const tn_source_column columns[] = {{.name = "no"}, {.name = "item"}, {.name = "gift"}};
    options = (tn_source_options){"rows", columns, TN_COUNT(columns), .has_null_flags = true};
    return 0;
}

#define GIFT "<note type='gift'>g</note>"

static void rows_take_values_from_their_ancestors_even_later_ones(void **state)
{
    (void)state;
    assert_rows("<shop><order no='1'>\n"
                "<line><item>a</item></line>\n"
                "<line/><note type='other'>x</note>" GIFT "</order>\n"
                "<order><line><item>b</item></line></order></shop>",
                "2 [1][a][g]\n3 [1]-[g]\n4 -[b]-\n");
}

static void text_loses_its_markup_and_layout(void **state)
{
    (void)state;
    assert_rows("<shop><order no='&lt;1'>" GIFT "<line><item>a<b>&amp;</b><![CDATA[<c>]]><!-- d -->&#233;</item></line>"
                "<line><item> e </item></line><line><item>\n  f\n</item></line></order></shop>",
                "1 [<1][a&<c>é][g]\n1 [<1][ e ][g]\n1 [<1][f][g]\n");
}

static void names_match_in_any_letter_case_and_namespace(void **state)
{
    (void)state;
    assert_rows("<s:Shop xmlns:s='urn:s'><ORDER No='1'>" GIFT "<s:Line><Item>a</Item></s:Line></ORDER></s:Shop>",
                "1 [1][a][g]\n");
}

static void a_repeated_value_is_a_bad_row(void **state)
{
    (void)state;
    assert_rows("<shop><order no='1'>" GIFT "<line><item>a</item><item>b</item></line>\n"
                "<line><item>c</item></line></order></shop>",
                "1 bad: 'item' occurs more than once*\n2 [1][c][g]\n");
}

static void a_faulty_document_stops_the_job(void **state)
{
    (void)state;
    assert_rows("<shop><order no='1'>" GIFT "<line><item>a</item></line></order>\n<order></shop>",
                "1 [1][a][g]\nfailed: *\n");
    assert_rows("<shop><order no='1'>" GIFT "<line><item>a</item></line></order>", "1 [1][a][g]\nfailed: *\n");
    assert_rows("<store><order><line/></order></store>", "failed: */shop/order/line*\n");
}

static void any_chunk_size_gives_the_same_rows(void **state)
{
    (void)state;
    tn_buffer text = {0}, expected = {0};
    tn_buffer_printf(&text, "<?xml version='1.0'?><shop>");
    for (int order = 1, line = 1; !is_well_past_head(&text); order++) {
        const bool has_gift = random_below(2);
        tn_buffer_printf(&text, "<order no='%d'>", order);
        for (size_t left = random_below(random_below(40) ? 4 : 300); left > 0; left--) {
            line++;
            tn_buffer_printf(&text, "\r\n<line><!--%*s--><item>上&amp;%d</item></line>", (int)random_below(70), "",
                             line);
            tn_buffer_printf(&expected, "%d [%d][上&%d]%s\n", line, order, line, has_gift ? "[g]" : "-");
        }
        tn_buffer_printf(&text, "%s</order>", has_gift ? GIFT : "");
    }
    tn_buffer_printf(&text, "</shop>");
    assert_rows_at_any_chunk_size(&text, &expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_take_values_from_their_ancestors_even_later_ones),
        cmocka_unit_test(text_loses_its_markup_and_layout),
        cmocka_unit_test(names_match_in_any_letter_case_and_namespace),
        cmocka_unit_test(a_repeated_value_is_a_bad_row),
        cmocka_unit_test(a_faulty_document_stops_the_job),
        cmocka_unit_test(any_chunk_size_gives_the_same_rows),
    };
    return cmocka_run_group_tests(tests, describe_columns, free_scratch);
}
