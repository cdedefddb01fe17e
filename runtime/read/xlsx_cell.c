#include <tenon/xlsx_read.h>

#include <stdio.h>
#include <stdlib.h>
#include <tenon/feed.h>
#include <tenon/value.h>
#include <tenon/value_print.h>

#include "read/xlsx.h"

enum { XLSX_DIGITS = 15, XLSX_MOST_ZEROS = 40, XLSX_LONGEST_NUMBER = 63 };

xlsx_style tn_xlsx_builtin_style(uint32_t id)
{
    if (id == 46)
        return XLSX_DURATION;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47)
        return XLSX_TIME;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? XLSX_DATE : XLSX_PLAIN;
}

xlsx_style tn_xlsx_style_of(const char *format_code)
{
    size_t zeros = strspn(format_code, "0");
    if (zeros > 1 && zeros <= XLSX_MOST_ZEROS && !format_code[zeros])
        return (xlsx_style)(XLSX_ZEROS + zeros);
    bool has_day = false, has_clock = false, has_m = false;
    for (const char *at = format_code; at && *at && *at != ';'; at = at && *at ? at + 1 : NULL) {
        if (*at == '[' && at[1] && at[1 + strspn(at + 1, "hHmMsS")] == ']')
            return XLSX_DURATION;
        if (*at == '[' || *at == '"')
            at = strchr(at + 1, *at == '[' ? ']' : '"');
        else if (strchr("\\_*", *at))
            at++;
        else {
            has_day |= strchr("dDyY", *at) != NULL;
            has_clock |= strchr("hHsS", *at) != NULL;
            has_m |= strchr("mM", *at) != NULL;
        }
    }
    return has_day || (has_m && !has_clock) ? XLSX_DATE : has_clock ? XLSX_TIME : XLSX_PLAIN;
}

static bool xlsx_parse_number(tn_str raw, double *number)
{
    char text[XLSX_LONGEST_NUMBER + 1] = {0}, *end;
    if (raw.len > XLSX_LONGEST_NUMBER)
        return false;
    memcpy(text, raw.ptr, raw.len);
    *number = strtod(text, &end);
    return raw.len && end == text + raw.len && strspn(text, "0123456789+-.eE") == raw.len &&
           __builtin_isfinite(*number);
}

/* Spells "-1.25000000000000e+02" with no exponent and no spare zeros. */
static tn_str xlsx_spell_plainly(const char *scientific, tn_arena *arena)
{
    const char *mantissa = scientific + (*scientific == '-');
    int exponent = (int)strtol(strchr(mantissa, 'e') + 1, NULL, 10), count = XLSX_DIGITS;
    char digits[XLSX_DIGITS] = {*mantissa};
    memcpy(digits + 1, mantissa + 2, XLSX_DIGITS - 1);
    while (count > 1 && digits[count - 1] == '0')
        count--;
    char *at = tn_print_sign(tn_arena_reserve(arena, (size_t)abs(exponent) + XLSX_DIGITS + 3), *scientific == '-');
    for (int place = TN_MAX(exponent, 0); place >= 0 || exponent - place < count; place--) {
        if (place == -1)
            *at++ = '.';
        *at++ = (char)(place <= exponent && exponent - place < count ? digits[exponent - place] : '0');
    }
    return tn_arena_keep(arena, at);
}

/* Excel stores 17 digits and shows 15, which hides the residue of binary arithmetic. Other
 * programs write exact numbers of any length, and those stay whole where the column holds them. */
static tn_str xlsx_spell_number(tn_str raw, const tn_xlsx_column *column, tn_arena *arena)
{
    const char *point = memchr(raw.ptr, '.', raw.len);
    bool has_exponent = memchr(raw.ptr, 'E', raw.len) || memchr(raw.ptr, 'e', raw.len);
    bool is_short = raw.len <= XLSX_DIGITS + 1 && (column->want != TN_XLSX_TEXT || raw.ptr[raw.len - 1] != '0');
    double number;
    if (column->want == TN_XLSX_REAL || (!has_exponent && (!point || is_short)) || !xlsx_parse_number(raw, &number))
        return raw;
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*e", XLSX_DIGITS - 1, number);
    bool fits = !has_exponent && (size_t)(raw.ptr + raw.len - point) <= column->scale + 1;
    return fits && strtod(rounded, NULL) != number ? raw : xlsx_spell_plainly(rounded, arena);
}

static tn_str xlsx_spell_duration(int64_t millis, tn_arena *arena)
{
    unsigned long long size = tn_magnitude(millis), seconds = size / 1000;
    tn_str text = tn_arena_printf(arena, "%s%02llu:%02llu:%02llu.%03llu", millis < 0 ? "-" : "", seconds / 3600,
                                  seconds / 60 % 60, seconds % 60, size % 1000);
    text.len -= size % 1000 ? 0 : strlen(".000");
    return text;
}

/* A cell counts days, and is good to a millisecond. */
static tn_str xlsx_spell_moment(xlsx_style style, tn_str raw, const tn_xlsx_column *column, xlsx_calendar calendar,
                                tn_arena *arena)
{
    const int64_t millis_per_day = TN_MICROS_PER_DAY / 1000;
    double days;
    if (!xlsx_parse_number(raw, &days) || days < -4e6 || days > 4e6)
        return raw;
    int64_t millis = (int64_t)(days * (double)millis_per_day + (days < 0 ? -0.5 : 0.5));
    bool has_no_day = millis >= 0 && millis < millis_per_day && (style == XLSX_TIME || calendar == XLSX_1900);
    if (style == XLSX_DURATION || has_no_day)
        return xlsx_spell_duration(millis, arena);
    if (calendar == XLSX_1900 && millis / millis_per_day == 60)
        return TN_STR("1900-02-29");
    int32_t epoch = calendar == XLSX_1904 ? tn_days_from_civil(1904, 1, 1) : tn_days_from_civil(1899, 12, 30);
    epoch += calendar == XLSX_1900 && millis > 0 && millis < 60 * millis_per_day;
    int64_t micros = tn_timestamp_from_date(epoch) + millis * 1000;
    if (!tn_timestamp_in_range(micros))
        return raw;
    char *at = tn_arena_reserve(arena, TN_VALUE_TEXT_MAX);
    bool is_date = millis % millis_per_day == 0 && column->want != TN_XLSX_TIMESTAMP;
    return tn_arena_keep(arena,
                         is_date ? tn_print_date(at, tn_date_from_timestamp(micros)) : tn_print_timestamp(at, micros));
}

/* As a format such as 00000 shows a postcode. */
static tn_str xlsx_pad(tn_str digits, size_t width, tn_arena *arena)
{
    if (digits.len >= width || digits.ptr[0] == '-' || memchr(digits.ptr, '.', digits.len))
        return digits;
    char *at = memset(tn_arena_reserve(arena, width), '0', width);
    memcpy(at + width - digits.len, digits.ptr, digits.len);
    return tn_arena_keep(arena, at + width);
}

tn_str tn_xlsx_spell(xlsx_cell cell, tn_str raw, const tn_xlsx_column *column, xlsx_calendar calendar, tn_arena *arena)
{
    if (cell.kind == XLSX_STRING || !(raw = tn_without_blanks(raw)).len)
        return raw;
    bool wants_number = column->want == TN_XLSX_EXACT || column->want == TN_XLSX_REAL;
    if (cell.kind == XLSX_BOOL && column->want == TN_XLSX_TEXT)
        return tn_bool_text(*raw.ptr == '1' || *raw.ptr == 't');
    if (cell.kind == XLSX_ISO) {
        raw.len -= raw.ptr[raw.len - 1] == 'Z';
        bool is_midnight = raw.len >= 19 && strspn(raw.ptr + 10, "T0:.") >= raw.len - 10;
        return is_midnight && column->want != TN_XLSX_TIMESTAMP ? (tn_str){raw.ptr, 10} : raw;
    }
    if (cell.kind != XLSX_NUMBER)
        return raw;
    if (cell.style == XLSX_DATE || (!wants_number && (cell.style == XLSX_TIME || cell.style == XLSX_DURATION)))
        return xlsx_spell_moment(cell.style, raw, column, calendar, arena);
    tn_str number = xlsx_spell_number(raw, column, arena);
    return cell.style > XLSX_ZEROS && column->want == TN_XLSX_TEXT ? xlsx_pad(number, cell.style - XLSX_ZEROS, arena)
                                                                   : number;
}
