/* Dates, times and durations. A cell holds a count of days or, in a Strict workbook, ISO 8601 text. */
#include <tenon/xlsx/read.h>

#include <tenon/value/print.h>

#include "modules/xlsx/xlsx.h"

#define XLSX_MOST_DAYS 4e6

static int64_t xlsx_round_to_millis(double seconds)
{
    return (int64_t)(seconds * 1000 + (seconds < 0 ? -0.5 : 0.5)) * 1000;
}

static xlsx_value xlsx_duration(int64_t micros, tn_arena *arena)
{
    unsigned long long size = tn_magnitude(micros), seconds = size / TN_MICROS_PER_SECOND;
    tn_str text = tn_arena_printf(arena, "%s%02llu:%02llu:%02llu.%06llu", micros < 0 ? "-" : "", seconds / 3600,
                                  seconds / 60 % 60, seconds % 60, size % TN_MICROS_PER_SECOND);
    text.len -= size % 1000 ? 0 : size % TN_MICROS_PER_SECOND ? strlen("000") : strlen(".000000");
    return (xlsx_value){.text = text};
}

static xlsx_value xlsx_moment(int64_t micros, tn_str raw, tn_kind kind)
{
    if (!tn_timestamp_in_range(micros))
        return (xlsx_value){.text = raw};
    if (micros % TN_MICROS_PER_DAY == 0 && kind != TN_TIMESTAMP)
        return (xlsx_value){.moment = {TN_DATE, .integer = tn_date_from_timestamp(micros)}};
    return (xlsx_value){.moment = {TN_TIMESTAMP, .integer = micros}};
}

xlsx_value tn_xlsx_read_serial(xlsx_meaning meaning, tn_str raw, tn_kind kind, xlsx_calendar calendar, tn_arena *arena)
{
    double days;
    if (!tn_xlsx_parse_number(raw, &days) || days < -XLSX_MOST_DAYS || days > XLSX_MOST_DAYS)
        return (xlsx_value){.text = raw};
    int64_t micros = tn_micros_from_days(days);
    bool has_no_day = micros < TN_MICROS_PER_DAY && (meaning == XLSX_TIME || (micros >= 0 && calendar == XLSX_1900));
    if (meaning == XLSX_DURATION || has_no_day)
        return xlsx_duration(micros, arena);
    if (calendar == XLSX_1900 && micros / TN_MICROS_PER_DAY == TN_EXCEL_LEAP_DAY)
        return (xlsx_value){.text = TN_STR("1900-02-29")};
    if (calendar == XLSX_1900)
        return xlsx_moment(tn_timestamp_from_excel(micros), raw, kind);
    const int32_t epoch = calendar == XLSX_1904 ? tn_days_from_civil(1904, 1, 1) : tn_days_from_civil(1899, 12, 30);
    return xlsx_moment(tn_timestamp_from_date(epoch) + micros, raw, kind);
}

/* Reads "P1DT3H0M0.000S". Years and months have no fixed length. */
static bool xlsx_parse_iso_duration(const char *text, int64_t *micros)
{
    static const char units[] = "DHMS";
    static const double unit_seconds[] = {86400, 3600, 60, 1};
    const char *time = strchrnul(text, 'T');
    double seconds = 0, amount;
    for (const char *at = strchr(text, 'P') + 1; *(at += at == time && *at); at++) {
        tn_str digits = {at, strspn(at, "0123456789.")};
        at += digits.len;
        const char *unit = *at ? strchr(units, *at) : NULL;
        if (!unit || (unit == units) != (at < time) || !tn_xlsx_parse_number(digits, &amount))
            return false;
        seconds += amount * unit_seconds[unit - units];
    }
    if (seconds > XLSX_MOST_DAYS * unit_seconds[0])
        return false;
    *micros = xlsx_round_to_millis(*text == '-' ? -seconds : seconds);
    return true;
}

/* More digits than a timestamp holds are the residue of a count of days. */
static bool xlsx_parse_iso_moment(const char *text, int64_t *micros, tn_arena *arena)
{
    const char *point = strchrnul(text, '.');
    size_t digits = *point ? strspn(point + 1, "0123456789") : 0;
    double fraction = 0;
    tn_str rest = {text, strlen(text)};
    if (digits > 6 && tn_xlsx_parse_number((tn_str){point, 1 + TN_MIN(digits, 17)}, &fraction))
        rest = tn_arena_printf(arena, "%.*s%s", (int)(point - text), text, point + 1 + digits);
    tn_value value;
    if (!tn_value_parse(&(tn_value_rule){.type.kind = TN_TIMESTAMP}, &tn_plain_numbers, rest, &value, NULL, arena))
        return false;
    *micros = value.integer + xlsx_round_to_millis(fraction);
    return true;
}

xlsx_value tn_xlsx_read_iso(xlsx_meaning meaning, tn_str raw, tn_kind kind, tn_arena *arena)
{
    const char *text = tn_arena_copy(arena, raw.ptr, raw.len).ptr, *clock = text + (*text == 'T');
    int64_t micros;
    if (text[*text == '-'] == 'P') {
        if (!xlsx_parse_iso_duration(text, &micros))
            return (xlsx_value){.text = raw};
    } else if (strcspn(clock, ":") == 2) {
        if (!xlsx_parse_iso_moment(tn_arena_printf(arena, "1970-01-01T%s", clock).ptr, &micros, arena))
            return (xlsx_value){.text = raw};
    } else {
        if (!xlsx_parse_iso_moment(text, &micros, arena))
            return (xlsx_value){.text = raw};
        /* Some programs put a time of day on day zero, which is one of two days. */
        int32_t day = tn_date_from_timestamp(micros) - tn_days_from_civil(1899, 12, 30);
        if (meaning != XLSX_TIME || (day != 0 && day != 1))
            return xlsx_moment(micros, raw, kind);
        micros = tn_micros_of_day(micros);
    }
    if (!tn_kind_is_number(kind))
        return xlsx_duration(micros, arena);
    const tn_native days = {TN_DOUBLE, .real = (double)micros / (double)TN_MICROS_PER_DAY};
    return (xlsx_value){.text = tn_native_text(days, arena)};
}
