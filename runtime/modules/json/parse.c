/* Checks the syntax of one row, and gives each wanted value to its field. */
#include <tenon/json/read.h>

#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>
#include <tenon/escape/escape.h>

#include "modules/json/json.h"

const char tn_json_too_deep[] = "values nest deeper than the limit of 1000";

static TN_COLD const char *json_fail(json_parser *parser, const char *at, const char *problem)
{
    parser->problem = problem;
    parser->problem_at = at;
    return NULL;
}

const char *tn_json_explain(const json_parser *parser, const char *end, tn_arena *arena)
{
    tn_str rest = {parser->problem_at, end > parser->problem_at ? (size_t)(end - parser->problem_at) : 0};
    if (parser->problem == tn_json_too_deep)
        return parser->problem;
    if (!tn_without_blanks(rest).len)
        return tn_arena_printf(arena, "malformed JSON: %s, but the %s ends", parser->problem,
                               parser->is_line ? "line" : "text")
            .ptr;
    rest.len = TN_MIN(rest.len, 30);
    return tn_arena_printf(arena, "malformed JSON at %s: %s", tn_arena_quote(arena, rest), parser->problem).ptr;
}

TN_INLINE const char *json_skip_space(const json_parser *parser, const char *at)
{
    while (TN_UNLIKELY((unsigned char)*at <= ' ') &&
           (*at == ' ' || *at == '\t' || *at == '\r' || (*at == '\n' && !parser->is_line)))
        at++;
    return at;
}

/* The first quote, backslash or control character. */
TN_INLINE const char *json_find_special(const char *at)
{
    for (;; at += 16) {
        uint32_t found = tn_byte_mask(tn_json_special(*(const tn_bytes16 *)at));
        if (TN_LIKELY(found))
            return at + __builtin_ctz(found);
    }
}

static const char json_escape_letters[] = TN_JSON_ESCAPE_LETTERS;

/* Goes on from a string's first special character to its closing quote. */
static const char *json_finish_string(json_parser *parser, const char *at)
{
    for (; *at != '"'; at = json_find_special(at + 2)) {
        if (*at != '\\')
            return json_fail(parser, at, "a string needs its closing quote, or an escape for a control character");
        if (at[1] == 'u' ? tn_hex_unit(at + 2) < 0 : !at[1] || !strchr(json_escape_letters, at[1]))
            return json_fail(parser, at, "there is no such escape; write a backslash as \\\\");
    }
    return at;
}

char *tn_json_unescape(char *to, tn_str text)
{
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        if (*at != '\\') {
            *to++ = *at++;
        } else if (at[1] != 'u') {
            *to++ = TN_JSON_ESCAPED_BYTES[strchr(json_escape_letters, at[1]) - json_escape_letters];
            at += 2;
        } else {
            int32_t code = tn_hex_unit(at + 2);
            at += 6;
            if (tn_is_surrogate(code)) {
                code = tn_join_surrogates(code, at < end && at[0] == '\\' && at[1] == 'u' ? tn_hex_unit(at + 2) : -1);
                if (code < 0)
                    return NULL;
                at += 6;
            }
            to = tn_unicode_put(to, (uint32_t)code);
        }
    }
    return to;
}

TN_INLINE const char *json_skip_digits(const char *at)
{
    for (;; at += 16) {
        uint32_t others = tn_byte_mask((tn_bytes16)((tn_bytes16)(*(const tn_bytes16 *)at - '0') > 9));
        if (TN_LIKELY(others))
            return at + __builtin_ctz(others);
    }
}

static bool json_is_null_marker(const json_parser *parser, uint32_t field, tn_str text)
{
    const tn_source_options *options = parser->input->source;
    return tn_is_null_marker(tn_column_nulls(options, &options->columns[parser->input->fields[field].column_index]),
                             text);
}

/* JSON has no such numbers, but Python writes them. Even a string refuses one, as NaN mostly stands for null. */
static TN_COLD const char *json_skip_not_finite(json_parser *parser, const char *start, uint32_t field)
{
    tn_str word = {start, *start == 'N' ? 3 : 8 + (size_t)(*start == '-')};
    if (memcmp(start, *start == 'N' ? "NaN" : *start == '-' ? "-Infinity" : "Infinity", word.len) != 0)
        return json_fail(parser, start, "a value is expected");
    if (field != TN_JSON_NO_FIELD && !json_is_null_marker(parser, field, word))
        tn_row_builder_fault(parser->index, parser->input->fields[field].column,
                             "JSON has no %.*s; if it means null, set nulls = { \"%.*s\" }", (int)word.len, word.ptr,
                             (int)word.len, word.ptr);
    return start + word.len;
}

/* A number, true, false or null. */
TN_INLINE const char *json_skip_word(json_parser *parser, const char *start, uint32_t field)
{
    const char *digits = start + (*start == '-'), *at = json_skip_digits(digits);
    if (at == digits) {
        if (!memcmp(start, "null", 4) || !memcmp(start, "true", 4))
            return start + 4;
        return memcmp(start, "false", 5) ? json_skip_not_finite(parser, start, field) : start + 5;
    }
    bool is_sound = *digits != '0' || at == digits + 1;
    if (*at == '.') {
        at = json_skip_digits(digits = at + 1);
        is_sound &= at != digits;
    }
    if (TN_UNLIKELY((*at | 0x20) == 'e')) {
        at = json_skip_digits(digits = at + 1 + (at[1] == '+' || at[1] == '-'));
        is_sound &= at != digits;
    }
    return TN_LIKELY(is_sound) ? at : json_fail(parser, start, "a number may not be written so");
}

static const char *json_column_under(const json_parser *parser, const json_node *node)
{
    const tn_json_input *input = parser->input;
    for (uint32_t leaf = 0; leaf < input->step_count; leaf++)
        for (uint32_t step = leaf; input->steps[leaf].field != TN_JSON_NO_FIELD; step = input->steps[step].parent)
            if (&parser->nodes[step] == node)
                return input->fields[input->steps[leaf].field].column;
            else if (input->steps[step].parent == step)
                break;
    return NULL;
}

/* A value of another kind than a path needs would otherwise give nulls in silence. */
static TN_COLD void json_refuse_kind(json_parser *parser, const json_node *node, tn_str value)
{
    tn_row_builder *index = parser->index;
    const char *wanted = node->keys.known ? "an object" : "an array";
    bool is_empty = *value.ptr == 'n' || (strchr("\"[{", *value.ptr) && value.len == 2);
    if (node == parser->nodes)
        tn_row_builder_fault(index, NULL, "the row %s is not %s", tn_arena_quote(&index->arena, value), wanted);
    else if (!is_empty)
        tn_row_builder_fault(index, json_column_under(parser, node), "its path needs %s, but meets %s; correct `at`",
                             wanted, tn_arena_quote(&index->arena, value));
}

TN_INLINE void json_keep(json_parser *parser, uint32_t field, tn_str text, bool is_null)
{
    tn_fields_set(parser->fields, field, (size_t)(text.ptr - parser->text), is_null ? 0 : text.len, is_null);
}

TN_INLINE void json_keep_string(json_parser *parser, uint32_t field, tn_str text, bool has_escapes)
{
    if (TN_UNLIKELY(has_escapes)) {
        char *end = tn_json_unescape(parser->spare, text);
        if (!end) {
            tn_row_builder_fault(parser->index, parser->input->fields[field].column,
                                 "%s has half of a surrogate pair, which is no character",
                                 tn_arena_quote(&parser->index->arena, text));
            return;
        }
        text = (tn_str){parser->spare, (size_t)(end - parser->spare)};
        parser->spare = end;
    }
    bool is_text = parser->input->fields[field].is_text;
    if (!is_text)
        text = tn_without_blanks(text);
    else if (parser->input->source->trim)
        text = tn_trim_string(text, &parser->trimmed);
    json_keep(parser, field, text, !is_text && !text.len);
}

/* Fills a field that only numbers read. A bare number has a point, whatever the marks of those in quotes. */
static void json_keep_number(json_parser *parser, uint32_t field, tn_str value)
{
    if (*value.ptr == '"') {
        json_keep_string(parser, field, (tn_str){value.ptr + 1, value.len - 2}, memchr(value.ptr, '\\', value.len));
        return;
    }
    const char *point = (*value.ptr | 0x20) == '{' ? NULL : memchr(value.ptr, '.', value.len);
    if (point && !json_is_null_marker(parser, field, value)) {
        char *start = parser->spare;
        char *after_mark = stpcpy(mempcpy(start, value.ptr, (size_t)(point - value.ptr)), parser->mark);
        parser->spare = mempcpy(after_mark, point + 1, (size_t)(value.ptr + value.len - point - 1));
        value = (tn_str){start, (size_t)(parser->spare - start)};
    }
    json_keep(parser, field, value, *value.ptr == 'n');
}

/* For a node that is not plain, unless its children have taken the value. */
__attribute__((noinline)) static void json_finish_value(json_parser *parser, const json_node *node, tn_str value)
{
    parser->rival_row = parser->row;
    if (node->field == TN_JSON_NO_FIELD)
        json_refuse_kind(parser, node, value);
    else if (node->number_field != TN_JSON_NO_FIELD)
        json_keep_number(parser, node->number_field, value);
}

static const char *json_parse_container(json_parser *parser, const char *at, json_node *node);

/* `node` is NULL for a value that no column wants. */
TN_INLINE const char *json_parse_value(json_parser *parser, const char *start, json_node *node)
{
    uint32_t field = node ? node->field : TN_JSON_NO_FIELD;
    const char *end;
    bool fits = false;
    if (*start == '"') {
        end = json_find_special(start + 1);
        bool has_escapes = *end != '"';
        if (TN_UNLIKELY(has_escapes) && !(end = json_finish_string(parser, end)))
            return NULL;
        if (field != TN_JSON_NO_FIELD)
            json_keep_string(parser, field, (tn_str){start + 1, (size_t)(end - start) - 1}, has_escapes);
        end++;
    } else {
        bool is_container = *start == '{' || *start == '[';
        fits = is_container && node && (*start == '{' ? node->keys.known != NULL : node->first_item != 0);
        end = is_container ? json_parse_container(parser, start, fits ? node : NULL)
                           : json_skip_word(parser, start, field);
        if (TN_UNLIKELY(!end))
            return NULL;
        if (field != TN_JSON_NO_FIELD)
            json_keep(parser, field, (tn_str){start, (size_t)(end - start)}, *start == 'n');
    }
    if (TN_UNLIKELY(node && !node->is_plain) && (field != TN_JSON_NO_FIELD || !fits))
        json_finish_value(parser, node, (tn_str){start, (size_t)(end - start)});
    return end;
}

/* NULL for a key that no column wants. */
TN_INLINE const tn_name_match *json_match_key(json_parser *parser, json_node *node, tn_str key, bool has_escapes)
{
    if (TN_UNLIKELY(has_escapes)) {
        const char *end = tn_json_unescape(parser->spare, key);
        if (!end)
            return NULL;
        key = (tn_str){parser->spare, (size_t)(end - parser->spare)};
    }
    const tn_name_match *match = tn_names_find(&node->keys, key);
    if (match->target)
        return match;
    parser->has_unwanted_keys = true;
    return NULL;
}

/* Whether this is the first time in the row that the child's key stands in its object. */
TN_INLINE bool json_enter(json_parser *parser, json_node *child)
{
    if (TN_UNLIKELY(child->row == parser->row)) {
        tn_row_builder_fault(parser->index, json_column_under(parser, child), "the key %s stands twice in its object",
                             tn_arena_quote(&parser->index->arena, child->spelling.taken));
        return false;
    }
    child->row = parser->row;
    return true;
}

/* Gives a value to each of the children that take its key's spelling, of all whose keys are like it. */
__attribute__((noinline)) static const char *json_parse_for_alike(json_parser *parser, const char *at,
                                                                  const tn_name_match *match)
{
    json_node *nodes = parser->nodes;
    uint32_t first = match->target;
    bool is_read = false;
    for (uint32_t step = first; step; step = nodes[step].next_alike)
        is_read |= nodes[step].takes_key = tn_spelling_meet(&nodes[step].spelling, match);
    for (uint32_t step = first; step; step = nodes[step].next_alike)
        if (!nodes[step].takes_key)
            tn_spelling_note(&nodes[step].spelling, match, is_read);
    parser->has_unwanted_keys |= !is_read;

    const char *end = NULL;
    for (uint32_t step = first; step; step = nodes[step].next_alike)
        if (nodes[step].takes_key && json_enter(parser, &nodes[step]) &&
            !(end = json_parse_value(parser, at, &nodes[step])))
            return NULL;
    return end ? end : tn_json_skip(parser, at);
}

TN_INLINE const char *json_parse_member(json_parser *parser, const char *at, json_node *node)
{
    if (TN_UNLIKELY(*at != '"'))
        return json_fail(parser, at, "a key in double quotes is expected");
    const char *end = json_find_special(++at);
    bool has_escapes = *end != '"';
    if (TN_UNLIKELY(has_escapes) && !(end = json_finish_string(parser, end)))
        return NULL;
    const tn_name_match *match =
        node ? json_match_key(parser, node, (tn_str){at, (size_t)(end - at)}, has_escapes) : NULL;
    at = json_skip_space(parser, end + 1);
    if (TN_UNLIKELY(*at != ':'))
        return json_fail(parser, at, "':' is expected");
    at = json_skip_space(parser, at + 1);
    if (!match)
        return json_parse_value(parser, at, NULL);
    json_node *child = &parser->nodes[match->target];
    if (TN_UNLIKELY(match->likeness != TN_NAME_SAME))
        return json_parse_for_alike(parser, at, match);
    return json_enter(parser, child) ? json_parse_value(parser, at, child) : tn_json_skip(parser, at);
}

static const char *json_parse_item(json_parser *parser, const char *at, json_node *node, uint32_t position)
{
    uint32_t item = node ? node->first_item : 0;
    while (item && parser->nodes[item].index != position)
        item = parser->nodes[item].next_item;
    if (!item)
        return json_parse_value(parser, at, NULL);
    parser->nodes[item].row = parser->row;
    return json_parse_value(parser, at, &parser->nodes[item]);
}

static const char *json_parse_container(json_parser *parser, const char *at, json_node *node)
{
    if (TN_UNLIKELY(++parser->depth > TN_JSON_MAX_DEPTH))
        return json_fail(parser, at, tn_json_too_deep);
    bool is_object = *at == '{';
    char closer = is_object ? '}' : ']';
    at = json_skip_space(parser, at + 1);
    for (uint32_t position = 0; position || *at != closer; position++) {
        at = is_object ? json_parse_member(parser, at, node) : json_parse_item(parser, at, node, position);
        if (TN_UNLIKELY(!at))
            return NULL;
        at = json_skip_space(parser, at);
        if (*at != ',')
            break;
        at = json_skip_space(parser, at + 1);
    }
    if (TN_UNLIKELY(*at != closer))
        return json_fail(parser, at, is_object ? "',' or '}' is expected" : "',' or ']' is expected");
    parser->depth--;
    return at + 1;
}

__attribute__((noinline)) static void json_refuse_rivals(json_parser *parser)
{
    for (json_node **pair = (json_node **)parser->rivals.data; pair != (json_node **)parser->rivals.at; pair += 2) {
        if (pair[0]->row == parser->row && pair[1]->row == parser->row) {
            const tn_json_field *field = &parser->input->fields[pair[0]->field];
            tn_row_builder_fault(parser->index, field->column,
                                 "'%s' is both a key and a path here; choose with at = \"['%s']\" or at = \"$.%s\"",
                                 field->path, field->path, field->path);
        }
    }
}

/* Returns the row's `end`, or NULL with a problem. */
__attribute__((noinline)) static const char *json_parse_ancestors(json_parser *parser, const char *end)
{
    const char *at = end;
    for (uint32_t i = 0; at && i < parser->input->ancestor_count; i++) {
        json_node *root = &parser->nodes[parser->input->ancestors[i].root];
        root->row = parser->row;
        at = json_parse_value(parser, at + 1, root);
    }
    if (at && !tn_utf8_valid((tn_str){end, (size_t)(at - end)}))
        tn_row_builder_fault(parser->index, NULL,
                             "a value that ../ takes is not valid UTF-8; give the input its `encoding`, such as "
                             "\"windows-1252\"");
    return at ? end : NULL;
}

__attribute__((noinline)) static void json_choose_fields(const json_parser *parser)
{
    const tn_fields fields = parser->fields;
    for (uint32_t i = 0; i < parser->input->choice_count; i++) {
        const tn_json_choice choice = parser->input->choices[i];
        if (parser->nodes[choice.step].row != parser->row)
            continue;
        fields.before[choice.to] = fields.before[choice.from];
        fields.after[choice.to] = fields.after[choice.from];
        fields.nulls[choice.to] = fields.nulls[choice.from];
    }
}

const char *tn_json_parse_row(json_parser *parser, const char *at)
{
    const tn_fields fields = parser->fields = tn_row_builder_next_fields(parser->index);
    for (uint32_t field = 0, count = parser->input->field_count; field < count; field++)
        tn_fields_set(fields, field, 1, 0, true);
    parser->nodes[0].row = ++parser->row;
    parser->depth = 0;
    at = json_parse_value(parser, at, &parser->nodes[0]);
    if (TN_UNLIKELY(parser->input->ancestor_count) && at && !*at)
        at = json_parse_ancestors(parser, at);
    if (TN_UNLIKELY(parser->input->choice_count))
        json_choose_fields(parser);
    if (TN_UNLIKELY(parser->rival_row == parser->row))
        json_refuse_rivals(parser);
    return at;
}

const char *tn_json_skip(json_parser *parser, const char *at)
{
    return json_parse_item(parser, at, NULL, 0);
}
