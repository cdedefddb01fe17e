#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/base/utf8.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_are_as_many_characters_as_unicode_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
