/* Four bytes choose the type, the precision, the scale and the style; the rest is the field. */
#include <tenon/value/read.h>

#include "value_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const tn_kind kinds[] = {TN_INT, TN_DECIMAL, TN_DOUBLE, TN_FLOAT, TN_BOOL};
    static const char *const marks[][2] = {{".", ""}, {",", "."}, {".", ","}, {",", "\xc2\xa0"}, {"\xc2\xb7", ""}};
    if (size < 4)
        return 0;
    int precision = 1 + data[1] % 38;
    tn_value_rule rule = {.type = {kinds[data[0] % TN_COUNT(kinds)], precision, data[2] % (precision + 1)}};
    const char *const *chosen = marks[data[3] % TN_COUNT(marks)];
    tn_number_style style = tn_number_style_of(chosen[0], chosen[1]);
    fuzz_value(&rule, &style, data + 4, size - 4);
    return 0;
}
