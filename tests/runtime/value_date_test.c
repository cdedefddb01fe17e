#include <stdio.h>
#include <time.h>

#include "value_support.h"

typedef struct example {
    const char *format, *text, *expected;
} example;

static void assert_examples(tn_kind kind, const example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *formats[] = {examples[i].format, NULL};
        tn_value_rule rule = {.type.kind = kind, .formats = formats[0] ? formats : NULL};
        assert_reads(rule, &tn_plain_numbers, examples[i].text, examples[i].expected);
    }
}

static void dates(void **state)
{
    (void)state;
    static const example examples[] = {
        {NULL, "2024-02-29", "2024-02-29"},
        {NULL, " 2024/3/5 ", "2024-03-05"},
        {NULL, "31 Jan 2024", "2024-01-31"},
        {NULL, "31-JAN-2024", "2024-01-31"},
        {NULL, "Sept. 3rd, 2024", "2024-09-03"},
        {NULL, "Wednesday, 31 january 2024", "2024-01-31"},
        {NULL, "2024-01-31T00:00:00Z", "2024-01-31"},
        {NULL, "Tue, 31 Jan 2024", "!weekday"},
        {NULL, "2024-01-31 00:00:01", "!declare the column as timestamp"},
        {NULL, "2023-02-29", "!not a day"},
        {NULL, "1900-02-29", "!not a day"},
        {NULL, "0000-01-01", "!not a day"},
        {NULL, "0000-00-00", "!nulls ="},
        {NULL, "2024-01/31", "!not a date"},
        {NULL, "Jan 2024", "!not a date"},
        {NULL, "03/04/2024", "!ambiguous: set format = \"%d/%m/%Y\" or \"%m/%d/%Y\""},
        {NULL, "31.01.2024", "!set format = \"%d.%m.%Y\""},
        {NULL, "20240131", "!set format = \"%Y%m%d\""},
        {NULL, "31-Jan-24", "!set format = \"%d-%b-%y\""},
        {"%d/%m/%Y", "5/3/2024", "2024-03-05"},
        {"%d/%m/%Y", "05/03/24", "!does not fit"},
        {"%d/%m/%Y", "03/25/2024", "!\"%m/%d/%Y\""},
        {"%d/%m/%Y", "2024-03-05", "!does not fit"},
        {"%Y%m%d", "2024111", "!does not fit"},
        {"%y-%m", "69-02", "1969-02-01"},
        {"%y-%m", "68-02", "2068-02-01"},
        {"%Y %j", "2024 366", "2024-12-31"},
        {"%Y %j", "2023 366", "!not a day"},
    };
    assert_examples(TN_DATE, examples, TN_COUNT(examples));
}

static void timestamps(void **state)
{
    (void)state;
    static const example examples[] = {
        {NULL, "2024-03-15T10:30:00.250Z", "2024-03-15 10:30:00.25"},
        {NULL, "2024-03-15", "2024-03-15 00:00:00"},
        {NULL, "2024-03-15 10:30:00.000", "2024-03-15 10:30:00"},
        {NULL, "2024-03-15 9:05", "2024-03-15 09:05:00"},
        {NULL, "Mar 15, 2024, 12:05 AM", "2024-03-15 00:05:00"},
        {NULL, "2024-12-31 20:00:00-05:30", "2025-01-01 01:30:00"},
        {NULL, "1969-12-31 23:59:59.999999000", "1969-12-31 23:59:59.999999"},
        {NULL, "2024-03-15 10:30:00.0000001", "!finer than a microsecond"},
        {NULL, "2024-03-15 24:00:00", "!does not exist"},
        {NULL, "2024-03-15 23:59:60", "!does not exist"},
        {NULL, "2024-03-15 13:00 PM", "!does not exist"},
        {NULL, "2024-03-15 10:30:00 EST", "!not a timestamp"},
        {NULL, "0001-01-01 00:00:00+01", "!outside the years"},
        {"%d %B %Y %I:%M %p", "5 march 2024 12:30 pm", "2024-03-05 12:30:00"},
        {"%F %T %z", "2024-03-05 00:30:00 +0200", "2024-03-04 22:30:00"},
        {"%Y%m%d%H%M%S%g", "20240305103000120", "2024-03-05 10:30:00.12"},
    };
    assert_examples(TN_TIMESTAMP, examples, TN_COUNT(examples));
}

static void formats_are_tried_in_order(void **state)
{
    (void)state;
    tn_value_rule rule = {{.kind = TN_DATE}, (const char *const[]){"%d/%m/%Y", "%m/%d/%Y", NULL}, .also_default = true};
    assert_reads(rule, &tn_plain_numbers, "03/04/2024", "2024-04-03");
    assert_reads(rule, &tn_plain_numbers, "03/14/2024", "2024-03-14");
    assert_reads(rule, &tn_plain_numbers, "2024-03-14", "2024-03-14");
}

static void formats_that_would_misread_are_refused(void **state)
{
    (void)state;
    static const char *const unreadable[] = {"%Y-%M-%d", "%F %H:%m", "%d/%m", "%F %I:%M", "%G-%V", "%Y %j %m"};
    for (size_t i = 0; i < TN_COUNT(unreadable); i++) {
        assert_non_null(tn_date_format_problem(&scratch, unreadable[i], true));
        assert_null(tn_date_format_problem(&scratch, unreadable[i], false));
    }
    static const char *const unknown[] = {"dd/MM/yyyy", "%Q", "%Y%", "%-", "%-Y", "%\xc3\xa9"};
    for (size_t i = 0; i < TN_COUNT(unknown); i++)
        assert_non_null(tn_date_format_problem(&scratch, unknown[i], false));
}

static void every_day_follows_the_one_before(void **state)
{
    (void)state;
    tn_civil expected = {1, 1, 1};
    for (int32_t days = TN_DATE_MIN; days <= TN_DATE_MAX; days++) {
        tn_civil date = tn_civil_from_days(days);
        if (memcmp(&date, &expected, sizeof date) != 0 || tn_days_from_civil(date.year, date.month, date.day) != days ||
            !tn_civil_valid(date.year, date.month, date.day))
            fail_msg("day %d is not %d-%d-%d", days, expected.year, expected.month, expected.day);
        if (++expected.day > tn_days_in_month(date.year, date.month)) {
            assert_false(tn_civil_valid(expected.year, expected.month, expected.day));
            expected = (tn_civil){date.year + date.month / 12, date.month % 12 + 1, 1};
        }
    }
    assert_int_equal(expected.year, 10000);
}

static int64_t random_timestamp(void)
{
    int64_t micros = TN_TIMESTAMP_MIN + (int64_t)random_below((size_t)(TN_TIMESTAMP_MAX - TN_TIMESTAMP_MIN));
    return micros - tn_micros_of_day(micros) % (int64_t)tn_power_of_ten(random_below(8));
}

static void strftime_agrees_with_libc(void **state)
{
    (void)state;
    const char *format = "%m %d %j %a %A %b %B %w %u %U %V %W %H %I %p %M %S %T %%";
    for (int round = 0; round < 20000; round++) {
        int64_t micros = random_timestamp();
        time_t seconds = (micros - tn_micros_of_day(micros) % TN_MICROS_PER_SECOND) / TN_MICROS_PER_SECOND;
        struct tm parts;
        char expected[200], text[200];
        strftime(expected, sizeof expected, format, gmtime_r(&seconds, &parts));
        *tn_strftime(text, format, micros) = '\0';
        assert_string_equal(text, expected);
        assert_true(strlen(text) <= tn_strftime_bound(format));
    }
    char text[200];
    *tn_strftime(text, "%c|%y %-m %-d %-H|%g %f %n|%G%z", 1234500) = '\0';
    assert_string_equal(text, "1970-01-01 00:00:01|70 1 1 0|234 234500 234500000|1970+00");
}

static void damage_sometimes(char *text)
{
    if (random_below(2))
        text[random_below(strlen(text))] = "0123456789-:./ TZ"[random_below(17)];
    if (random_below(8) == 0)
        text[random_below(strlen(text))] = '\0';
}

static void inline_paths_agree_with_the_general_parser(void **state)
{
    (void)state;
    static const char *const spellings[] = {"%F", "%c", "%c.%f", "%FT%T.%gZ", "%FT%TZ", "%c.%n"};
    for (int round = 0; round < 10000; round++) {
        char text[200];
        *tn_strftime(text, spellings[random_below(TN_COUNT(spellings))], random_timestamp()) = '\0';
        damage_sometimes(text);
        assert_agreement(&(tn_value_rule){.type.kind = TN_DATE}, &tn_plain_numbers, text);
        assert_agreement(&(tn_value_rule){.type.kind = TN_TIMESTAMP}, &tn_plain_numbers, text);
        tn_arena_reset(&scratch);
    }
}

static void shapes_agree_with_their_formats(void **state)
{
    (void)state;
    static const tn_date_shape day = {TN_STR_INIT("00/00/0000"), 6, 3, 0, -1, -1, -1};
    static const tn_date_shape moment = {TN_STR_INIT("00.00.0000 00:00:00"), 6, 3, 0, 11, 14, 17};
    const tn_value_rule rules[] = {
        {{.kind = TN_DATE}, .formats = (const char *const[]){"%d/%m/%Y", NULL}},
        {{.kind = TN_TIMESTAMP}, .formats = (const char *const[]){"%d.%m.%Y %H:%M:%S", NULL}}};
    for (int round = 0; round < 20000; round++) {
        const tn_value_rule *rule = &rules[round % 2];
        char text[200];
        *tn_strftime(text, rule->formats[0], random_timestamp()) = '\0';
        damage_sometimes(text);
        tn_value value, expected;
        tn_str rendered = TN_STR(""), expected_text;
        bool sound = round % 2
                         ? tn_read_shaped_timestamp(rule, &moment, field(text), &value.integer, &rendered, &scratch)
                         : tn_read_date(rule, &day, field(text), &value.days, &rendered, &scratch);
        assert_int_equal(sound,
                         tn_value_parse(rule, &tn_plain_numbers, field(text), &expected, &expected_text, &scratch));
        if (sound) {
            assert_memory_equal(&value, &expected, tn_type_size(rule->type));
            assert_true(tn_str_equal(rendered, expected_text));
        }
        tn_arena_reset(&scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates),
        cmocka_unit_test(timestamps),
        cmocka_unit_test(formats_are_tried_in_order),
        cmocka_unit_test(formats_that_would_misread_are_refused),
        cmocka_unit_test(every_day_follows_the_one_before),
        cmocka_unit_test(strftime_agrees_with_libc),
        cmocka_unit_test(inline_paths_agree_with_the_general_parser),
        cmocka_unit_test(shapes_agree_with_their_formats),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
