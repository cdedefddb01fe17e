/* The Gregorian calendar for the years 1 to 9999, with no zone and no leap
 * seconds. A date is days, and a timestamp microseconds, since 1970-01-01.
 * Functions take values within the range unless they say otherwise. */
#ifndef TENON_CALENDAR_H
#define TENON_CALENDAR_H

#include <tenon/base.h>

#define TN_MICROS_PER_SECOND INT64_C(1000000)
#define TN_MICROS_PER_MINUTE (60 * TN_MICROS_PER_SECOND)
#define TN_MICROS_PER_HOUR (60 * TN_MICROS_PER_MINUTE)
#define TN_MICROS_PER_DAY (24 * TN_MICROS_PER_HOUR)

#define TN_DATE_MIN (-719162) /* 0001-01-01 */
#define TN_DATE_MAX 2932896   /* 9999-12-31 */
#define TN_TIMESTAMP_MIN (TN_DATE_MIN * TN_MICROS_PER_DAY)
#define TN_TIMESTAMP_MAX ((TN_DATE_MAX + 1) * TN_MICROS_PER_DAY - 1)

/* The arithmetic counts from 0000-03-01, which puts a leap day at its year's end. */
#define TN_DAYS_BEFORE_1970 719468

typedef struct tn_civil {
    int year, month, day; /* each from 1 */
} tn_civil;

typedef struct tn_time_of_day {
    int hour, minute, second, micro;
} tn_time_of_day;

TN_INLINE bool tn_date_in_range(int64_t days)
{
    return days >= TN_DATE_MIN && days <= TN_DATE_MAX;
}

TN_INLINE bool tn_timestamp_in_range(int64_t micros)
{
    return micros >= TN_TIMESTAMP_MIN && micros <= TN_TIMESTAMP_MAX;
}

TN_INLINE bool tn_is_leap_year(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

TN_INLINE int tn_days_in_common_month(int month)
{
    static const unsigned char days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month];
}

TN_INLINE int tn_days_in_month(int year, int month)
{
    return tn_days_in_common_month(month) + (month == 2 && tn_is_leap_year(year));
}

/* Takes any numbers. */
TN_INLINE bool tn_civil_valid(int64_t year, int64_t month, int64_t day)
{
    if (TN_UNLIKELY((uint64_t)year - 1 >= 9999 || (uint64_t)month - 1 >= 12))
        return false;
    return TN_LIKELY((uint64_t)day - 1 < (uint64_t)tn_days_in_common_month((int)month)) ||
           (day == 29 && tn_is_leap_year((int)year));
}

TN_INLINE int32_t tn_days_from_civil(int year, int month, int day)
{
    static const unsigned short since_march[] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    uint32_t years = (uint32_t)year - (month < 3), centuries = years / 100;
    return (int32_t)(years * 1461 / 4 - centuries + centuries / 4 + since_march[month]) + day - 1 - TN_DAYS_BEFORE_1970;
}

/* Counting in quarter days makes centuries and years equally long (Neri and Schneider). */
TN_INLINE tn_civil tn_civil_from_days(int32_t days)
{
    uint32_t quarters = 4 * (uint32_t)(days + TN_DAYS_BEFORE_1970) + 3;
    uint32_t centuries = quarters / 146097, in_century = quarters % 146097 | 3;
    uint32_t years = in_century / 1461, in_year = in_century % 1461 / 4;
    uint32_t months = (5 * in_year + 2) / 153, next_year = months >= 10;
    return (tn_civil){(int)(100 * centuries + years + next_year), (int)(months + 3 - 12 * next_year),
                      (int)(in_year - (153 * months + 2) / 5 + 1)};
}

/* Sunday is 0. */
TN_INLINE int tn_weekday(int32_t days)
{
    return (int)((uint32_t)(days - TN_DATE_MIN + 1) % 7);
}

/* Monday is 1 and Sunday 7. */
TN_INLINE int tn_iso_weekday(int32_t days)
{
    return (int)((uint32_t)(days - TN_DATE_MIN) % 7) + 1;
}

/* From 1. */
TN_INLINE int tn_day_of_year(int32_t days)
{
    return days - tn_days_from_civil(tn_civil_from_days(days).year, 1, 1) + 1;
}

/* An ISO week belongs to the year that its Thursday is in. */
TN_INLINE int tn_iso_year(int32_t days)
{
    return tn_civil_from_days(days + 4 - tn_iso_weekday(days)).year;
}

TN_INLINE int tn_iso_week(int32_t days)
{
    return (tn_day_of_year(days + 4 - tn_iso_weekday(days)) + 6) / 7;
}

TN_INLINE int64_t tn_timestamp_from_date(int32_t days)
{
    return days * TN_MICROS_PER_DAY;
}

/* Rounds down, before 1970 too. */
TN_INLINE int32_t tn_date_from_timestamp(int64_t micros)
{
    return (int32_t)((uint64_t)(micros - TN_TIMESTAMP_MIN) / TN_MICROS_PER_DAY) + TN_DATE_MIN;
}

TN_INLINE int64_t tn_micros_of_day(int64_t micros)
{
    return (int64_t)((uint64_t)(micros - TN_TIMESTAMP_MIN) % TN_MICROS_PER_DAY);
}

/* A spreadsheet's count of days is good to a millisecond. */
TN_INLINE int64_t tn_micros_from_days(double days)
{
    const double millis = days * ((double)TN_MICROS_PER_DAY / 1000);
    return (int64_t)(millis + (millis < 0 ? -0.5 : 0.5)) * 1000;
}

/* Excel counts a 29 February 1900, which never was, as this day. */
#define TN_EXCEL_LEAP_DAY 60

/* The moment that lies so far into Excel's count of days. */
TN_INLINE int64_t tn_timestamp_from_excel(int64_t micros)
{
    const bool is_early = micros > 0 && micros < TN_EXCEL_LEAP_DAY * TN_MICROS_PER_DAY;
    return tn_timestamp_from_date(tn_days_from_civil(1899, 12, 30) + is_early) + micros;
}

TN_INLINE tn_time_of_day tn_time_from_timestamp(int64_t micros)
{
    uint64_t of_day = (uint64_t)tn_micros_of_day(micros);
    uint32_t seconds = (uint32_t)(of_day / TN_MICROS_PER_SECOND);
    return (tn_time_of_day){(int)(seconds / 3600), (int)(seconds / 60 % 60), (int)(seconds % 60),
                            (int)(of_day % TN_MICROS_PER_SECOND)};
}

TN_INLINE bool tn_time_valid(tn_time_of_day time)
{
    return (unsigned)time.hour < 24 && (unsigned)time.minute < 60 && (unsigned)time.second < 60;
}

TN_INLINE int64_t tn_timestamp_from_parts(int32_t days, tn_time_of_day time)
{
    return tn_timestamp_from_date(days) + (time.hour * 3600 + time.minute * 60 + time.second) * TN_MICROS_PER_SECOND +
           time.micro;
}

#endif
