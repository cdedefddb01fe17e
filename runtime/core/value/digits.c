/* The table of the digits of every number below 1000. */
#include <tenon/value/digits.h>

#define DIGITS_OF(n) ((n) / 100 | (n) / 10 % 10 << 8 | (n) % 10 << 16)
#define DIGITS_OF_FIVE(n) DIGITS_OF(n), DIGITS_OF((n) + 1), DIGITS_OF((n) + 2), DIGITS_OF((n) + 3), DIGITS_OF((n) + 4)
#define DIGITS_OF_25(n)                                                                                                \
    DIGITS_OF_FIVE(n), DIGITS_OF_FIVE((n) + 5), DIGITS_OF_FIVE((n) + 10), DIGITS_OF_FIVE((n) + 15),                    \
        DIGITS_OF_FIVE((n) + 20)
#define DIGITS_OF_125(n)                                                                                               \
    DIGITS_OF_25(n), DIGITS_OF_25((n) + 25), DIGITS_OF_25((n) + 50), DIGITS_OF_25((n) + 75), DIGITS_OF_25((n) + 100)

const uint32_t tn_spread_triples[1000] = {DIGITS_OF_125(0),   DIGITS_OF_125(125), DIGITS_OF_125(250),
                                          DIGITS_OF_125(375), DIGITS_OF_125(500), DIGITS_OF_125(625),
                                          DIGITS_OF_125(750), DIGITS_OF_125(875)};
