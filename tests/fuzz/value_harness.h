/* Shared by the fuzzers of numbers and dates. */
#ifndef TESTS_VALUE_HARNESS_H
#define TESTS_VALUE_HARNESS_H

#include <stdio.h>
#include <stdlib.h>

#include "../runtime/value_agreement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The text gets a block of its own, so that a read past its padding is caught. */
static inline void fuzz_value(const tn_value_rule *rule, const tn_number_style *style, const void *bytes, size_t size)
{
    static tn_arena arena;
    char *text = tn_alloc(size + TN_PADDING);
    memcpy(text, bytes, size);
    memset(text + size, '7', TN_PADDING);
    const char *broken = value_disagreement(rule, style, (tn_str){text, size}, &arena);
    if (broken) {
        fprintf(stderr, "kind %d breaks: %s\n", rule->type.kind, broken);
        abort();
    }
    free(text);
    tn_arena_reset(&arena);
}

#endif
