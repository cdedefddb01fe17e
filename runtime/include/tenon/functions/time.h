/* Arithmetic on dates and timestamps. Leaving the years 1 to 9999 is a row error. */
#ifndef TENON_FUNCTIONS_TIME_H
#define TENON_FUNCTIONS_TIME_H

#include <tenon/calendar.h>
#include <tenon/functions/number.h>

/* Each records a row error. */
void tn_fn_fail_shift(tn_eval *ev, int64_t micros, int64_t amount) TN_COLD;
void tn_fn_fail_date(tn_eval *ev, int64_t year, int64_t month, int64_t day) TN_COLD;

/* Months since the year 0. */
TN_INLINE int64_t tn_fn_months(int32_t days)
{
    tn_civil date = tn_civil_from_days(days);
    return date.year * 12 + date.month - 1;
}

/* The first day of the month, quarter or year, which has that many `months`. */
TN_INLINE int32_t tn_fn_first_day(int32_t days, int months)
{
    tn_civil date = tn_civil_from_days(days);
    return tn_days_from_civil(date.year, date.month - (date.month - 1) % months, 1);
}

TN_INLINE int32_t tn_fn_last_day(int32_t days)
{
    tn_civil date = tn_civil_from_days(days);
    return days - date.day + tn_days_in_month(date.year, date.month);
}

TN_INLINE int32_t tn_fn_monday(int32_t days)
{
    return days + 1 - tn_iso_weekday(days);
}

/* Adds `amount` times `unit`. False on overflow. */
TN_INLINE bool tn_fn_step(int64_t from, int64_t amount, int64_t unit, int64_t *to)
{
    return !__builtin_mul_overflow(amount, unit, to) && !__builtin_add_overflow(from, *to, to);
}

TN_INLINE bool tn_fn_date_add(tn_eval *ev, int32_t days, int64_t amount, int64_t unit_days, int32_t *later)
{
    int64_t sum = 0;
    bool exists = tn_fn_step(days, amount, unit_days, &sum) && tn_date_in_range(sum);
    *later = (int32_t)sum;
    return TN_FN_HOLDS(exists, tn_fn_fail_shift(ev, tn_timestamp_from_date(days), amount));
}

TN_INLINE bool tn_fn_timestamp_add(tn_eval *ev, int64_t micros, int64_t amount, int64_t unit_micros, int64_t *later)
{
    bool exists = tn_fn_step(micros, amount, unit_micros, later) && tn_timestamp_in_range(*later);
    return TN_FN_HOLDS(exists, tn_fn_fail_shift(ev, micros, amount));
}

/* Stops at the end of a shorter month. */
TN_INLINE bool tn_fn_date_add_months(tn_eval *ev, int32_t days, int64_t amount, int64_t unit_months, int32_t *later)
{
    int64_t months = 0;
    bool exists = tn_fn_step(tn_fn_months(days), amount, unit_months, &months) && months >= 12 && months < 120000;
    if (!TN_FN_HOLDS(exists, tn_fn_fail_shift(ev, tn_timestamp_from_date(days), amount)))
        return false;
    int year = (int)months / 12, month = (int)months % 12 + 1;
    int day = tn_civil_from_days(days).day, last = tn_days_in_month(year, month);
    *later = tn_days_from_civil(year, month, TN_MIN(day, last));
    return true;
}

TN_INLINE bool tn_fn_timestamp_add_months(tn_eval *ev, int64_t micros, int64_t amount, int64_t unit_months,
                                          int64_t *later)
{
    int32_t days = 0;
    bool exists = tn_fn_date_add_months(ev, tn_date_from_timestamp(micros), amount, unit_months, &days);
    *later = tn_timestamp_from_date(days) + tn_micros_of_day(micros);
    return exists;
}

TN_INLINE bool tn_fn_make_date(tn_eval *ev, int64_t year, int64_t month, int64_t day, int32_t *days)
{
    if (!TN_FN_HOLDS(tn_civil_valid(year, month, day), tn_fn_fail_date(ev, year, month, day)))
        return false;
    *days = tn_days_from_civil((int)year, (int)month, (int)day);
    return true;
}

bool tn_fn_make_timestamp(tn_eval *ev, int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                          double seconds, int64_t *micros);

#endif
