/* The vector paths of fn_text.h against plain loops. Each text ends in exactly TN_PADDING bytes that look like more of
 * it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <tenon/functions/unicode.h>

enum { MOST_CHARACTERS = 80, ROUNDS = 20000 };

static const char *const small[] = {"a", " ", "b", "%", "_", "é", "ɐ", "東", "😀"};
static const char *const capital[] = {"A", " ", "B", "%", "_", "É", "Ɐ", "東", "😀"};

typedef struct sample {
    tn_str text;
    size_t length;
    size_t letters[MOST_CHARACTERS], starts[MOST_CHARACTERS + 1];
} sample;

static size_t below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

static sample make_sample(size_t longest)
{
    sample made = {.length = below(longest + 1)};
    char bytes[4 * MOST_CHARACTERS + TN_PADDING + 4];
    size_t size = 0, alphabet = 1 + below(TN_COUNT(small));
    for (size_t i = 0; i <= made.length || size < made.text.len + TN_PADDING; i++) {
        size_t letter = below(i < made.length ? alphabet : TN_COUNT(small));
        if (i < made.length)
            made.letters[i] = letter;
        if (i <= made.length)
            made.text.len = made.starts[i] = size;
        for (const char *byte = small[letter]; *byte; byte++)
            bytes[size++] = *byte;
    }
    made.text.ptr = memcpy(tn_realloc(NULL, made.text.len + TN_PADDING), bytes, made.text.len + TN_PADDING);
    return made;
}

static void assert_characters(tn_str got, const sample *of, int64_t from, int64_t to)
{
    from = TN_MIN(TN_MAX(from, 0), (int64_t)of->length);
    to = TN_MIN(TN_MAX(to, from), (int64_t)of->length);
    assert_int_equal(got.len, of->starts[to] - of->starts[from]);
    assert_memory_equal(got.ptr, of->text.ptr + of->starts[from], got.len);
}

static void test_slices_count_characters(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        sample s = make_sample(round % 2 ? MOST_CHARACTERS : 34);
        int64_t length = (int64_t)s.length, count = (int64_t)below(180) - 90, start = (int64_t)below(180) - 90;
        assert_int_equal(tn_fn_length(s.text), s.length);
        assert_characters(tn_fn_left(s.text, count), &s, 0, count < 0 ? length + count : count);
        assert_characters(tn_fn_right(s.text, count), &s, count < 0 ? -count : length - count, length);
        int64_t edge = start < 0 ? length + start : start - 1;
        assert_characters(tn_fn_substring(s.text, start, count), &s, TN_MIN(edge, edge + count),
                          TN_MAX(edge, edge + count));
        int64_t first = 0, last = length;
        while (first < length && *small[s.letters[first]] == ' ')
            first++;
        while (last > 0 && *small[s.letters[last - 1]] == ' ')
            last--;
        assert_characters(tn_fn_trim(s.text, TN_FN_BOTH), &s, first, last);
        assert_characters(tn_fn_trim(s.text, TN_FN_LEFT), &s, first, length);
        assert_characters(tn_fn_trim(s.text, TN_FN_RIGHT), &s, 0, last);
        free((void *)s.text.ptr);
    }
}

/* fits[j]: the pattern so far matches the text's first j characters. */
static bool plain_like(const sample *text, const sample *pattern)
{
    bool fits[MOST_CHARACTERS + 1] = {true};
    for (size_t i = 0; i < pattern->length; i++) {
        char wanted = *small[pattern->letters[i]];
        for (size_t j = 1; wanted == '%' && j <= text->length; j++)
            fits[j] |= fits[j - 1];
        for (size_t j = text->length + 1; wanted != '%' && j-- > 0;)
            fits[j] = j > 0 && fits[j - 1] && (wanted == '_' || text->letters[j - 1] == pattern->letters[i]);
    }
    return fits[text->length];
}

static void test_searches_stop_at_the_end(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        sample s = make_sample(round % 3 ? MOST_CHARACTERS : 6), part = make_sample(round % 4 ? 5 : 40);
        const char *place = memmem(s.text.ptr, s.text.len, part.text.ptr, part.text.len);
        assert_int_equal(tn_fn_find(s.text, part.text), place ? (size_t)(place - s.text.ptr) : TN_FN_ABSENT);
        assert_int_equal(tn_fn_like(s.text, part.text, -1), plain_like(&s, &part));
        free((void *)s.text.ptr);
        free((void *)part.text.ptr);
    }
}

static void assert_next(tn_str *rest, tn_str wanted)
{
    assert_true(rest->len >= wanted.len);
    assert_memory_equal(rest->ptr, wanted.ptr, wanted.len);
    *rest = tn_fn_slice(*rest, wanted.len, rest->len);
}

static tn_str unpadded(const char *text)
{
    return (tn_str){text, strlen(text)};
}

/* One arena, so that results start at every distance from a block's end, and have to move as they grow. */
static void test_results_outgrow_their_room(void **state)
{
    (void)state;
    tn_eval ev = {0};
    for (int round = 0; round < ROUNDS; round++) {
        sample s = make_sample(MOST_CHARACTERS), other = make_sample(50);
        tn_str upper = tn_fn_change_case(&ev, s.text, true), reversed = tn_fn_reverse(&ev, s.text);
        tn_str replaced = tn_fn_replace(&ev, tn_fn_change_case(&ev, upper, false), TN_STR("a"), other.text);
        for (size_t i = 0; i < s.length; i++) {
            assert_next(&upper, unpadded(capital[s.letters[i]]));
            assert_next(&reversed, unpadded(small[s.letters[s.length - 1 - i]]));
            assert_next(&replaced, s.letters[i] == 0 ? other.text : unpadded(small[s.letters[i]]));
        }
        assert_int_equal(upper.len + reversed.len + replaced.len, 0);
        free((void *)s.text.ptr);
        free((void *)other.text.ptr);
    }
    tn_arena_free(&ev.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slices_count_characters),
        cmocka_unit_test(test_searches_stop_at_the_end),
        cmocka_unit_test(test_results_outgrow_their_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
