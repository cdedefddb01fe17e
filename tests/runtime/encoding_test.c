/* The built-in encodings against iconv, whole and cut at every byte. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <iconv.h>
#include <stdlib.h>
#include <tenon/base/unicode.h>
#include <tenon/encodings/east_asian.h>

static const char *const east_asian[] = {"CP932", "SHIFT_JIS", "EUC-JP", "GBK", "GB2312", "BIG5", "CP949", "EUC-KR"};

static bool library_convert(iconv_t handle, tn_str text, tn_buffer *into)
{
    size_t room = 4 * text.len;
    tn_buffer_reserve(into, room);
    return iconv(handle, (char **)&text.ptr, &text.len, &into->at, &room) != (size_t)-1;
}

/* Feeds `text` in pieces of up to `step` bytes, carrying over what is cut short. */
static bool convert_in_steps(const char *name, tn_direction direction, tn_str text, size_t step, tn_buffer *into)
{
    tn_converter *converter = tn_converter_open(name, direction, "test");
    tn_str rest = {text.ptr, 0};
    bool sound = true;
    for (const char *end = text.ptr + text.len; sound && rest.ptr + rest.len < end;) {
        rest.len = TN_MIN(rest.len + step, (size_t)(end - rest.ptr));
        sound = tn_convert(converter, &rest, into);
    }
    tn_converter_close(converter);
    return sound && !rest.len;
}

static void expect_conversion(const char *name, tn_direction direction, tn_str text, size_t step, tn_str expected)
{
    tn_buffer result = {0};
    if (!convert_in_steps(name, direction, text, step, &result) || !tn_str_equal(tn_buffer_text(&result), expected))
        fail_msg("%s differs from iconv when %s in steps of %zu", name, direction == TN_DECODE ? "read" : "written",
                 step);
    tn_buffer_free(&result);
}

/* Every character that can be written, then a seeded mix of them with ASCII. */
static void compare_with_iconv(const char *name)
{
    iconv_t encoder = iconv_open(name, "UTF-8"), decoder = iconv_open("UTF-8", name);
    tn_converter *own = tn_converter_open(name, TN_ENCODE, "test");
    tn_buffer plain = {0}, encoded = {0}, decoded = {0}, codes = {0};
    for (uint32_t code = 0; code < 0x12000; code += code < 0xffff ? 1 : 0x101) {
        char character[4 + TN_PADDING] = {0};
        tn_str text = {character, (size_t)(tn_unicode_put(character, code) - character)};
        tn_buffer_cut(&encoded, 0);
        tn_buffer_cut(&decoded, 0);
        bool is_written = library_convert(encoder, text, &encoded);
        bool reads_back = is_written && library_convert(decoder, tn_buffer_text(&encoded), &decoded) &&
                          tn_str_equal(tn_buffer_text(&decoded), text);
        if (tn_convert(own, &(tn_str){text.ptr, text.len}, &decoded)) {
            if (!is_written)
                fail_msg("%s writes U+%04X, which iconv refuses", name, code);
            tn_buffer_append(&plain, text.ptr, text.len);
            tn_buffer_append(&codes, &code, sizeof code);
        } else if (reads_back) {
            fail_msg("%s refuses U+%04X, which iconv writes", name, code);
        }
    }
    unsigned seed = 1;
    for (int i = 0; i < 3000; i++) {
        uint32_t any = ((uint32_t *)codes.data)[(size_t)rand_r(&seed) % (tn_buffer_size(&codes) / sizeof any)];
        plain.at = tn_unicode_put(tn_buffer_reserve(&plain, 4), rand_r(&seed) % 8 ? 'a' : any);
    }
    tn_buffer_cut(&encoded, 0);
    tn_buffer_cut(&decoded, 0);
    assert_true(library_convert(encoder, tn_buffer_text(&plain), &encoded));
    assert_true(library_convert(decoder, tn_buffer_text(&encoded), &decoded));

    expect_conversion(name, TN_ENCODE, tn_buffer_text(&plain), SIZE_MAX / 2, tn_buffer_text(&encoded));
    static const size_t steps[] = {1, 77, SIZE_MAX / 2};
    for (size_t i = 0; i < TN_COUNT(steps); i++)
        expect_conversion(name, TN_DECODE, tn_buffer_text(&encoded), steps[i], tn_buffer_text(&decoded));

    tn_buffer *buffers[] = {&plain, &encoded, &decoded, &codes};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        tn_buffer_free(buffers[i]);
    tn_converter_close(own);
    iconv_close(encoder);
    iconv_close(decoder);
}

static void built_in_encodings_agree_with_iconv(void **state)
{
    (void)state;
    size_t compared = 0;
    for (const char *name; (name = tn_encoding_name(compared)); compared++) {
        bool has_no_fixed_bytes = !strcmp(name, "UTF-8") || !strcmp(name, "UTF-16") || !strcmp(name, "UTF-32");
        if (!has_no_fixed_bytes)
            compare_with_iconv(name);
    }
    assert_true(compared > 50);
}

static void east_asian_tables_agree_with_iconv(void **state)
{
    (void)state;
    assert_false(tn_encoding_is_built_in("GBK"));
    tn_east_asian_enable();
    for (size_t i = 0; i < TN_COUNT(east_asian); i++) {
        assert_true(tn_encoding_is_built_in(east_asian[i]));
        compare_with_iconv(east_asian[i]);
    }
}

static void expect_stop(const char *name, tn_str text, size_t bad_at, tn_str before)
{
    tn_converter *converter = tn_converter_open(name, TN_DECODE, "test");
    tn_buffer result = {0};
    tn_str rest = text;
    assert_false(tn_convert(converter, &rest, &result));
    assert_int_equal(rest.ptr - text.ptr, bad_at);
    assert_true(tn_str_equal(tn_buffer_text(&result), before));
    tn_buffer_free(&result);
    tn_converter_close(converter);
}

static void decoding_stops_at_the_first_bad_byte(void **state)
{
    (void)state;
    expect_stop("cp1252", TN_STR("\xe9t\x81 and then enough text to fill several vectors of bytes"), 2, TN_STR("ét"));
    expect_stop("ascii", TN_STR("a\xe9"), 1, TN_STR("a"));
    expect_stop("UTF-16LE", TN_STR("a\0\0\xdc"), 2, TN_STR("a"));
    expect_stop("UTF-16LE", TN_STR("a\0\0\xd8z\0"), 2, TN_STR("a"));
    expect_stop("UTF-32BE", TN_STR("\0\0\0a\0\x11\0\0"), 4, TN_STR("a"));
    expect_stop("sjis", TN_STR("a\x93\n"), 1, TN_STR("a"));
    expect_stop("GB18030", TN_STR("a\xff"), 1, TN_STR("a"));
}

static void a_mark_gives_the_byte_order(void **state)
{
    (void)state;
    expect_conversion("UTF-16", TN_DECODE, TN_STR("\xfe\xff\0a"), 1, TN_STR(TN_BYTE_ORDER_MARK "a"));
    expect_conversion("UTF-16", TN_DECODE, TN_STR("\xff\xfez\0"), 1, TN_STR(TN_BYTE_ORDER_MARK "z"));
    expect_conversion("UTF-32", TN_DECODE, TN_STR("\0\0\xfe\xff\0\0\0a"), 3, TN_STR(TN_BYTE_ORDER_MARK "a"));
}

static void names_are_loose_but_never_lossy(void **state)
{
    (void)state;
    static const char *const known[] = {"latin-1", "Latin1", "iso8859_15", "utf8", "Windows 1252", "us-ascii"};
    static const char *const unknown[] = {
        "", "-", "latin", "ISO-8859", "ISO-8859-12", "ASCII//TRANSLIT", "UTF-8//IGNORE"};
    for (size_t i = 0; i < TN_COUNT(known); i++)
        assert_true(tn_encoding_is_built_in(known[i]));
    for (size_t i = 0; i < TN_COUNT(unknown); i++)
        assert_false(tn_encoding_is_built_in(unknown[i]) || tn_encoding_is_in_iconv(unknown[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_encodings_agree_with_iconv),  cmocka_unit_test(east_asian_tables_agree_with_iconv),
        cmocka_unit_test(decoding_stops_at_the_first_bad_byte), cmocka_unit_test(a_mark_gives_the_byte_order),
        cmocka_unit_test(names_are_loose_but_never_lossy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
