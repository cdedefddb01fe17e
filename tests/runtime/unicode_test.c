#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <tenon/base/unicode.h>
#include <utf8proc.h>

static void folding_agrees_with_utf8proc_for_every_character(void **state)
{
    (void)state;
    tn_arena arena = {0};
    for (uint32_t code = 1; code < 0x30000; code = code == 0xd7ff ? 0xe000 : code + 1) {
        char character[4 + TN_PADDING] = {0};
        tn_str text = {character, (size_t)(tn_unicode_put(character, code) - character)};
        assert_int_equal(tn_unicode_read(text.ptr, text.len), code);

        utf8proc_uint8_t *expected;
        utf8proc_ssize_t length = utf8proc_map((const utf8proc_uint8_t *)text.ptr, (utf8proc_ssize_t)text.len,
                                               &expected, UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
        tn_str folded = tn_fold_case(&arena, text);
        assert_int_equal(folded.len, length);
        assert_memory_equal(folded.ptr, expected, folded.len);
        assert_true(folded.len <= 4 * text.len);
        free(expected);
        tn_arena_reset(&arena);
    }
    tn_arena_free(&arena);
}

static bool fold_alike(tn_str a, tn_str b)
{
    tn_arena arena = {0};
    bool alike = tn_str_equal(tn_fold_loosely(&arena, a), tn_fold_loosely(&arena, b));
    tn_arena_free(&arena);
    return alike;
}

static void loose_folding_drops_only_what_people_overlook(void **state)
{
    (void)state;
    assert_true(fold_alike(TN_STR("QX-Lamp"), TN_STR("qx-lamp")));
    assert_true(fold_alike(TN_STR(" 0048213\xc2\xa0"), TN_STR("48213")));
    assert_true(fold_alike(TN_STR("CAFE\xcc\x81"), TN_STR("café")));
    assert_true(fold_alike(TN_STR("000"), TN_STR("0")));
    assert_false(fold_alike(TN_STR("0"), TN_STR("")));
    assert_false(fold_alike(TN_STR("100"), TN_STR("1")));
    assert_false(fold_alike(TN_STR("cafe"), TN_STR("café")));
    assert_false(fold_alike(TN_STR("a\xa0"), TN_STR("a")));
}

static void widths_are_terminal_columns(void **state)
{
    (void)state;
    assert_int_equal(tn_display_width(TN_STR("Zürich")), 6);
    assert_int_equal(tn_display_width(TN_STR("Zu\xcc\x88rich")), 6);
    assert_int_equal(tn_display_width(TN_STR("東京都")), 6);
    assert_int_equal(tn_display_width(TN_STR("🏮")), 2);
    assert_int_equal(tn_display_width(TN_STR("\xe1\x84\x92\xe1\x85\xa1\xe1\x86\xab")), 2);
    assert_int_equal(tn_display_width(TN_STR("\xff")), 1);
}

static void escaping_leaves_nothing_for_a_terminal_to_obey(void **state)
{
    (void)state;
    tn_str text = TN_STR("é\t\r\n\0\033[2J\x7f\xc2\x9b\xe9 \xe2\x80\xa8");
    char shown[128];
    *tn_put_escaped(shown, text) = '\0';
    assert_string_equal(shown, "é\\t\\r\\n\\x00\\x1B[2J\\x7F\\u009B\\xE9 \\u2028");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_agrees_with_utf8proc_for_every_character),
        cmocka_unit_test(loose_folding_drops_only_what_people_overlook),
        cmocka_unit_test(widths_are_terminal_columns),
        cmocka_unit_test(escaping_leaves_nothing_for_a_terminal_to_obey),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
