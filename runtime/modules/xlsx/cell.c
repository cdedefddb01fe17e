/* Reads a cell as its column's type needs it. Dates and times are in time.c. */
#include <tenon/xlsx/read.h>

#include <stdio.h>
#include <stdlib.h>
#include <tenon/reader/line_reader.h>
#include <tenon/value/read.h>

#include "modules/xlsx/xlsx.h"

enum { XLSX_LONGEST_NUMBER = 63 };

bool tn_xlsx_parse_number(tn_str raw, double *number)
{
    tn_numeral numeral;
    if (tn_numeral_scan(raw, '.', 31, &numeral) && numeral.whole + numeral.places <= 19 &&
        tn_numeral_double(&numeral, tn_numeral_digits(&numeral), number))
        return true;
    char text[XLSX_LONGEST_NUMBER + 1] = {0}, *end;
    if (raw.len > XLSX_LONGEST_NUMBER)
        return false;
    memcpy(text, raw.ptr, raw.len);
    *number = strtod(text, &end);
    return raw.len && end == text + raw.len && strspn(text, "0123456789+-.eE") == raw.len &&
           __builtin_isfinite(*number);
}

/* Spells a valid number such as "-1.2500e+02" with no exponent and no spare zeros. */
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
static tn_str xlsx_spell_number(tn_str raw, tn_type type, tn_arena *arena)
{
    if (type.kind == TN_DOUBLE || type.kind == TN_FLOAT)
        return raw;
    const char *point = memchr(raw.ptr, '.', raw.len);
    bool has_exponent = memchr(raw.ptr, 'E', raw.len) || memchr(raw.ptr, 'e', raw.len);
    bool is_short = raw.len <= XLSX_DIGITS + 1 && (tn_kind_is_number(type.kind) || raw.ptr[raw.len - 1] != '0');
    double number;
    if ((!has_exponent && (!point || is_short)) || !tn_xlsx_parse_number(raw, &number))
        return raw;
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*e", XLSX_DIGITS - 1, number);
    if (number != 0) {
        tn_str whole = xlsx_spell_plainly(tn_arena_copy(arena, raw.ptr, raw.len).ptr, arena);
        point = memchr(whole.ptr, '.', whole.len);
        bool fits = !point || (size_t)(whole.ptr + whole.len - point) <= (size_t)type.scale + 1;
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

xlsx_value tn_xlsx_read_cell(xlsx_cell cell, tn_str raw, tn_type type, xlsx_calendar calendar, tn_arena *arena)
{
    if (cell.kind == XLSX_STRING || !(raw = tn_without_blanks(raw)).len)
        return (xlsx_value){.text = raw};
    const xlsx_meaning meaning = cell.style.meaning;
    const bool wants_number = tn_kind_is_number(type.kind);
    if (cell.kind == XLSX_BOOL && type.kind == TN_STRING)
        return (xlsx_value){.text = tn_bool_text(*raw.ptr == '1' || (*raw.ptr | 0x20) == 't')};
    if (cell.kind == XLSX_ISO)
        return tn_xlsx_read_iso(meaning, raw, type.kind, arena);
    if (cell.kind != XLSX_NUMBER)
        return (xlsx_value){.text = raw};
    if (meaning == XLSX_DATE || (meaning != XLSX_PLAIN && !wants_number))
        return tn_xlsx_read_serial(meaning, raw, type.kind, calendar, arena);
    const tn_str number = xlsx_spell_number(raw, type, arena);
    /* A date column takes the zeros too, for a format such as %d%m%y. */
    const bool is_padded = (cell.style.width || cell.style.zeros) && !wants_number && type.kind != TN_BOOL;
    return (xlsx_value){.text = is_padded ? xlsx_pad(number, cell.style, arena) : number};
}
