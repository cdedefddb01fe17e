#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "value_support.h"

typedef struct example {
    const char *text, *expected;
} example;

static void assert_examples(tn_type type, tn_number_style style, const example *examples)
{
    for (; examples->text; examples++)
        assert_reads((tn_value_rule){.type = type}, &style, examples->text, examples->expected);
}

static void ints(void **state)
{
    (void)state;
    static const example examples[] = {{"0", "0"},
                                       {"-0", "0"},
                                       {"+007", "7"},
                                       {" 12.0\t", "12"},
                                       {"1e3", "1000"},
                                       {"1200e-2", "12"},
                                       {"\xe2\x88\x92"
                                        "5",
                                        "-5"},
                                       {"0e999999999999999999999", "0"},
                                       {"9223372036854775807", "9223372036854775807"},
                                       {"-9223372036854775808", "-9223372036854775808"},
                                       {"9223372036854775808", "!too large"},
                                       {"-9223372036854775809", "!too large"},
                                       {"18446744073709551617", "!too large"},
                                       {"1e999999999999999999999", "!too large"},
                                       {"17.25", "!'17.25' is not a whole number"},
                                       {"", "!not a number"},
                                       {"-", "!not a number"},
                                       {"1e", "!not a number"},
                                       {"1 2", "!not a number"},
                                       {"0x10", "!not a number"},
                                       {"+-1", "!not a number"},
                                       {"NULL", "!nulls = { \"\", \"NULL\" }"},
                                       {"1 200", "!set thousands = \" \""},
                                       {"1,200", "!set decimal = \",\", or else thousands = \",\""},
                                       {NULL, NULL}};
    assert_examples((tn_type){.kind = TN_INT}, tn_number_style_of(NULL, NULL), examples);
}

static void decimals(void **state)
{
    (void)state;
    static const example narrow[] = {{".5", "0.50"},
                                     {"5.", "5.00"},
                                     {"-0.00", "0.00"},
                                     {"-0.01", "-0.01"},
                                     {"999.990", "999.99"},
                                     {"1.5e1", "15.00"},
                                     {"1.005", "!after the point"},
                                     {"1000", "!before the point"},
                                     {"12,5", "!set decimal = \",\""},
                                     {"1.299,99", "!set decimal = \",\" and thousands = \".\""},
                                     {NULL, NULL}};
    assert_examples((tn_type){TN_DECIMAL, 5, 2}, tn_number_style_of(NULL, NULL), narrow);
    assert_reads((tn_value_rule){.type = {TN_DECIMAL, 5, 2}}, &tn_plain_numbers, "12,5", "!not a number like 1234.5");
    static const example wide[] = {
        {"-999999999999999999999999999999999999.99", "-999999999999999999999999999999999999.99"},
        {"1e36", "!before the point"},
        {"1e20", "100000000000000000000.00"},
        {NULL, NULL}};
    assert_examples((tn_type){TN_DECIMAL, 38, 2}, tn_plain_numbers, wide);
    static const example fine[] = {
        {"-.5", "-0.50000000000000000000000000000000000000"}, {"1", "!before the point"}, {NULL, NULL}};
    assert_examples((tn_type){TN_DECIMAL, 38, 38}, tn_plain_numbers, fine);
}

static void marks_and_groups(void **state)
{
    (void)state;
    const tn_type money = {TN_DECIMAL, 12, 2};
    static const example german[] = {
        {"1.299,99", "1299.99"},      {"-265,6", "-265.60"},          {"1.234.567", "1234567.00"},
        {"12.5", "!groups of three"}, {"0.123", "!decimal = \".\""},  {"1234.567", "!not a number"},
        {"1.2345", "!not a number"},  {"1,234.567", "!not a number"}, {NULL, NULL}};
    assert_examples(money, tn_number_style_of(",", "."), german);
    static const example french[] = {{"1\xc2\xa0"
                                      "299,9",
                                      "1299.90"},
                                     {"1 299,9", "1299.90"},
                                     {"1\xe2\x80\xaf"
                                      "299",
                                      "1299.00"},
                                     {NULL, NULL}};
    assert_examples(money, tn_number_style_of(",", "\xc2\xa0"), french);
    static const example dotted[] = {{"1\xc2\xb7"
                                      "5",
                                      "1.50"},
                                     {"1.5", "!not a number"},
                                     {NULL, NULL}};
    assert_examples(money, tn_number_style_of("\xc2\xb7", NULL), dotted);
    assert_non_null(tn_number_style_problem(NULL, "."));
    assert_non_null(tn_number_style_problem("e", NULL));
}

static void reals(void **state)
{
    (void)state;
    static const example doubles[] = {{"0.10", "0.1"},
                                      {"2", "2.0"},
                                      {"-0", "-0.0"},
                                      {"0.0001", "0.0001"},
                                      {"0.00001", "1e-05"},
                                      {"9999999999999998", "9999999999999998.0"},
                                      {"10000000000000000", "1e+16"},
                                      {"1e23", "1e+23"},
                                      {"9007199254740993", "9007199254740992.0"},
                                      {"0.30000000000000004", "0.30000000000000004"},
                                      {"4.9e-324", "5e-324"},
                                      {"1.7976931348623157e308", "1.7976931348623157e+308"},
                                      {"1.8e308", "!too large"},
                                      {"1e-400", "!too close to zero"},
                                      {"NaN", "!not a number"},
                                      {"-Infinity", "!not a finite"},
                                      {NULL, NULL}};
    assert_examples((tn_type){.kind = TN_DOUBLE}, tn_plain_numbers, doubles);
    static const example floats[] = {{"0.1", "0.1"},
                                     {"16777217", "16777216.0"},
                                     {"16777217.0000000001", "16777218.0"},
                                     {"1e-45", "1e-45"},
                                     {"3.4028235e38", "3.4028235e+38"},
                                     {"3.5e38", "!too large"},
                                     {"1e-46", "!too close to zero"},
                                     {NULL, NULL}};
    assert_examples((tn_type){.kind = TN_FLOAT}, tn_plain_numbers, floats);
    const char *just_past_halfway = tn_arena_printf(&scratch, "9007199254740993.%02000d", 1).ptr;
    assert_reads((tn_value_rule){.type.kind = TN_DOUBLE}, &tn_plain_numbers, just_past_halfway, "9007199254740994.0");
}

static void bools(void **state)
{
    (void)state;
    static const example examples[] = {{"TRUE", "true"},
                                       {"Yes", "true"},
                                       {"t", "true"},
                                       {"Y", "true"},
                                       {" 1 ", "true"},
                                       {"False", "false"},
                                       {"nO", "false"},
                                       {"F", "false"},
                                       {"n", "false"},
                                       {"0", "false"},
                                       {"", "!true/false"},
                                       {"q", "!true/false"},
                                       {"P", "!true/false"},
                                       {"4", "!true/false"},
                                       {"tr", "!true/false"},
                                       {"10", "!true/false"},
                                       {"true true", "!true/false"},
                                       {"\x11", "!true/false"},
                                       {NULL, NULL}};
    assert_examples((tn_type){.kind = TN_BOOL}, tn_plain_numbers, examples);
}

static char *random_digits(char *at, size_t count)
{
    bool mostly_zeros = random_below(3) == 0;
    while (count--)
        *at++ = (char)('0' + (mostly_zeros && random_below(4) ? 0 : random_below(10)));
    return at;
}

static void random_numeral(char *text, char mark)
{
    char *at = tn_print_sign(text, random_below(3) == 0);
    at = random_digits(at, 1 + random_below(random_below(2) ? 4 : 22));
    if (random_below(3)) {
        *at++ = mark;
        at = random_digits(at, random_below(random_below(2) ? 4 : 22));
    }
    *at = '\0';
}

static void inline_paths_agree_with_the_general_parser(void **state)
{
    (void)state;
    const tn_number_style styles[] = {tn_plain_numbers, tn_number_style_of(",", ".")};
    for (int round = 0; round < 40000; round++) {
        const tn_number_style *style = &styles[round % 2];
        char text[64];
        random_numeral(text, style->mark);
        if (random_below(8) == 0)
            text[random_below(strlen(text))] = "+-.,e /:"[random_below(8)];
        int precision = 1 + (int)random_below(38);
        const tn_type types[] = {{.kind = TN_INT},
                                 {.kind = TN_DOUBLE},
                                 {.kind = TN_FLOAT},
                                 {TN_DECIMAL, precision, (int)random_below((size_t)precision + 1)}};
        for (size_t i = 0; i < TN_COUNT(types); i++)
            assert_agreement(&(tn_value_rule){.type = types[i]}, style, text);
        tn_arena_reset(&scratch);
    }
}

static void ints_print_as_libc_does(void **state)
{
    (void)state;
    for (int round = 0; round < 50000; round++) {
        char text[TN_VALUE_TEXT_MAX + TN_PADDING], expected[32];
        int64_t number = (int64_t)random_bits() >> random_below(64);
        *tn_print_int(text, number) = '\0';
        snprintf(expected, sizeof expected, "%lld", (long long)number);
        assert_string_equal(text, expected);
    }
}

static double libc_reads(const char *text, bool is_float)
{
    return is_float ? strtof(text, NULL) : strtod(text, NULL);
}

static void reals_parse_as_libc_does(void **state)
{
    (void)state;
    for (int round = 0; round < 100000; round++) {
        bool is_float = round % 2;
        char text[80];
        random_numeral(text, '.');
        if (random_below(2))
            snprintf(text + strlen(text), 8, "e%d",
                     is_float ? (int)random_below(100) - 55 : (int)random_below(660) - 340);
        tn_value value;
        double expected = libc_reads(text, is_float);
        tn_value_rule rule = {.type.kind = is_float ? TN_FLOAT : TN_DOUBLE};
        bool sound = tn_value_parse(&rule, &tn_plain_numbers, field(text), &value, NULL, &scratch);
        if (sound ? (is_float ? value.single : value.real) != expected : expected != 0 && !isinf(expected))
            fail_msg("%s is %a", text, expected);
        tn_arena_reset(&scratch);
    }
}

static int significant_digits(const char *text)
{
    int count = 0, significant = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        significant = *text > '0' ? count : significant;
    }
    return significant;
}

static void assert_shortest(double number, bool is_float)
{
    char text[TN_VALUE_TEXT_MAX + TN_PADDING], nearest[40], shorter[40];
    if (!isfinite(number) || number == 0)
        return;
    *(is_float ? tn_print_float(text, (float)number) : tn_print_double(text, number)) = '\0';
    assert_agreement(&(tn_value_rule){.type.kind = is_float ? TN_FLOAT : TN_DOUBLE}, &tn_plain_numbers, text);
    tn_arena_reset(&scratch);
    int digits = significant_digits(text);
    snprintf(nearest, sizeof nearest, "%.*e", digits - 1, number);
    snprintf(shorter, sizeof shorter, "%.*e", TN_MAX(digits - 2, 0), number);
    if (libc_reads(text, is_float) != number || strlen(text) > (is_float ? 19 : 24) ||
        (digits > 1 && libc_reads(shorter, is_float) == number) ||
        (libc_reads(nearest, is_float) == number && strtold(nearest, NULL) != strtold(text, NULL)))
        fail_msg("%a was printed as %s", number, text);
}

static void reals_print_shortest_and_nearest(void **state)
{
    (void)state;
    for (uint64_t exponent = 0; exponent < 2047; exponent++) {
        for (uint64_t step = 0; step < 3; step++) {
            assert_shortest((tn_value){.integer = (int64_t)((exponent << 52) + step - 1)}.real, false);
            assert_shortest((tn_value){.days = (int32_t)((exponent % 255 << 23) + step - 1)}.single, true);
        }
    }
    for (int round = 0; round < 30000; round++) {
        tn_value random = {.integer = (int64_t)random_bits()};
        assert_shortest(random.real, false);
        assert_shortest(random.single, true);
        assert_shortest((double)random_below(1000000) / (double)tn_power_of_ten(random_below(12)) * 1.25, false);
        assert_shortest((double)(random_bits() >> random_below(64)), false);
    }
}

/* Of these neighbours in the last place, some are the default text, some are longer and some are not the nearest. */
static void a_long_double_is_kept_only_as_its_default_text(void **state)
{
    (void)state;
    const tn_value_rule rule = {.type.kind = TN_DOUBLE};
    for (int round = 0; round < 30000; round++) {
        const int exponent = (int)random_below(66) - 11, digits = 16 + (int)random_below(3);
        const double number = ldexp(round % 8 ? 1 + (double)(random_bits() >> 12) * 0x1p-52 : 1, exponent);
        char text[64];
        const int length =
            snprintf(text, sizeof text, "%.*f", TN_MAX(digits - 1 - (int)floor(log10(number)), 1), number);
        for (text[length - 1] = '0'; text[length - 1] <= '9'; text[length - 1]++)
            assert_agreement(&rule, &tn_plain_numbers, text);
        tn_arena_reset(&scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ints),
        cmocka_unit_test(decimals),
        cmocka_unit_test(marks_and_groups),
        cmocka_unit_test(reals),
        cmocka_unit_test(bools),
        cmocka_unit_test(inline_paths_agree_with_the_general_parser),
        cmocka_unit_test(ints_print_as_libc_does),
        cmocka_unit_test(reals_parse_as_libc_does),
        cmocka_unit_test(reals_print_shortest_and_nearest),
        cmocka_unit_test(a_long_double_is_kept_only_as_its_default_text),
    };
    return cmocka_run_group_tests(tests, NULL, free_scratch);
}
