#include <stdio.h>
#include <tenon/kernels/cpu.h>

#include "value_support.h"

static bool takes(tn_type type, const char *text, int use)
{
    return sweep_one(type, '.', NULL, field(text), use, &scratch).is_taken;
}

static void the_usual_spellings_are_swept(void **state)
{
    (void)state;
    if (tn_cpu_kernel() != TN_KERNEL_AVX2)
        skip();
    const tn_type integer = {TN_INT, 0, 0}, money = {TN_DECIMAL, 12, 2}, real = {TN_DOUBLE, 0, 0},
                  day = {TN_DATE, 0, 0};
    for (int use = 0; use < 4; use++) {
        assert_true(takes(integer, "0", use) && takes(integer, "-123456789012345", use));
        assert_true(takes(money, "0.05", use) && takes(money, "-1234567890.25", use));
        assert_true(takes(real, "0.0", use) && takes(real, "-1234.5678", use));
        assert_true(takes(day, "2024-12-31", use));
    }
}

/* Nearly numbers, so that every rule of a sweep is met from both sides. */
static void sweeps_agree_with_the_parser(void **state)
{
    (void)state;
    const tn_number_style comma = tn_number_style_of(",", ".");
    for (int round = 0; round < 100000; round++) {
        char text[20] = "";
        size_t length = 1 + random_below(random_below(2) ? 6 : 18);
        for (size_t i = 0; i < length; i++)
            text[i] = "0000123456789"[random_below(13)];
        for (size_t changes = random_below(4); changes > 0; changes--)
            text[random_below(3) ? random_below(length) : 0] = "..,,--/: e\xb5"[random_below(11)];
        const int scale = (int)random_below(random_below(2) ? 3 : 17);
        const tn_type types[] = {
            {TN_INT, 0, 0}, {TN_DOUBLE, 0, 0}, {TN_DECIMAL, TN_MAX(scale + (int)random_below(17), 1), scale}};
        for (size_t i = 0; i < TN_COUNT(types); i++)
            assert_agreement(&(tn_value_rule){.type = types[i]}, round % 4 ? &tn_plain_numbers : &comma, text);
        tn_arena_reset(&scratch);
    }
}

static void a_shaped_date_is_swept_only_if_it_is_in_the_calendar(void **state)
{
    (void)state;
    const tn_date_shape day_first = {TN_STR_INIT("00/00/0000"), 6, 3, 0, -1, -1, -1};
    for (int round = 0; round < 200000; round++) {
        int year = (int)random_below(10000), month = (int)random_below(round % 8 ? 14 : 100);
        int day = (int)random_below(round % 7 ? 33 : 100);
        char text[16];
        snprintf(text, sizeof text, "%02d/%02d/%04d", day, month, year);
        swept_row swept = sweep_one((tn_type){TN_DATE, 0, 0}, '.', &day_first, field(text), 1, &scratch);
        bool is_plain = tn_civil_valid(year, month, day) && year >= 100 && !(month == 2 && day == 29);
        if (swept.is_taken != (is_plain && tn_cpu_kernel() == TN_KERNEL_AVX2) ||
            (swept.is_taken && swept.value.days != tn_days_from_civil(year, month, day)))
            fail_msg("%s", text);
        tn_arena_reset(&scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_spellings_are_swept),
        cmocka_unit_test(sweeps_agree_with_the_parser),
        cmocka_unit_test(a_shaped_date_is_swept_only_if_it_is_in_the_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
