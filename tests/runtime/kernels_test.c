/* Every kernel of every CPU that this machine supports, against the portable one or a plain implementation. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <tenon/base/utf8.h>
#include <tenon/csv/write.h>

#include "core/csv/scan.h"
#include "core/kernels/table.h"
#include "value_support.h"

#define ONE_OF(...) (((const char *const[]){__VA_ARGS__})[random_below(TN_COUNT(((const char *const[]){__VA_ARGS__})))])

static const tn_type integer = {TN_INT, 0, 0}, money = {TN_DECIMAL, 12, 2}, real = {TN_DOUBLE, 0, 0},
                     date = {TN_DATE, 0, 0};

/* ---- Scanning CSV ---- */

static bool same_list(const tn_buffer *one, const tn_buffer *other)
{
    return tn_str_equal(tn_buffer_text(one), tn_buffer_text(other));
}

static void the_scanner_gives_the_portable_index(void **state)
{
    (void)state;
    const tn_kernels *const cpu = tn_cpu;
    csv_index got = {0}, expected = {0};
    for (int round = 0; round < 2000; round++) {
        csv_dialect dialect = {.quote = random_below(8) ? '"' : 0, .trim = random_below(2)};
        dialect.escape = dialect.quote && !random_below(4) ? '\\' : 0;
        const char *separator = ONE_OF(",", ",", "\t", "||", "¦");
        dialect.separator_size = (uint32_t)snprintf(dialect.separator, sizeof dialect.separator, "%s", separator);

        const size_t oddity = (size_t[]){2, 30, 1000, 100000}[random_below(4)], width = (size_t)1 << random_below(7);
        const char *quote = ONE_OF("", "\"");
        tn_buffer text = {0};
        memset(tn_buffer_push(&text, CSV_MARGIN), '\n', CSV_MARGIN);
        for (size_t size = CSV_MARGIN + random_below(round % 8 ? 400 : 10000); tn_buffer_size(&text) < size;) {
            const char *odd = random_below(oddity) ? "" : ONE_OF("\"", "\"\"", " ", "\\", "|", "é", "\r", "\r\n");
            const char *after = random_below(6) ? separator : "\n";
            tn_buffer_printf(&text, "%s%.*d%s%s%s", quote, (int)random_below(width), 0, odd, quote, after);
        }
        tn_csv_scan(&dialect, text.data, CSV_MARGIN, (uint32_t)tn_buffer_size(&text), &got);
        tn_cpu = &tn_portable_kernels;
        tn_csv_scan(&dialect, text.data, CSV_MARGIN, (uint32_t)tn_buffer_size(&text), &expected);
        tn_cpu = cpu;
        assert_true(same_list(&got.bounds, &expected.bounds) && same_list(&got.marks, &expected.marks));
        assert_true(got.line_ends == expected.line_ends && got.empty_fields == expected.empty_fields);
        assert_true(got.has_quotes == expected.has_quotes && got.ends_in_quotes == expected.ends_in_quotes);
        assert_true(got.has_edge_spaces == expected.has_edge_spaces && got.has_high_bytes == expected.has_high_bytes);
        tn_buffer_free(&text);
    }
    tn_buffer *lists[] = {&got.bounds, &got.marks, &expected.bounds, &expected.marks};
    for (size_t i = 0; i < TN_COUNT(lists); i++)
        tn_buffer_free(lists[i]);
}

/* ---- Quoting CSV ---- */

static tn_str random_text(size_t oddity)
{
    tn_buffer text = {0};
    for (size_t left = random_below(random_below(8) ? 6 : 200); left > 0; left--) {
        const char *piece =
            random_below(oddity) ? "a" : ONE_OF(",", ";", "\t", "\"", "'", " ", " ", "\n", "\r", "é", "\U0010ffff");
        tn_buffer_append(&text, piece, strlen(piece));
    }
    tn_str kept = tn_arena_copy(&scratch, text.data, tn_buffer_size(&text));
    tn_buffer_free(&text);
    return kept;
}

static void put_field(tn_buffer *out, tn_str text, bool is_null, const tn_csv_style *style, bool ends_row)
{
    const struct {
        tn_str text;
        bool is_null;
    } row = {is_null ? TN_STR("") : text, is_null};
    tn_csv_put_cells(out, &row, &(tn_cell)TN_NULLABLE_CELL(row, text, is_null), 1, style, ends_row);
}

/* Gives the kernel no more room than it asks for, so that a sanitizer sees it take more. */
static tn_str add_quotes(tn_str unquoted, const tn_csv_style *style)
{
    tn_quoting quoting = {.quote = style->quote, .separator = *style->separator.ptr};
    quoting.causes = tn_alloc((unquoted.len / 64 + 2) * sizeof *quoting.causes);
    char *rows = memcpy(tn_alloc(unquoted.len + TN_PADDING), unquoted.ptr, unquoted.len);
    tn_cpu->plan_quotes(&quoting, rows, unquoted.len);
    rows = tn_realloc(rows, unquoted.len + quoting.room + TN_PADDING);
    const tn_str quoted =
        tn_arena_copy(&scratch, rows, (size_t)(tn_cpu->add_quotes(&quoting, rows, unquoted.len) - rows));
    free(rows);
    free(quoting.causes);
    return quoted;
}

static void quoting_whole_rows_gives_what_a_field_at_a_time_does(void **state)
{
    (void)state;
    const tn_str separators[] = {TN_STR(","), TN_STR("\t"), TN_STR(" ")};
    for (int round = 0; round < 3000; round++) {
        const bool is_crlf = random_below(2);
        tn_csv_style plain = {.separator = separators[random_below(TN_COUNT(separators))], .null = TN_STR_INIT("")};
        plain.row_end = is_crlf ? TN_STR("\r\n") : TN_STR("\n");
        plain.quote = plain.escape = random_below(4) ? '"' : '\'';
        plain.bare_empty = random_below(2);
        tn_csv_style deferred = plain;
        deferred.defers_quoting = true;
        deferred.row_end = is_crlf ? TN_STR("\xfd\xfe") : TN_STR("\xfe");

        tn_buffer expected = {0}, unquoted = {0};
        const size_t oddity = (size_t[]){1, 3, 30, 1000}[random_below(4)];
        for (size_t left = 1 + random_below(60); left > 0; left--) {
            const tn_str text = random_text(oddity);
            const bool is_null = !random_below(10), ends_row = left == 1 || !random_below(4);
            put_field(&expected, text, is_null, &plain, ends_row);
            put_field(&unquoted, text, is_null, &deferred, ends_row);
        }
        const tn_str got = add_quotes(tn_buffer_text(&unquoted), &deferred);
        if (!tn_str_equal(got, tn_buffer_text(&expected)))
            fail_msg("wrote\n%s\nnot\n%s", got.ptr, terminated(expected.data, expected.at));
        tn_buffer_free(&expected);
        tn_buffer_free(&unquoted);
        tn_arena_reset(&scratch);
    }
}

/* ---- Parsing columns ---- */

static bool takes(tn_type type, const char *text, int use)
{
    return parse_in_column(type, '.', NULL, field(text), use, &scratch).is_taken;
}

static void every_cpu_but_the_portable_one_parses_the_usual_spellings(void **state)
{
    (void)state;
    for (int use = 0; use < 4 && tn_cpu != &tn_portable_kernels; use++) {
        assert_true(takes(integer, "0", use) && takes(integer, "-123456789012345", use));
        assert_true(takes(money, "0.05", use) && takes(money, "-1234567890.25", use));
        assert_true(takes(real, "0.0", use) && takes(real, "-1234.5678", use));
        assert_true(takes(date, "2024-12-31", use));
    }
}

/* Nearly numbers, so that every rule of the column parser is met from both sides. */
static void numbers_agree_with_the_value_parser(void **state)
{
    (void)state;
    const tn_number_style comma = tn_number_style_of(",", ".");
    for (int round = 0; round < 50000 && tn_cpu->parse_column; round++) {
        char text[20] = "";
        size_t length = 1 + random_below(random_below(2) ? 6 : 18);
        for (size_t i = 0; i < length; i++)
            text[i] = "0000123456789"[random_below(13)];
        for (size_t changes = random_below(4); changes > 0; changes--)
            text[random_below(3) ? random_below(length) : 0] = "..,,--/: e\xb5"[random_below(11)];
        const int scale = (int)random_below(random_below(2) ? 3 : 17), digits = scale + (int)random_below(17);
        const tn_type types[] = {integer, real, {TN_DECIMAL, TN_MAX(digits, 1), scale}};
        for (size_t i = 0; i < TN_COUNT(types); i++)
            assert_agreement(&(tn_value_rule){.type = types[i]}, round % 4 ? &tn_plain_numbers : &comma, text);
        tn_arena_reset(&scratch);
    }
}

static void a_date_is_parsed_only_if_it_is_in_the_calendar(void **state)
{
    (void)state;
    const tn_date_shape day_first = {TN_STR_INIT("00/00/0000"), 6, 3, 0, -1, -1, -1};
    for (int round = 0; round < 100000 && tn_cpu->parse_column; round++) {
        int year = (int)random_below(10000), month = (int)random_below(round % 8 ? 14 : 100);
        int day = (int)random_below(round % 7 ? 33 : 100);
        char text[16];
        snprintf(text, sizeof text, "%02d/%02d/%04d", day, month, year);
        parsed_row row = parse_in_column(date, '.', &day_first, field(text), 1, &scratch);
        bool is_plain = tn_civil_valid(year, month, day) && year >= 100 && !(month == 2 && day == 29);
        if (row.is_taken != is_plain || (is_plain && row.value.days != tn_days_from_civil(year, month, day)))
            fail_msg("%s", text);
        tn_arena_reset(&scratch);
    }
}

/* The separator is a minus, which an empty field must not take for its sign. */
static void each_row_of_a_batch_is_parsed_or_listed(void **state)
{
    (void)state;
    for (int round = 0; round < 1000; round++) {
        const tn_value_rule rule = {.type = (tn_type[]){integer, money, real, date}[round % 4]};
        const size_t count = random_below(TN_LARGEST_BATCH + 1), stride = 1 + random_below(3);
        uint32_t bounds[3 * TN_LARGEST_BATCH + 1] = {0};
        tn_buffer text = {0};
        tn_buffer_printf(&text, "-");
        for (size_t i = 1; i <= count * stride; i++) {
            tn_buffer_printf(&text, "%s-",
                             random_below(50) ? ONE_OF("", "7", "-31", "0.25", "-98.76", "2024-03-09", "x")
                                              : terminated(text.data, text.data + TN_MIN(bounds[i - 1], 300U)));
            bounds[i] = (uint32_t)tn_buffer_size(&text) - 1;
        }

        parsed_row rows[TN_LARGEST_BATCH] = {0};
        const tn_column column = {text.data, bounds, bounds + 1, NULL, stride};
        const tn_column_target target = {&rows->value, &rows->text, &rows->is_null, sizeof *rows, random_below(2)};
        uint8_t rest[TN_LARGEST_BATCH], *next = rest;
        const uint8_t *end =
            rest + (rule.type.kind == TN_DATE ? tn_parse_date_column(&column, count, &target, NULL, rest)
                                              : tn_parse_number_column(&column, count, &target, rule.type, '.', rest));
        for (size_t row = 0; row < count; row++) {
            if (next < end && *next == row) {
                next++;
                continue;
            }
            const tn_str given = tn_column_field(column, row * stride);
            tn_value value = {.wide = 0};
            tn_str rendered = given;
            assert_true(given.len ? tn_value_parse(&rule, &tn_plain_numbers, given, &value, &rendered, &scratch)
                                  : target.takes_empty);
            assert_true(memcmp(&rows[row].value, &value, tn_type_size(rule.type)) == 0);
            assert_true(tn_str_equal(rows[row].text, rendered) && rows[row].is_null == (given.len == 0));
        }
        assert_true(next == end);
        tn_buffer_free(&text);
        tn_arena_reset(&scratch);
    }
}

/* ---- Searching text ---- */

static void utf8_is_judged_as_by_characters_across_the_edges_of_vectors_and_spans(void **state)
{
    (void)state;
    static const char edges[] = "a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5";
    static const size_t places[] = {0, 62, 508, 509, 510, 511, 700};
    const size_t kinds = sizeof edges - 1;
    for (size_t number = 0; number < kinds * kinds * kinds * kinds; number++) {
        char text[1100];
        memset(text, 'x', sizeof text);
        const size_t place = places[random_below(TN_COUNT(places))];
        const size_t size = random_below(4) ? place + 3 + random_below(3) : sizeof text;
        for (size_t i = 0, rest = number; i < 4; i++, rest /= kinds)
            text[place + i] = edges[rest % kinds];
        const bool is_valid = tn_utf8_first_invalid(text + place, text + size) == text + size;
        assert_true(tn_cpu->is_utf8((tn_str){text, size}) == is_valid);
    }
}

static void the_first_total_is_found_at_any_alignment(void **state)
{
    (void)state;
    for (int round = 0; round < 10000; round++) {
        const size_t size = random_below(round % 2 ? 40 : 1500), from = random_below(TN_MIN(size, 70U) + 1);
        char *text = memset(tn_alloc(size + TN_PADDING), 't', size + TN_PADDING);
        for (size_t left = random_below(6); left > 0; left--)
            memcpy(text + random_below(size + 1), ONE_OF("tota", "TOTA", "tOtA", "toto", "tot!", "4ota"), 4);
        const char *end = text + size, *expected = text + from;
        while (expected < end && (end - expected < 4 || strncasecmp(expected, "tota", 4) != 0))
            expected++;
        assert_true(tn_cpu->find_total(text + from, end) == expected);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scanner_gives_the_portable_index),
        cmocka_unit_test(quoting_whole_rows_gives_what_a_field_at_a_time_does),
        cmocka_unit_test(every_cpu_but_the_portable_one_parses_the_usual_spellings),
        cmocka_unit_test(numbers_agree_with_the_value_parser),
        cmocka_unit_test(a_date_is_parsed_only_if_it_is_in_the_calendar),
        cmocka_unit_test(each_row_of_a_batch_is_parsed_or_listed),
        cmocka_unit_test(utf8_is_judged_as_by_characters_across_the_edges_of_vectors_and_spans),
        cmocka_unit_test(the_first_total_is_found_at_any_alignment),
    };
    printf("chosen: %s\n", tn_cpu->name);
    int failures = 0;
    for (size_t i = 0; (tn_cpu = tn_cpus[i]); i++) {
        printf("%s: %s\n", tn_cpu->is_supported() ? "testing" : "unsupported", tn_cpu->name);
        if (tn_cpu->is_supported())
            failures += cmocka_run_group_tests(tests, NULL, free_scratch);
    }
    return failures;
}
