/* Explains why a value was refused. A mend is offered only if the value parses with it. */
#include <tenon/value/value.h>

#include <strings.h>

#include "core/value/parse.h"

/* No mend is sought for longer text. */
#define WHY_LONGEST_MENDED 100

/* Joins C strings. A file may have millions of bad rows, and printf would take most of their time. */
#define WHY_JOIN(arena, ...) why_join(arena, (const char *const[]){__VA_ARGS__, NULL})

static const char *why_join(tn_arena *arena, const char *const *parts)
{
    size_t size = 1;
    for (const char *const *part = parts; *part; part++)
        size += strlen(*part);
    char *const joined = tn_arena_reserve(arena, size), *at = joined;
    for (; *parts; parts++)
        at = stpcpy(at, *parts);
    tn_arena_keep(arena, at + 1);
    return joined;
}

static tn_value_fault why_fault(tn_value_rule rule, const tn_number_style *style, tn_str text)
{
    tn_value value;
    return tn_parse_by_rule(&rule, style, text, &value);
}

static bool why_among(tn_str text, const char *const *words)
{
    for (; *words; words++)
        if ((**words | ' ') == (*text.ptr | ' ') && strlen(*words) == text.len &&
            strncasecmp(text.ptr, *words, text.len) == 0)
            return true;
    return false;
}

/* No style or format makes a number or a date of text that has no digit. */
static bool why_may_mend(tn_str text)
{
    for (size_t i = 0; i < text.len && text.len <= WHY_LONGEST_MENDED; i++)
        if ((unsigned)(text.ptr[i] - '0') < 10)
            return true;
    return false;
}

static const char *why_null_mend(tn_str text, tn_arena *arena)
{
    static const char *const usual[] = {"null", "none", "nil", "na", "n/a", "#n/a",       "nan",
                                        "\\N",  "-",    "--",  "?",  ".",   "0000-00-00", "0000-00-00 00:00:00",
                                        NULL};
    if (!why_among(text, usual))
        return NULL;
    const char *escape = text.ptr[0] == '\\' ? "\\" : "";
    return WHY_JOIN(arena, "; if it means no value, set nulls = { \"\", \"", escape,
                    tn_arena_copy(arena, text.ptr, text.len).ptr, "\" }");
}

static bool why_is_numeral(const char *decimal, const char *thousands, tn_str text)
{
    tn_number_style style = tn_number_style_of(decimal, thousands);
    return why_fault((tn_value_rule){.type = {.kind = TN_DOUBLE}}, &style, text) != TN_VALUE_MISSPELT;
}

/* The options that make the text a number with this decimal mark, or NULL. */
static const char *why_style_options(const char *decimal, const tn_number_style *style, tn_str text, tn_arena *arena)
{
    const char *separators[] = {*decimal == '.' ? "," : ".", " ", "'"};
    const char *mark = WHY_JOIN(arena, "decimal = \"", decimal, "\"");
    if (why_is_numeral(decimal, "", text))
        return mark;
    bool new_mark = strcmp(decimal, style->decimal) != 0;
    for (size_t i = 0; i < TN_COUNT(separators); i++) {
        if (!why_is_numeral(decimal, separators[i], text))
            continue;
        if (new_mark && i > 0 && !memchr(text.ptr, *decimal, text.len))
            return NULL; /* The other mark does as well. */
        const char *thousands = WHY_JOIN(arena, "thousands = \"", separators[i], "\"");
        return new_mark ? WHY_JOIN(arena, mark, " and ", thousands) : thousands;
    }
    return NULL;
}

static const char *why_style_mend(const tn_number_style *style, tn_str text, tn_arena *arena)
{
    const char *comma = why_style_options(",", style, text, arena), *point = why_style_options(".", style, text, arena);
    if (!style->is_settable)
        return comma || point ? " like 1234.5" : "";
    if (comma && point)
        return WHY_JOIN(arena, "; set ", comma, ", or else ", point);
    return comma || point ? WHY_JOIN(arena, "; set ", comma ? comma : point) : "";
}

static const char *why_accounting_mend(const tn_number_style *style, tn_str text, tn_arena *arena)
{
    tn_number_style accounting = *style;
    accounting.is_accounting = true;
    tn_amount amount;
    if (!tn_split_amount(&accounting, text, &amount))
        return style->is_accounting ? " with at most one sign, and one currency sign that accounting takes" : "";
    if (amount.magnitude.len == text.len)
        return "";
    if (why_is_numeral(style->decimal, style->thousands, amount.magnitude))
        return "; set accounting = true";
    const char *marks = why_style_mend(style, amount.magnitude, arena);
    return style->is_accounting || !*marks ? marks : WHY_JOIN(arena, marks, "; set accounting = true too");
}

static const char *why_number(tn_value_fault fault, tn_type type, const tn_number_style *style, tn_str text,
                              tn_arena *arena)
{
    static const char *const endless[] = {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", NULL};
    bool too_large = fault == TN_VALUE_TOO_LARGE;
    if (fault == TN_VALUE_MISSPELT) {
        if (why_among(text, endless))
            return "is not a finite number";
        const char *mend = why_null_mend(text, arena);
        if (!mend)
            mend = why_may_mend(text) ? why_style_mend(style, text, arena) : "";
        if (!*mend && style->is_settable && why_may_mend(text))
            mend = why_accounting_mend(style, text, arena);
        bool grouped = *style->thousands && memchr(text.ptr, *style->thousands, text.len);
        return WHY_JOIN(arena, "is not a number", grouped ? " with thousands in groups of three" : "", mend);
    }
    if (type.kind == TN_INT)
        return too_large ? "is too large for an int; declare the column as decimal(38,0), or as string if it is a code"
                         : "is not a whole number; declare the column as decimal(p,s) or double";
    if (type.kind == TN_DECIMAL)
        return tn_arena_printf(arena, "has more digits %s the point than decimal(%d,%d) holds; declare a larger %s",
                               too_large ? "before" : "after", type.precision, type.scale,
                               too_large ? "precision" : "scale")
            .ptr;
    if (type.kind == TN_FLOAT)
        return too_large ? "is too large for a float; declare the column as double"
                         : "is too close to zero for a float; declare the column as double";
    return too_large ? "is too large for a double" : "is too close to zero for a double";
}

/* A usual format that reads the text, or NULL. `order` holds its specifiers' letters. */
static const char *why_fitting_format(const char *order, tn_str text, tn_arena *arena)
{
    static const char *const times[] = {"",       " %H:%M",       " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p",
                                        "%H%M%S", " %I:%M:%S %p", "T%H%M%S",   " %H:%M:%S %z"};
    static const char *const years[] = {"%Y", "%y"}, *const separators[] = {"/", "-", ".", " ", ""};
    bool has_colon = memchr(text.ptr, ':', text.len) != NULL;
    for (size_t i = 0; i < TN_COUNT(years) * TN_COUNT(separators) * TN_COUNT(times); i++) {
        const char *year = years[i / TN_COUNT(times) / TN_COUNT(separators)];
        const char *separator = separators[i / TN_COUNT(times) % TN_COUNT(separators)];
        const char *time = times[i % TN_COUNT(times)];
        if ((*separator && !memchr(text.ptr, *separator, text.len)) || (strchr(time, ':') != NULL) != has_colon)
            continue; /* A file may have millions of bad rows. */
        char format[64], *at = format;
        for (const char *part = order; *part; part++) {
            at = stpcpy(at, *part == 'Y' ? year : (char[]){'%', *part, '\0'});
            at = stpcpy(at, part[1] ? separator : time);
        }
        tn_value_rule rule = {.type = {.kind = TN_TIMESTAMP}, .formats = (const char *const[]){format, NULL}};
        if (why_fault(rule, &tn_plain_numbers, text) == TN_VALUE_OK)
            return tn_arena_copy(arena, format, (size_t)(at - format)).ptr;
    }
    return NULL;
}

static const char *why_format_mend(tn_str text, const char *verb, tn_arena *arena)
{
    const char *day_first = why_fitting_format("dmY", text, arena);
    const char *month_first = why_fitting_format("mdY", text, arena);
    const char *format = why_fitting_format("Ymd", text, arena);
    if (format && strstr(format, "%Y"))
        day_first = month_first = NULL;
    if (day_first && month_first)
        return WHY_JOIN(arena, "; day and month are ambiguous: ", verb, " format = \"", day_first, "\" or \"",
                        month_first, "\"");
    if (day_first || month_first)
        format = day_first ? day_first : month_first;
    if (!format)
        format = why_fitting_format("dbY", text, arena);
    return format ? WHY_JOIN(arena, "; ", verb, " format = \"", format, "\"") : NULL;
}

/* Spreadsheets count days from 1900, so their dates from 1927 to 2173 are numbers of five digits. */
static const char *why_serial_mend(tn_str text)
{
    size_t digits = 0;
    while (digits < text.len && (unsigned)(text.ptr[digits] - '0') < 10)
        digits++;
    bool is_serial =
        digits == 5 && *text.ptr != '0' && (why_is_numeral(".", "", text) || why_is_numeral(",", "", text));
    return is_serial ? "; if it is a spreadsheet's serial day number, set format = \"serial\"" : NULL;
}

static const char *why_misspelt_date(const tn_value_rule *rule, tn_str text, tn_arena *arena)
{
    bool formatted = rule->formats && rule->formats[0];
    const char *mend = why_null_mend(text, arena);
    if (!mend)
        mend = why_serial_mend(text);
    if (!mend && why_may_mend(text))
        mend = why_format_mend(text, formatted ? "add" : "set", arena);
    if (!formatted)
        return WHY_JOIN(arena, "is not a ",
                        rule->type.kind == TN_DATE ? "date like 2024-01-31" : "timestamp like 2024-01-31 10:30:00",
                        mend ? mend : "; set the column's format");
    const char *formats = "";
    for (size_t i = 0; rule->formats[i]; i++)
        formats = WHY_JOIN(arena, formats, i ? " or " : "", "\"", rule->formats[i], "\"");
    return WHY_JOIN(arena, "does not fit the format ", formats, mend ? mend : "");
}

static const char *why_date(tn_value_fault fault, const tn_value_rule *rule, tn_str text, tn_arena *arena)
{
    const char *mend = why_null_mend(text, arena);
    switch (fault) {
    case TN_VALUE_NO_SUCH_DAY:
        if (!mend && rule->formats)
            mend = why_format_mend(text, "check the order of day and month, or set", arena);
        return WHY_JOIN(arena, "is not a day of the calendar", mend ? mend : "");
    case TN_VALUE_NO_SUCH_TIME:
        return "has a time of day that does not exist";
    case TN_VALUE_WRONG_WEEKDAY:
        return "names a weekday that the date does not fall on";
    case TN_VALUE_AMBIGUOUS:
        return "is read as different dates by the column's formats; give only the one that this file uses";
    case TN_VALUE_HAS_TIME:
        return "has a time of day; declare the column as timestamp";
    case TN_VALUE_TOO_FINE:
        return "is finer than a microsecond; declare the column as string to keep every digit";
    case TN_VALUE_TOO_LARGE:
        return "is outside the years 1 to 9999 in UTC";
    default:
        return why_misspelt_date(rule, text, arena);
    }
}

static const char *why_predicate(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_arena *arena)
{
    tn_value_fault fault = why_fault(*rule, style, text);
    switch (rule->type.kind) {
    case TN_STRING:
        return "is not valid UTF-8";
    case TN_BOOL: {
        const char *mend = why_null_mend(text, arena);
        return WHY_JOIN(arena, "is not true/false, yes/no, t/f, y/n or 1/0",
                        mend ? mend : "; declare the column as string");
    }
    case TN_DATE:
    case TN_TIMESTAMP:
        return why_date(fault, rule, text, arena);
    default:
        if (fault == TN_VALUE_HAS_POINT)
            return "has a point or another mark, but implied = true takes digits alone";
        if (rule->is_implied && fault != TN_VALUE_MISSPELT)
            return tn_arena_printf(arena, "is not a whole number of at most %d digits, as implied = true needs here",
                                   rule->type.precision)
                .ptr;
        return why_number(fault, rule->type, style, text, arena);
    }
}

const char *tn_value_why(const tn_value_rule *rule, const tn_number_style *style, tn_str text, tn_arena *arena)
{
    const char *predicate = why_predicate(rule, style, text, arena);
    return WHY_JOIN(arena, tn_arena_quote(arena, text), " ", predicate);
}
