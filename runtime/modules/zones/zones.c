/* Finds a time's period in its zone. */
#include <tenon/zones/zones.h>

#include <tenon/calendar.h>
#include <tenon/value/print.h>
#include <tenon/value/value.h>

#define ZONE_CYCLE_SECONDS (INT64_C(146097) * 86400)
#define ZONE_WIDEST_OFFSET (INT64_C(26) * 3600)

/* The timestamp's second, moved back by whole cycles to where the zone lists its periods. */
static int64_t zone_listed_second(const tn_zone *zone, int64_t micros)
{
    int64_t second = (micros - TN_TIMESTAMP_MIN) / TN_MICROS_PER_SECOND + TN_TIMESTAMP_MIN / TN_MICROS_PER_SECOND;
    return second <= zone->cycle_start ? second : zone->cycle_start + (second - zone->cycle_start) % ZONE_CYCLE_SECONDS;
}

static const tn_zone_period *zone_period_at(const tn_zone *zone, int64_t second)
{
    const tn_zone_period *period = zone->periods;
    for (size_t count = zone->count; count > 1; count -= count / 2)
        period += period[count / 2].start <= second ? count / 2 : 0;
    return period;
}

static TN_COLD bool zone_fail(tn_eval *ev, const tn_zone *zone, int64_t micros, const char *problem)
{
    char shown[TN_VALUE_TEXT_MAX + TN_PADDING];
    *tn_print_timestamp(shown, micros) = '\0';
    return tn_eval_fail(ev, "%s %s %s", shown, problem, zone->name);
}

static bool zone_shift(tn_eval *ev, const tn_zone *zone, int64_t micros, int32_t seconds, int64_t *shifted)
{
    *shifted = micros + seconds * TN_MICROS_PER_SECOND;
    return tn_timestamp_in_range(*shifted) ||
           zone_fail(ev, zone, micros, "leaves the years 1 to 9999 by the offset of");
}

bool tn_zone_to_utc(tn_eval *ev, const tn_zone *zone, int64_t local, int64_t *utc)
{
    const int64_t second = zone_listed_second(zone, local);
    const tn_zone_period *period = zone_period_at(zone, second - ZONE_WIDEST_OFFSET),
                         *end = zone->periods + zone->count;
    for (; period < end && period->start <= second + ZONE_WIDEST_OFFSET; period++) {
        const int64_t instant = second - period->offset;
        if (instant >= period->start && (period + 1 == end || instant < period[1].start))
            return zone_shift(ev, zone, local, -period->offset, utc);
    }
    return zone_fail(ev, zone, local, "does not exist, as the clocks skipped it in");
}

bool tn_zone_from_utc(tn_eval *ev, const tn_zone *zone, int64_t utc, int64_t *local)
{
    return zone_shift(ev, zone, utc, zone_period_at(zone, zone_listed_second(zone, utc))->offset, local);
}
