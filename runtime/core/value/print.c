/* Prints long integers, wide decimals and timestamps. */
#include <tenon/value/print.h>

/* Exactly `count` digits, from 1 to 19. */
static inline char *print_padded(char *at, uint64_t number, size_t count)
{
    if (count > 16) {
        at = tn_print_digits(at, (uint32_t)(number / tn_power_of_ten(16)), count - 16);
        number %= tn_power_of_ten(16);
        count = 16;
    }
    if (count > 8) {
        at = tn_print_digits(at, (uint32_t)(number / 100000000), count - 8);
        number %= 100000000;
        count = 8;
    }
    return tn_print_digits(at, (uint32_t)number, count);
}

char *tn_print_long_unsigned(char *at, uint64_t number)
{
    if (number < tn_power_of_ten(16))
        return print_padded(tn_print_spread(at, tn_spread_digits((uint32_t)(number / 100000000)), 1),
                            number % 100000000, 8);
    at = tn_print_spread(at, tn_spread_digits((uint32_t)(number / tn_power_of_ten(16))), 1);
    return print_padded(at, number % tn_power_of_ten(16), 16);
}

char *tn_print_wide_decimal(char *at, tn_int128 digits, int scale)
{
    tn_uint128 magnitude = digits < 0 ? -(tn_uint128)digits : (tn_uint128)digits;
    size_t places = (size_t)scale;
    at = tn_print_sign(at, digits < 0);
    if (TN_LIKELY(magnitude <= UINT64_MAX && places >= 1 && places <= 19)) {
        uint64_t unit = tn_power_of_ten(places);
        at = tn_print_unsigned(at, (uint64_t)magnitude / unit);
        *at++ = '.';
        return print_padded(at, (uint64_t)magnitude % unit, places);
    }
    char all[39 + TN_PADDING] = "0";
    uint64_t high = (uint64_t)(magnitude / tn_power_of_ten(19));
    char *end = print_padded(print_padded(all + 1, high, 19), (uint64_t)magnitude - high * tn_power_of_ten(19), 19);
    const char *start = all, *point = end - places;
    while (*start == '0' && start + 1 < point)
        start++;
    at = tn_put(at, (tn_str){start, (size_t)(point - start)});
    *at = '.';
    return places ? tn_put(at + 1, (tn_str){point, places}) : at;
}

char *tn_print_timestamp(char *at, int64_t micros)
{
    tn_time_of_day time = tn_time_from_timestamp(micros);
    uint64_t clock = tn_spread_pair((uint32_t)time.hour) | tn_spread_pair((uint32_t)time.minute) << 24 |
                     tn_spread_pair((uint32_t)time.second) << 48;
    uint64_t fraction = tn_spread_digits((uint32_t)time.micro) >> 8;
    at = tn_print_date(at, tn_date_from_timestamp(micros));
    at[0] = ' ';
    tn_store64(at + 1, clock | tn_load64("00:00:00"));
    tn_store64(at + 9, fraction | tn_load64(".000000"));
    return at + 17 - __builtin_clzll(fraction | 1) / 8 - (fraction == 0);
}
