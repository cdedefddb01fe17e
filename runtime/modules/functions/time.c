/* Builds timestamps, and words the errors of date arithmetic. */
#include <tenon/functions/time.h>

#include <inttypes.h>
#include <tenon/value/print.h>

void tn_fn_fail_shift(tn_eval *ev, int64_t micros, int64_t amount)
{
    char shown[TN_VALUE_TEXT_MAX + TN_PADDING];
    *(tn_micros_of_day(micros) ? tn_print_timestamp(shown, micros)
                               : tn_print_date(shown, tn_date_from_timestamp(micros))) = '\0';
    tn_eval_fail(ev, "moving %s by %" PRId64 " leaves the years 1 to 9999", shown, amount);
}

void tn_fn_fail_date(tn_eval *ev, int64_t year, int64_t month, int64_t day)
{
    tn_eval_fail(ev, "there is no date with year %" PRId64 ", month %" PRId64 " and day %" PRId64, year, month, day);
}

bool tn_fn_make_timestamp(tn_eval *ev, int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                          double seconds, int64_t *micros)
{
    int32_t days = 0;
    if (!tn_fn_make_date(ev, year, month, day, &days))
        return false;
    if ((uint64_t)hour >= 24 || (uint64_t)minute >= 60 || seconds < 0 || seconds >= 60)
        return tn_eval_fail(ev, "there is no time of day %" PRId64 ":%02" PRId64 ":%02g", hour, minute, seconds);
    int64_t start = tn_timestamp_from_parts(days, (tn_time_of_day){(int)hour, (int)minute, 0, 0});
    return tn_fn_timestamp_add(ev, start, llround(seconds * 1e6), 1, micros);
}
