/* Helpers for the tests of values. */
#ifndef TESTS_VALUE_SUPPORT_H
#define TESTS_VALUE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "value_agreement.h"

static tn_arena scratch;

static inline int free_scratch(void **state)
{
    (void)state;
    tn_arena_free(&scratch);
    return 0;
}

/* SplitMix64, with a fixed seed. */
static inline uint64_t random_bits(void)
{
    static uint64_t state = 2024;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

/* Text whose padding looks like more of a value, as the next field would. */
static inline tn_str field(const char *text)
{
    static const char filler[] = "0123456789000.-:,Z";
    size_t length = strlen(text);
    char *copy = tn_arena_alloc(&scratch, length + TN_PADDING);
    for (size_t i = 0; i < length + TN_PADDING; i++)
        copy[i] = *(i < length ? &text[i] : &filler[random_below(sizeof filler - 1)]);
    return (tn_str){copy, length};
}

static inline const char *terminated(const char *start, const char *end)
{
    return tn_arena_copy(&scratch, start, (size_t)(end - start)).ptr;
}

static inline void assert_agreement(const tn_value_rule *rule, const tn_number_style *style, const char *text)
{
    const char *broken = value_disagreement(rule, style, field(text), &scratch);
    if (broken)
        fail_msg("'%s' as kind %d (%d,%d) breaks: %s", text, rule->type.kind, rule->type.precision, rule->type.scale,
                 broken);
}

/* `expected` is the default text, or '!' and a part of the reason. */
static inline void assert_reads(tn_value_rule rule, const tn_number_style *style, const char *text,
                                const char *expected)
{
    tn_str rendered;
    assert_agreement(&rule, style, text);
    bool sound = tn_value_parse(&rule, style, field(text), NULL, &rendered, &scratch);
    const char *got = sound ? terminated(rendered.ptr, rendered.ptr + rendered.len)
                            : tn_value_why(&rule, style, field(text), &scratch);
    if (expected[0] == '!' ? sound || !strstr(got, expected + 1) : strcmp(got, expected) != 0)
        fail_msg("'%s' gave \"%s\", not \"%s\"", text, got, expected);
}

#endif
