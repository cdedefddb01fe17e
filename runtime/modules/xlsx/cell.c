#include <tenon/xlsx/read.h>

#include <stdio.h>
#include <stdlib.h>
#include <tenon/reader/line_reader.h>
#include <tenon/value/print.h>

#include "modules/xlsx/xlsx.h"

enum { XLSX_DIGITS = 15, XLSX_LONGEST_NUMBER = 63 };

bool tn_xlsx_parse_number(tn_str raw, double *number)
{
    char text[XLSX_LONGEST_NUMBER + 1] = {0}, *end;
    if (raw.len > XLSX_LONGEST_NUMBER)
        return false;
    memcpy(text, raw.ptr, raw.len);
    *number = strtod(text, &end);
    return raw.len && end == text + raw.len && strspn(text, "0123456789+-.eE") == raw.len &&
           __builtin_isfinite(*number);
}

/* Spells a sound number such as "-1.2500e+02" with no exponent and no spare zeros. */
static tn_str xlsx_spell_plainly(const char *number, tn_arena *arena)
{
    char digits[XLSX_LONGEST_NUMBER];
    const char *at = number + strspn(number, "+-");
    int count = 0, exponent = (int)strspn(at, "0123456789") - 1; /* of the first digit */
    for (; *at && *at != 'e' && *at != 'E'; at++) {
        if (*at == '0' && !count)
            exponent--;
        else if (*at != '.')
            digits[count++] = *at;
    }
    while (count && digits[count - 1] == '0')
        count--;
    if (!count)
        return TN_STR("0");
    exponent += *at ? (int)strtol(at + 1, NULL, 10) : 0;
    char *to = tn_print_sign(tn_arena_reserve(arena, (size_t)abs(exponent) + sizeof digits + 3), *number == '-');
    for (int place = TN_MAX(exponent, 0); place >= 0 || exponent - place < count; place--) {
        if (place == -1)
            *to++ = '.';
        *to++ = (char)(place <= exponent && exponent - place < count ? digits[exponent - place] : '0');
    }
    return tn_arena_keep(arena, to);
}

/* Excel stores 17 digits and shows 15, which hides the residue of binary arithmetic. Other
 * programs write exact numbers of any length, and those stay whole where the column holds them. */
static tn_str xlsx_spell_number(tn_str raw, const tn_xlsx_column *column, tn_arena *arena)
{
    if (column->want == TN_XLSX_REAL)
        return raw;
    const char *point = memchr(raw.ptr, '.', raw.len);
    bool has_exponent = memchr(raw.ptr, 'E', raw.len) || memchr(raw.ptr, 'e', raw.len);
    bool is_short = raw.len <= XLSX_DIGITS + 1 && (column->want == TN_XLSX_EXACT || raw.ptr[raw.len - 1] != '0');
    double number;
    if ((!has_exponent && (!point || is_short)) || !tn_xlsx_parse_number(raw, &number))
        return raw;
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*e", XLSX_DIGITS - 1, number);
    if (number != 0) {
        tn_str whole = xlsx_spell_plainly(tn_arena_copy(arena, raw.ptr, raw.len).ptr, arena);
        point = memchr(whole.ptr, '.', whole.len);
        bool fits = !point || (size_t)(whole.ptr + whole.len - point) <= column->scale + 1;
        if (fits && strtod(rounded, NULL) != number)
            return whole;
    }
    return xlsx_spell_plainly(rounded, arena);
}

/* As a format such as 00000 shows a postcode. */
static tn_str xlsx_pad(tn_str digits, xlsx_style style, tn_arena *arena)
{
    if (digits.ptr[0] == '-' || memchr(digits.ptr, '.', digits.len))
        return digits;
    size_t size = style.zeros + TN_MAX(digits.len, style.width);
    char *at = memset(tn_arena_reserve(arena, size), '0', size);
    memcpy(at + size - digits.len, digits.ptr, digits.len);
    return tn_arena_keep(arena, at + size);
}

tn_str tn_xlsx_spell(xlsx_cell cell, tn_str raw, const tn_xlsx_column *column, xlsx_calendar calendar, tn_arena *arena)
{
    if (cell.kind == XLSX_STRING || !(raw = tn_without_blanks(raw)).len)
        return raw;
    xlsx_meaning meaning = cell.style.meaning;
    if (cell.kind == XLSX_BOOL && column->want == TN_XLSX_TEXT)
        return tn_bool_text(*raw.ptr == '1' || (*raw.ptr | 0x20) == 't');
    if (cell.kind == XLSX_ISO)
        return tn_xlsx_spell_iso(meaning, raw, column, arena);
    if (cell.kind != XLSX_NUMBER)
        return raw;
    if (meaning == XLSX_DATE || (meaning != XLSX_PLAIN && !tn_xlsx_wants_number(column->want)))
        return tn_xlsx_spell_serial(meaning, raw, column, calendar, arena);
    tn_str number = xlsx_spell_number(raw, column, arena);
    /* A date column takes the zeros too, for a format such as %d%m%y. */
    bool is_padded =
        (cell.style.width || cell.style.zeros) && !tn_xlsx_wants_number(column->want) && column->want != TN_XLSX_BOOL;
    return is_padded ? xlsx_pad(number, cell.style, arena) : number;
}
