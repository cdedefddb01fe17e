/* Prints a value of each type as a cell. */
#include <tenon/xlsx/write.h>

#include <math.h>
#include <stdlib.h>
#include <tenon/escape/escape.h>
#include <tenon/value/print.h>

enum { XLSX_CELL_DIGITS = 15, XLSX_CELL_UNITS = 32767 };

#define XLSX_TEXT_START TN_STR("<c t=\"inlineStr\"><is><t>")
#define XLSX_TEXT_END TN_STR("</t></is></c>")

TN_INLINE tn_bytes16 xlsx_special(tn_bytes16 bytes)
{
    return (tn_bytes16)((bytes < ' ') | (bytes == '&') | ((bytes | 2) == '>') | (bytes == '_') | (bytes == 0xef));
}

/* Spells the character that starts `*rest`. Line breaks are escaped, so that the sink can count rows by them. */
static char *xlsx_put_special(char *at, tn_str *rest)
{
    const unsigned char *bytes = (const unsigned char *)rest->ptr;
    bool is_noncharacter = bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe;
    /* An escape's closing underscore may itself come from the escape of the next character. */
    bool looks_escaped = bytes[0] == '_' && rest->len >= 7 && bytes[1] == 'x' && tn_hex_unit(rest->ptr + 2) >= 0;
    size_t size = is_noncharacter ? 3 : 1;
    *rest = (tn_str){rest->ptr + size, rest->len - size};
    if (bytes[0] && strchr("&<>\n\t", bytes[0]))
        return stpcpy(tn_print_int(stpcpy(at, "&#"), bytes[0]), ";");
    if (bytes[0] < ' ' || is_noncharacter || looks_escaped)
        return stpcpy(tn_put_hex_unit(stpcpy(at, "_x"), is_noncharacter ? 0xfffeU + (bytes[2] & 1U) : bytes[0]), "_");
    *at = (char)bytes[0];
    return at + 1;
}

static size_t xlsx_count_units(tn_str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (size_t)((text.ptr[i] & 0xc0) != 0x80) + ((unsigned char)text.ptr[i] >= 0xf0);
    return count;
}

bool tn_xlsx_put_text(tn_eval *ev, char **at, tn_str text, const char *column)
{
    if (TN_UNLIKELY(text.len > XLSX_CELL_UNITS) && xlsx_count_units(text) > XLSX_CELL_UNITS)
        return tn_eval_fail(ev, "column '%s': %s has %zu characters, but a cell holds %d; cut it with left()", column,
                            tn_arena_quote_computed(&ev->arena, text), xlsx_count_units(text), XLSX_CELL_UNITS);
    bool has_edge_space =
        text.len && ((unsigned char)text.ptr[0] <= ' ' || (unsigned char)text.ptr[text.len - 1] <= ' ');
    char *end =
        tn_put(*at, has_edge_space ? TN_STR("<c t=\"inlineStr\"><is><t xml:space=\"preserve\">") : XLSX_TEXT_START);
    for (end = tn_put_until(end, &text, xlsx_special); text.len; end = tn_put_until(end, &text, xlsx_special))
        end = xlsx_put_special(end, &text);
    *at = tn_put(end, XLSX_TEXT_END);
    return true;
}

static char *xlsx_start_number(char *at, unsigned style)
{
    return tn_put(tn_print_unsigned(tn_put(at, TN_STR("<c s=\"")), style), TN_STR("\"><v>"));
}

static char *xlsx_end_number(char *at)
{
    return tn_put(at, TN_STR("</v></c>"));
}

static size_t xlsx_significant_digits(tn_str number)
{
    size_t count = 0, significant = 0;
    for (size_t i = 0; i < number.len; i++) {
        bool is_nonzero = number.ptr[i] >= '1' && number.ptr[i] <= '9';
        count += is_nonzero || (count && number.ptr[i] == '0');
        significant = is_nonzero ? count : significant;
    }
    return significant;
}

char *tn_xlsx_put_exact(char *at, tn_str number, unsigned scale)
{
    if (TN_UNLIKELY(number.len > XLSX_CELL_DIGITS) && xlsx_significant_digits(number) > XLSX_CELL_DIGITS)
        return tn_put(tn_put(tn_put(at, XLSX_TEXT_START), number), XLSX_TEXT_END);
    unsigned style = scale <= TN_XLSX_MOST_DECIMALS ? TN_XLSX_STYLE_NUMBER + scale : TN_XLSX_STYLE_GENERAL;
    return xlsx_end_number(tn_put(xlsx_start_number(at, style), number));
}

/* Excel has no subnormal numbers, and loads them as zero. They all end in an exponent from e-308 to e-324. */
static bool xlsx_is_subnormal(tn_str number)
{
    char text[TN_XLSX_CELL_BYTES];
    if (TN_LIKELY(number.len < 6 || memcmp(number.ptr + number.len - 4, "-3", 2) != 0) || number.len >= sizeof text)
        return false;
    *(char *)mempcpy(text, number.ptr, number.len) = '\0';
    return fpclassify(strtod(text, NULL)) == FP_SUBNORMAL;
}

char *tn_xlsx_put_real(char *at, tn_str number)
{
    if (xlsx_is_subnormal(number))
        return tn_put(tn_put(tn_put(at, XLSX_TEXT_START), number), XLSX_TEXT_END);
    return xlsx_end_number(tn_put(tn_put(at, TN_STR("<c><v>")), number));
}

char *tn_xlsx_put_bool(char *at, bool truth)
{
    return tn_put(at, truth ? TN_STR("<c t=\"b\"><v>1</v></c>") : TN_STR("<c t=\"b\"><v>0</v></c>"));
}

/* Spreadsheets agree on what a day's number means only from 1 March 1900. */
static bool xlsx_holds_day(int32_t days)
{
    return days >= tn_days_from_civil(1900, 3, 1);
}

static int32_t xlsx_day_number(int32_t days)
{
    return days - tn_days_from_civil(1899, 12, 30);
}

char *tn_xlsx_put_date(char *at, int32_t days)
{
    if (!xlsx_holds_day(days))
        return tn_put(tn_print_date(tn_put(at, XLSX_TEXT_START), days), XLSX_TEXT_END);
    return xlsx_end_number(tn_print_int(xlsx_start_number(at, TN_XLSX_STYLE_DATE), xlsx_day_number(days)));
}

char *tn_xlsx_put_timestamp(char *at, int64_t micros)
{
    int32_t days = tn_date_from_timestamp(micros);
    if (!xlsx_holds_day(days) || micros % 1000)
        return tn_put(tn_print_timestamp(tn_put(at, XLSX_TEXT_START), micros), XLSX_TEXT_END);
    at = xlsx_start_number(at, micros % TN_MICROS_PER_SECOND ? TN_XLSX_STYLE_MILLISECONDS : TN_XLSX_STYLE_SECONDS);
    double fraction = (double)tn_micros_of_day(micros) / (double)TN_MICROS_PER_DAY;
    return xlsx_end_number(tn_print_double(at, xlsx_day_number(days) + fraction));
}
