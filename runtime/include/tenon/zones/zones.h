/* Converts timestamps between UTC and a zone whose rules the generator has taken from tzdata.
 *
 * The calendar repeats every 400 years, weekdays included. So a zone that goes on changing its clocks
 * lists one such cycle of changes, and later times are looked up whole cycles earlier. */
#ifndef TENON_ZONES_ZONES_H
#define TENON_ZONES_ZONES_H

#include <tenon/base/buffer.h>

/* It lasts until the next one starts. */
typedef struct tn_zone_period {
    int64_t start;  /* seconds since 1970, in UTC */
    int32_t offset; /* seconds ahead of UTC; less than 26 hours either way */
} tn_zone_period;

#define TN_ZONE_NO_CYCLE INT64_MAX

typedef struct tn_zone {
    const char *name;
    const tn_zone_period *periods; /* in order; the first starts at INT64_MIN */
    size_t count;
    int64_t cycle_start; /* in seconds; the periods reach a little past the end of this cycle */
} tn_zone;

/* Each gives false after a row error. A local time that the clocks showed twice is taken as the earlier. */
bool tn_zone_to_utc(tn_eval *ev, const tn_zone *zone, int64_t local, int64_t *utc);
bool tn_zone_from_utc(tn_eval *ev, const tn_zone *zone, int64_t utc, int64_t *local);

#endif
