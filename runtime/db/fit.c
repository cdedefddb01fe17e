/* Refuses values that a table's column would change. Databases round numbers,
 * drop times and trim spaces without a word, even in their strictest modes. What
 * they do refuse, such as a number out of range, is left to them. */
#include <tenon/database.h>

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/database.h"

enum { FIT_KEPT_DIGITS = 64, FIT_LARGEST_EXPONENT = 100000 };

/* A number as it is written. */
typedef struct fit_figure {
    char digits[FIT_KEPT_DIGITS];  /* from the first that is not zero */
    long count;                    /* up to the last that is not zero */
    long lowest;                   /* the power of ten of that last one */
    const char *point;             /* NULL if there is none */
    bool has_exponent, has_prefix; /* a plus sign or leading zeros */
} fit_figure;

static bool fit_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool fit_read_exponent(const char *at, const char *end, long *exponent)
{
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    const char *start = at;
    for (; at < end && fit_is_digit(*at); at++)
        *exponent = TN_MIN(*exponent * 10 + (*at - '0'), FIT_LARGEST_EXPONENT);
    *exponent = negative ? -*exponent : *exponent;
    return at == end && at > start;
}

static bool fit_read_figure(tn_str text, fit_figure *figure)
{
    const char *at = text.ptr, *end = at + text.len;
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    while (at < end && (unsigned char)end[-1] <= ' ')
        end--;
    figure->has_prefix = at < end && *at == '+';
    at += at < end && (*at == '-' || *at == '+');
    figure->has_prefix = figure->has_prefix || (end - at > 1 && at[0] == '0' && fit_is_digit(at[1]));
    figure->point = NULL;
    figure->count = 0;

    long seen = 0, kept = 0, places = 0, exponent = 0;
    for (; at < end && (fit_is_digit(*at) || (*at == '.' && !figure->point)); at++) {
        if (*at == '.') {
            figure->point = at;
            continue;
        }
        seen++;
        places += figure->point != NULL;
        if (kept < FIT_KEPT_DIGITS)
            figure->digits[kept] = *at;
        kept += kept > 0 || *at != '0';
        figure->count = *at != '0' ? kept : figure->count;
    }
    figure->has_exponent = at < end && (*at == 'e' || *at == 'E');
    if (seen == 0 || !(figure->has_exponent ? fit_read_exponent(at + 1, end, &exponent) : at == end))
        return false;
    figure->lowest = exponent - places + (kept - figure->count);
    return true;
}

/* Whether the nearest float or double, printed to as many digits, is the same number. */
static bool fit_survives_binary(const fit_figure *figure, bool is_float)
{
    long magnitude = labs(figure->lowest + figure->count);
    if (figure->count == 0 ||
        (figure->count <= (is_float ? FLT_DIG : DBL_DIG) && magnitude < (is_float ? -FLT_MIN_10_EXP : -DBL_MIN_10_EXP)))
        return true;
    if (figure->count > FIT_KEPT_DIGITS)
        return false;

    char text[2 * FIT_KEPT_DIGITS];
    snprintf(text, sizeof text, "%.*se%ld", (int)figure->count, figure->digits, figure->lowest);
    double stored = is_float ? (double)strtof(text, NULL) : strtod(text, NULL);
    int size = snprintf(text, sizeof text, "%.*e", (int)figure->count - 1, stored);
    fit_figure back;
    return fit_read_figure((tn_str){text, (size_t)size}, &back) && back.count == figure->count &&
           back.lowest == figure->lowest && memcmp(back.digits, figure->digits, (size_t)back.count) == 0;
}

static bool fit_is_int64(const fit_figure *figure)
{
    static const char largest[] = "9223372036854775807";
    long width = figure->lowest + figure->count, most = sizeof largest - 1;
    return !figure->has_exponent && figure->lowest >= 0 &&
           (width < most || (width == most && memcmp(figure->digits, largest, (size_t)most) <= 0));
}

static const char *fit_number(const tn_db_field *field, tn_str *cell)
{
    fit_figure figure;
    tn_kind kind = field->column->kind;
    tn_db_holds holds = field->holds;
    if (!fit_read_figure(*cell, &figure)) {
        bool is_time = kind == TN_DATE || kind == TN_TIMESTAMP;
        return is_time && holds != TN_DB_HOLDS_NUMERIC ? "holds numbers, not dates" : NULL;
    }
    if (kind == TN_STRING && (figure.has_prefix || (holds == TN_DB_HOLDS_NUMERIC && figure.has_exponent)))
        return "holds numbers, and would respell this text; cast it to a number, or give the column a text type";
    if (holds == TN_DB_HOLDS_YEAR && (figure.count == 0 || figure.lowest + figure.count <= 2))
        return "would add a century; give the year in four digits";
    if (figure.count > 0 && -figure.lowest > field->limit)
        return "has too few decimal places; use round(), or widen the column";

    bool is_whole = holds == TN_DB_HOLDS_NUMERIC ? fit_is_int64(&figure) || figure.count == 0 : field->limit == 0;
    if (is_whole && figure.point && !figure.has_exponent && figure.point > cell->ptr && fit_is_digit(figure.point[-1]))
        cell->len = (size_t)(figure.point - cell->ptr); /* Integer columns refuse "12.00". */

    bool is_binary = holds == TN_DB_HOLDS_FLOAT || holds == TN_DB_HOLDS_DOUBLE;
    if (holds == TN_DB_HOLDS_NUMERIC && !is_whole)
        is_binary = true;
    bool is_as_wide = kind == TN_FLOAT || (kind == TN_DOUBLE && holds != TN_DB_HOLDS_FLOAT);
    if (is_binary && !is_as_wide && !fit_survives_binary(&figure, holds == TN_DB_HOLDS_FLOAT))
        return "would round it to floating point; use round() or a cast, or give the column a wider type";
    return NULL;
}

static const char *fit_time(const tn_db_field *field, tn_str cell)
{
    const char *end = cell.ptr + cell.len, *colon = memchr(cell.ptr, ':', cell.len);
    if (field->holds == TN_DB_HOLDS_TIME && cell.len >= 10 && cell.ptr[4] == '-')
        return "would drop the date; use strftime(), or give the column a timestamp type";
    if (!colon)
        return NULL;
    if (field->holds == TN_DB_HOLDS_DATE) {
        for (const char *at = colon - TN_MIN(2, colon - cell.ptr); at < end; at++) {
            if (*at >= '1' && *at <= '9')
                return "would drop the time of day; cast it to a date, or give the column a timestamp type";
        }
        return NULL;
    }
    size_t rest = (size_t)(end - colon);
    if (field->drops_zone && (memchr(colon, '+', rest) || memchr(colon, '-', rest)))
        return "would ignore the time zone; cast it to a timestamp, which converts it to UTC";
    const char *point = memchr(colon, '.', rest);
    for (const char *at = point ? point + 1 : end; at < end && fit_is_digit(*at); at++) {
        if (*at != '0' && at - point > field->limit)
            return "has too few places for the fraction of a second; use date_trunc(), or widen the column";
    }
    return NULL;
}

static const char *fit_text(const tn_db_field *field, tn_str cell)
{
    if (cell.len <= (size_t)field->limit)
        return NULL;
    size_t characters = 0;
    for (size_t i = 0; i < cell.len; i++)
        characters += (cell.ptr[i] & 0xc0) != 0x80;
    return characters > (size_t)field->limit ? "is too short for it; use left(), or widen the column" : NULL;
}

static const char *fit_label(const tn_db_field *field, tn_str cell)
{
    fit_figure figure;
    if (!fit_read_figure(cell, &figure))
        return NULL;
    for (const char *at = field->labels; (at = strpbrk(at, "(,")); at++) {
        if (at[1] == '\'' && strncmp(at + 2, cell.ptr, cell.len) == 0 && at[2 + cell.len] == '\'')
            return NULL;
    }
    return "has no such label, and would take the number for a label's place; give the label itself";
}

bool tn_db_needs_fitting(const tn_db_field *field)
{
    tn_kind kind = field->column->kind;
    bool is_limited = field->limit != TN_DB_UNLIMITED;
    switch (field->holds) {
    case TN_DB_HOLDS_ANY:
        return false;
    case TN_DB_HOLDS_TEXT:
        return is_limited;
    case TN_DB_HOLDS_BITS:
    case TN_DB_HOLDS_EXACT:
        return kind != TN_INT || field->limit < 0;
    case TN_DB_HOLDS_FLOAT:
        return kind != TN_FLOAT || is_limited;
    case TN_DB_HOLDS_DOUBLE:
        return (kind != TN_FLOAT && kind != TN_DOUBLE) || is_limited;
    case TN_DB_HOLDS_NUMERIC:
        return kind == TN_STRING || kind == TN_DECIMAL || kind == TN_BOOL;
    case TN_DB_HOLDS_DATE:
        return kind != TN_DATE;
    case TN_DB_HOLDS_TIMESTAMP:
        return kind != TN_TIMESTAMP || field->limit < 6;
    default:
        return true;
    }
}

const char *tn_db_fit(const tn_db_field *field, tn_str *cell)
{
    switch (field->holds) {
    case TN_DB_HOLDS_TEXT:
        return fit_text(field, *cell);
    case TN_DB_HOLDS_LABELS:
        return fit_label(field, *cell);
    case TN_DB_HOLDS_DATE:
    case TN_DB_HOLDS_TIME:
    case TN_DB_HOLDS_TIMESTAMP:
        return fit_time(field, *cell);
    default:
        if (field->column->kind != TN_BOOL)
            return fit_number(field, cell);
        *cell = cell->ptr[0] == 't' ? TN_STR("1") : TN_STR("0");
        return NULL;
    }
}
