/* The input is a field, or a format, a zero byte and a field. */
#include <tenon/value/read.h>

#include "value_harness.h"

static void print_within_bound(const char *format, int64_t micros)
{
    size_t bound = tn_strftime_bound(format);
    char *room = tn_alloc(bound + TN_PADDING);
    if ((size_t)(tn_strftime(room, format, micros) - room) > bound)
        abort();
    free(room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *divider = memchr(data, '\0', size), *text = divider ? divider + 1 : data;
    const char *formats[] = {(const char *)data, NULL};
    for (tn_kind kind = TN_DATE; kind <= TN_TIMESTAMP; kind++) {
        tn_value_rule rule = {.type.kind = kind, .formats = divider ? formats : NULL};
        fuzz_value(&rule, &tn_plain_numbers, text, size - (size_t)(text - data));
    }
    if (divider) {
        print_within_bound(formats[0], TN_TIMESTAMP_MIN);
        print_within_bound(formats[0], TN_TIMESTAMP_MAX);
    }
    return 0;
}
