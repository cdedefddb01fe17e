/* The reader's scanner checks the whole text first. The walks here then trust it, and have it find each value's end. */
#include <tenon/json/values.h>

#include <stdio.h>
#include <stdlib.h>
#include <tenon/functions/text.h>
#include <tenon/json/write.h>

#include "modules/json/json.h"

/* A number is written with no exponent while its point is within this many places of its first digit. */
#define JSON_MOST_WHOLE_DIGITS 21
#define JSON_MOST_LEADING_ZEROS 5
#define JSON_LONGEST_EXPONENT 9

static const char *json_past_spaces(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

static tn_str json_value_at(const char *at)
{
    json_parser parser; /* Skipping a sound value reads no more of it than this. */
    parser.is_line = false;
    parser.depth = 0;
    return (tn_str){at, (size_t)(tn_json_skip(&parser, at) - at)};
}

/* Gives the one value of the text, in a copy that ends as the scanner needs. */
static bool json_check_text(tn_eval *ev, tn_str text, tn_str *value)
{
    const tn_str copy = tn_arena_copy(&ev->arena, text.ptr, text.len);
    json_parser parser = {0};
    const char *start = json_past_spaces(copy.ptr), *end = tn_json_skip(&parser, start);
    if (end && json_past_spaces(end) != copy.ptr + copy.len) {
        parser.problem = "nothing may follow the value";
        parser.problem_at = json_past_spaces(end);
    }
    if (parser.problem)
        return tn_eval_fail(ev, "%s", tn_json_explain(&parser, copy.ptr + copy.len, &ev->arena));
    *value = (tn_str){start, (size_t)(end - start)};
    /* Only strings have backslashes, so undoing all the text's escapes tries each of theirs. */
    if (memchr(start, '\\', value->len) && !tn_json_unescape(tn_arena_reserve(&ev->arena, value->len), *value))
        return tn_eval_fail(ev, "%s has half of a surrogate pair, which is no character",
                            tn_arena_quote(&ev->arena, *value));
    return true;
}

/* A container's first item or key, or NULL. */
static const char *json_first_in(const char *container)
{
    const char *at = json_past_spaces(container + 1);
    return *at == ']' || *at == '}' ? NULL : at;
}

/* The item or key that follows a value, or NULL. */
static const char *json_next_after(tn_str value)
{
    const char *at = json_past_spaces(value.ptr + value.len);
    return *at == ',' ? json_past_spaces(at + 1) : NULL;
}

static tn_str json_string_text(tn_eval *ev, tn_str string)
{
    const tn_str text = {string.ptr + 1, string.len - 2};
    if (!memchr(text.ptr, '\\', text.len))
        return text;
    return tn_arena_keep(&ev->arena, tn_json_unescape(tn_arena_reserve(&ev->arena, text.len), text));
}

static const char *json_find_member(tn_eval *ev, const char *object, const tn_json_selector *selector)
{
    for (const char *at = selector->key ? json_first_in(object) : NULL; at;) {
        const tn_str quoted = json_value_at(at), key = json_string_text(ev, quoted);
        at = json_past_spaces(json_past_spaces(at + quoted.len) + 1);
        if (key.len == selector->key_size && memcmp(key.ptr, selector->key, key.len) == 0)
            return at;
        at = json_next_after(json_value_at(at));
    }
    return NULL;
}

static const char *json_find_item(const char *array, int64_t index)
{
    if (index < 0)
        for (const char *at = json_first_in(array); at; at = json_next_after(json_value_at(at)))
            index++;
    const char *at = index < 0 || index == TN_JSON_NO_INDEX ? NULL : json_first_in(array);
    for (; at && index > 0; index--)
        at = json_next_after(json_value_at(at));
    return at;
}

/* Writes the digits from `first` to `last`, of which `whole` stand before the point, and pads them with zeros. */
static char *json_put_digits(char *to, const char *first, const char *last, long whole)
{
    for (long place = TN_MIN(whole - 1, 0); first <= last || place <= whole; place++) {
        if (place == whole)
            *to++ = '.';
        first += *first == '.' && first < last;
        *to++ = (char)(place < 0 || first > last ? '0' : *first++);
    }
    return to;
}

/* Spells a number as DuckDB does, 1.50 as 1.5 and 1e2 as 100.0, but from its digits, since a double would lose some. */
static char *json_put_number(char *to, tn_str number)
{
    const char *start = number.ptr + (*number.ptr == '-'), *end = number.ptr + number.len;
    const char *point = start + strspn(start, "0123456789"), *exponent = point + strspn(point, ".0123456789");
    if (point == end || point == start || end - exponent > JSON_LONGEST_EXPONENT)
        return tn_put(to, tn_str_equal(number, TN_STR("-0")) ? TN_STR("0") : number);
    to = tn_put(to, (tn_str){number.ptr, (size_t)(start - number.ptr)});
    const char *first = start + strspn(start, "0."), *last = exponent - 1;
    if (first >= exponent)
        return tn_put(to, TN_STR("0.0"));
    while (*last == '0' || *last == '.')
        last--;
    const long whole = point - first + (first > point) + (exponent < end ? strtol(exponent + 1, NULL, 10) : 0);
    if (whole >= -JSON_MOST_LEADING_ZEROS && whole <= JSON_MOST_WHOLE_DIGITS)
        return json_put_digits(to, first, last, whole);
    to = json_put_digits(to, first, last, 1) - (first == last ? strlen(".0") : 0);
    return to + sprintf(to, "e%ld", whole - 1);
}

/* Room for `size` more bytes of a result that has reached `to`. */
static char *json_more_room(tn_eval *ev, char *to, size_t size)
{
    return (size_t)(ev->arena.end - to) > size ? to : tn_fn_move_room(ev, to, size);
}

static char *json_put_string(tn_eval *ev, char *to, tn_str string)
{
    if (!memchr(string.ptr, '\\', string.len))
        return tn_fn_append(ev, to, string);
    /* No escape grows when it is written again, so the plain text can wait just past the string's own room. */
    to = json_more_room(ev, to, 2 * string.len + TN_PADDING);
    char *plain = to + string.len + TN_PADDING;
    const char *plain_end = tn_json_unescape(plain, (tn_str){string.ptr + 1, string.len - 2});
    *to++ = '"';
    to = tn_json_put(to, (tn_str){plain, (size_t)(plain_end - plain)});
    *to++ = '"';
    return to;
}

static tn_str json_compact(tn_eval *ev, tn_str value)
{
    char *to = tn_fn_room(ev, value.len);
    for (const char *at = value.ptr; at < value.ptr + value.len;) {
        const bool is_mark = (*at | 0x20) == '{' || (*at | 0x20) == '}' || *at == ',' || *at == ':';
        const tn_str token = is_mark ? (tn_str){at, 1} : json_value_at(at);
        if (*at == '"')
            to = json_put_string(ev, to, token);
        else if (*at == '-' || (*at >= '0' && *at <= '9'))
            to = json_put_number(json_more_room(ev, to, token.len + 2 * (size_t)JSON_MOST_WHOLE_DIGITS), token);
        else
            to = tn_fn_append(ev, to, token);
        at = json_past_spaces(at + token.len);
    }
    return tn_arena_keep(&ev->arena, to);
}

static tn_str json_text_of(tn_eval *ev, tn_str value)
{
    return *value.ptr == '"' ? json_string_text(ev, value) : json_compact(ev, value);
}

bool tn_json_extract(tn_eval *ev, tn_str text, const tn_json_selector *path, size_t count, bool *found, tn_str *value)
{
    tn_str whole = {0};
    if (!json_check_text(ev, text, &whole))
        return false;
    const char *at = whole.ptr;
    for (size_t i = 0; at && i < count; i++)
        at = *at == '{' ? json_find_member(ev, at, &path[i]) : *at == '[' ? json_find_item(at, path[i].index) : NULL;
    if (at && *at != 'n') {
        *found = true;
        *value = json_text_of(ev, json_value_at(at));
    }
    return true;
}

bool tn_json_check_array(tn_eval *ev, tn_str text, tn_str *array)
{
    *array = text;
    if (text.len && !json_check_text(ev, text, array))
        return false;
    return !text.len || *array->ptr == '[' ||
           tn_eval_fail(ev, "%s is not a JSON array", tn_arena_quote(&ev->arena, *array));
}

const char *tn_json_first_item(tn_str array)
{
    return array.len ? json_first_in(array.ptr) : NULL;
}

bool tn_json_take_item(tn_eval *ev, const char **item, tn_str *value)
{
    *value = TN_STR("");
    if (!*item)
        return false;
    const tn_str spelt = json_value_at(*item);
    *item = json_next_after(spelt);
    if (*spelt.ptr != 'n')
        *value = json_text_of(ev, spelt);
    return *spelt.ptr != 'n';
}
