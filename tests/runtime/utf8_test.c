#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/base/utf8.h>
#include <tenon/kernels/cpu.h>

static bool valid_by_characters(const char *at, const char *end)
{
    for (size_t length; at < end; at += length)
        if (!(length = tn_utf8_char_length(at, end)))
            return false;
    return true;
}

static void there_are_as_many_characters_as_unicode_has(void **state)
{
    (void)state;
    size_t of_length[5] = {0};
    for (uint32_t bits = 0; bits < 1 << 24; bits++) {
        char bytes[] = {(char)(bits >> 16), (char)(bits >> 8), (char)bits, '\x80'};
        of_length[tn_utf8_char_length(bytes, bytes + 4)]++;
    }
    assert_int_equal(of_length[1], 0x80 << 16);
    assert_int_equal(of_length[2], (0x800 - 0x80) << 8);
    assert_int_equal(of_length[3], 0x10000 - 0x800 - 0x800);
    assert_int_equal(of_length[4], 0x100000 / 64);
}

static void kernels_agree_with_the_plain_check_across_span_edges(void **state)
{
    (void)state;
    static const char edges[] = "a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5";
    static const size_t places[] = {0, 252, 253, 254, 255, 509};
    const size_t kinds = sizeof edges - 1;
    const tn_kernel kernels[] = {tn_cpu_kernel(), TN_KERNEL_PORTABLE};
    for (size_t number = 0; number < kinds * kinds * kinds * kinds; number++) {
        char text[1024];
        memset(text, 'x', sizeof text);
        size_t place = places[number / 7 % TN_COUNT(places)], size = place + 3 + number / 5 % 3;
        for (size_t i = 0, rest = number; i < 4; i++, rest /= kinds)
            text[place + i] = edges[rest % kinds];
        for (size_t k = 0; k < TN_COUNT(kernels); k++) {
            tn_cpu_use(kernels[k]);
            assert_int_equal(tn_utf8_valid((tn_str){text, size}), valid_by_characters(text + place, text + size));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_are_as_many_characters_as_unicode_has),
        cmocka_unit_test(kernels_agree_with_the_plain_check_across_span_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
