/* Follows the loop through a document of any size, and finds where each row starts and ends. */
#include <tenon/json/read.h>

#include <stdlib.h>

#include "modules/json/json.h"

json_splitter *tn_json_splitter_open(const tn_json_input *input, tn_line_reader *line_reader)
{
    json_splitter *splitter = tn_alloc(sizeof *splitter);
    splitter->input = input;
    splitter->line_reader = line_reader;
    splitter->loop_keys = tn_alloc((input->loop_count + 1) * sizeof(tn_names));
    splitter->spellings = tn_alloc((input->loop_count + 1) * sizeof(tn_spelling));
    for (uint32_t step = 0; step < input->loop_count; step++) {
        tn_json_start_spelling(&splitter->spellings[step], &input->loop[step]);
        if (input->loop[step].key)
            tn_names_add(&splitter->loop_keys[step], input->loop[step].key, 1);
    }
    splitter->ancestors = input->ancestor_count ? tn_json_ancestors_open(input) : NULL;
    return splitter;
}

void tn_json_splitter_close(json_splitter *splitter)
{
    for (uint32_t step = 0; step < splitter->input->loop_count; step++) {
        tn_names_free(&splitter->loop_keys[step]);
        tn_spelling_free(&splitter->spellings[step]);
    }
    if (splitter->ancestors)
        tn_json_ancestors_close(splitter->ancestors);
    tn_buffer_free(&splitter->key);
    free(splitter->loop_keys);
    free(splitter->spellings);
    free(splitter);
}

/* The size of the value that starts `text`, going by quotes and brackets alone, or 0 if it may go on past the end. */
static size_t json_extent(tn_str text)
{
    if (*text.ptr != '"' && *text.ptr != '[' && *text.ptr != '{') {
        size_t size = 1 + strcspn(text.ptr + 1, " \t\r\n,:\"[]{}");
        return size < text.len ? size : 0;
    }
    bool in_string = false;
    size_t depth = 0, escaped = 0;
    for (size_t base = 0; base < text.len; base += 16) {
        tn_bytes16 bytes = *(const tn_bytes16 *)(text.ptr + base), folded = bytes | 0x20;
        uint32_t marks =
            tn_byte_mask((tn_bytes16)((bytes == '"') | (bytes == '\\') | (folded == '{') | (folded == '}')));
        for (; marks; marks &= marks - 1) {
            size_t at = base + (size_t)__builtin_ctz(marks);
            if (at >= text.len)
                return 0;
            char mark = text.ptr[at];
            if (mark == '\\' && at + 1 != escaped)
                escaped = at + 2;
            else if (at + 1 == escaped)
                continue;
            else if (mark == '"')
                in_string = !in_string;
            else if (!in_string)
                depth = (mark | 0x20) == '{' ? depth + 1 : depth - 1;
            if (!in_string && !depth)
                return at + 1;
        }
    }
    return 0;
}

static bool json_stop(json_splitter *splitter, tn_chunk *chunk, const char *at, const char *problem)
{
    const tn_line_reader *line_reader = splitter->line_reader;
    splitter->checker.problem = problem;
    splitter->checker.problem_at = at;
    tn_str passed = {tn_line_reader_rest(line_reader).ptr, (size_t)(at - tn_line_reader_rest(line_reader).ptr)};
    tn_chunk_fail(chunk, problem == tn_json_too_deep ? TN_EXIT_LIMIT : TN_EXIT_DATA,
                  line_reader->origin + line_reader->line + tn_count_line_ends(passed), "%s",
                  tn_json_explain(&splitter->checker, line_reader->text.at, &chunk->eval.arena));
    return false;
}

/* Brings the whole of the next value into the line reader. One that the file cuts short is given as it is. */
static bool json_load_value(tn_line_reader *line_reader, tn_chunk *chunk, tn_str *value)
{
    size_t size;
    while (!(size = json_extent(tn_line_reader_rest(line_reader))) &&
           tn_line_reader_rest(line_reader).len <= TN_MAX_ROW_BYTES && tn_line_reader_more(line_reader))
        continue;
    *value = tn_line_reader_rest(line_reader);
    value->len = size ? size : value->len;
    if (value->len > TN_MAX_ROW_BYTES)
        tn_chunk_fail(chunk, TN_EXIT_LIMIT, line_reader->origin + line_reader->line,
                      "a value is longer than the limit of %zu MiB; if it holds the rows, name their array in `loop`",
                      TN_MAX_ROW_BYTES >> 20);
    return value->len <= TN_MAX_ROW_BYTES;
}

/* Checks and passes a key, or a value that is no row and is not walked into. */
static bool json_pass_token(json_splitter *splitter, tn_chunk *chunk, tn_str *token)
{
    if (!json_load_value(splitter->line_reader, chunk, token))
        return false;
    const char *end = tn_json_skip(&splitter->checker, token->ptr);
    if (!end)
        return json_stop(splitter, chunk, splitter->checker.problem_at, splitter->checker.problem);
    token->len = (size_t)(end - token->ptr);
    tn_line_reader_advance(splitter->line_reader, token->len);
    return true;
}

/* The loop's key was taken loosely, and now has a second spelling. */
static bool json_stop_at_clash(json_splitter *splitter, tn_chunk *chunk, uint32_t step, tn_str other)
{
    const tn_line_reader *line_reader = splitter->line_reader;
    splitter->must_restart = line_reader->offset < TN_NAMES_HEAD;
    if (!splitter->must_restart) {
        tn_chunk_fail(chunk, TN_EXIT_DATA, line_reader->origin + line_reader->line, "%s",
                      tn_spelling_clash(&splitter->spellings[step], other, &chunk->eval.arena));
        return false;
    }
    tn_spelling_insist(&splitter->spellings[step]);
    while (++step < splitter->input->loop_count)
        tn_json_start_spelling(&splitter->spellings[step], &splitter->input->loop[step]);
    return false;
}

static bool json_pass_key(json_splitter *splitter, tn_chunk *chunk)
{
    tn_str key;
    if (!json_pass_token(splitter, chunk, &key))
        return false;
    uint32_t matched = splitter->open[splitter->depth - 1].matched;
    splitter->expects = JSON_COLON;
    splitter->matched = JSON_OFF_LOOP;
    if (matched == JSON_OFF_LOOP || !splitter->loop_keys[matched].known)
        return true;
    char *start = tn_buffer_reserve(&splitter->key, key.len);
    const char *end = tn_json_unescape(start, (tn_str){key.ptr + 1, key.len - 2});
    const tn_name_match *match =
        end ? tn_names_find(&splitter->loop_keys[matched], (tn_str){start, (size_t)(end - start)}) : NULL;
    tn_spelling *spelling = &splitter->spellings[matched];
    if (!match || !match->target || match->likeness == TN_NAME_NEAR) {
        splitter->is_wanted = splitter->ancestors && tn_json_ancestors_want(splitter->ancestors, matched, key);
        return true;
    }
    if (tn_spelling_meet(spelling, match))
        splitter->matched = matched + 1;
    else if (spelling->is_loose)
        return json_stop_at_clash(splitter, chunk, matched, match->name);
    else
        tn_spelling_note(spelling, match, false);
    return true;
}

static void json_expect_item(json_splitter *splitter, json_expectation expects)
{
    json_container *array = &splitter->open[splitter->depth - 1];
    const tn_json_input *input = splitter->input;
    splitter->expects = expects;
    splitter->matched = array->matched;
    if (array->matched < input->loop_count && !input->loop[array->matched].key)
        splitter->matched = array->position++ == input->loop[array->matched].index ? array->matched + 1 : JSON_OFF_LOOP;
}

static void json_end_value(json_splitter *splitter)
{
    splitter->expects = splitter->depth ? JSON_COMMA : JSON_VALUE;
    splitter->matched = 0;
}

static bool json_is_row(const json_splitter *splitter, char first)
{
    if (splitter->matched != splitter->input->loop_count)
        return false;
    bool is_item = splitter->depth && splitter->open[splitter->depth - 1].matched == splitter->matched;
    return is_item || (first != '[' && first != 'n');
}

static bool json_pass_wanted(json_splitter *splitter, tn_chunk *chunk)
{
    const tn_origin origin = splitter->line_reader->origin + splitter->line_reader->line;
    tn_str value;
    splitter->is_wanted = false;
    json_end_value(splitter);
    return json_pass_token(splitter, chunk, &value) &&
           tn_json_ancestors_keep(splitter->ancestors, value, chunk, origin);
}

/* Takes one step over anything but a row. */
static bool json_pass_structure(json_splitter *splitter, tn_chunk *chunk)
{
    const char *at = tn_line_reader_rest(splitter->line_reader).ptr;
    json_expectation expects = splitter->expects;
    char closer = (char)(splitter->depth ? splitter->open[splitter->depth - 1].closer : '\0');
    if (*at == closer && (expects == JSON_COMMA || expects == JSON_FIRST_KEY || expects == JSON_FIRST_VALUE)) {
        splitter->depth--;
        if (splitter->ancestors && closer == '}')
            tn_json_ancestors_leave(splitter->ancestors, splitter->open[splitter->depth].matched);
        splitter->value_has_loop |=
            expects == JSON_FIRST_VALUE && splitter->open[splitter->depth].matched != JSON_OFF_LOOP;
        json_end_value(splitter);
    } else if (expects == JSON_KEY || expects == JSON_FIRST_KEY) {
        return *at == '"' ? json_pass_key(splitter, chunk)
                          : json_stop(splitter, chunk, at, "a key in double quotes is expected");
    } else if (expects == JSON_COLON) {
        if (*at != ':')
            return json_stop(splitter, chunk, at, "':' is expected");
        splitter->expects = JSON_VALUE;
    } else if (expects == JSON_COMMA) {
        if (*at != ',')
            return json_stop(splitter, chunk, at, closer == '}' ? "',' or '}' is expected" : "',' or ']' is expected");
        splitter->expects = JSON_KEY;
        if (closer == ']')
            json_expect_item(splitter, JSON_VALUE);
    } else if (splitter->is_wanted) {
        return json_pass_wanted(splitter, chunk);
    } else if (*at == '{' || *at == '[') {
        if (splitter->depth == TN_JSON_MAX_DEPTH)
            return json_stop(splitter, chunk, at, tn_json_too_deep);
        splitter->open[splitter->depth++] = (json_container){*at == '{' ? '}' : ']', splitter->matched, 0};
        splitter->expects = JSON_FIRST_KEY;
        if (*at == '[')
            json_expect_item(splitter, JSON_FIRST_VALUE);
        else if (splitter->ancestors)
            tn_json_ancestors_enter(splitter->ancestors, splitter->matched);
    } else {
        tn_str token;
        json_end_value(splitter);
        return json_pass_token(splitter, chunk, &token);
    }
    tn_line_reader_advance(splitter->line_reader, 1);
    return true;
}

/* Returns false at the end of the file. */
static bool json_pass_space(tn_line_reader *line_reader)
{
    for (;;) {
        tn_str rest = tn_line_reader_rest(line_reader);
        size_t size = 0;
        while (tn_is_blank(rest.ptr[size]))
            size++;
        if (size)
            tn_line_reader_advance(line_reader, size);
        if (size < rest.len)
            return true;
        if (!tn_line_reader_more(line_reader))
            return false;
    }
}

/* Notes how far the loop's path has led, for a value on it that starts with `first`. */
static void json_note_progress(json_splitter *splitter, char first)
{
    const tn_json_input *input = splitter->input;
    uint32_t matched = splitter->matched;
    if (!splitter->depth) {
        splitter->has_value = true;
        splitter->has_top_array |= first == '[';
        splitter->value_line = splitter->line_reader->line;
        splitter->value_matched = 0;
        splitter->value_has_loop = false;
    }
    splitter->most_matched = TN_MAX(splitter->most_matched, matched);
    splitter->value_matched = TN_MAX(splitter->value_matched, matched);
    splitter->value_has_loop |= matched == input->loop_count || (first == '[' && input->loop[matched].key);
    if (matched < input->loop_count && first != '[' && first != 'n')
        splitter->met_other_kind |= first != '{' || !input->loop[matched].key;
}

/* What stands in the place of a step of the loop, or NULL if nothing does. */
static const char *json_explain_miss(const json_splitter *splitter, uint32_t step, tn_arena *arena)
{
    const char *others = tn_names_others(&splitter->loop_keys[step], arena);
    if (*others)
        return tn_arena_printf(arena, "in place of '%s' the file has %s", splitter->input->loop[step].key, others).ptr;
    return splitter->met_other_kind ? tn_arena_printf(arena, "its step %u meets another kind of value", step + 1).ptr
                                    : NULL;
}

/* A value without the loop is mostly an error that was saved in the place of a page of rows. */
static bool json_judge_value(const json_splitter *splitter, tn_chunk *chunk)
{
    if (splitter->value_has_loop || splitter->input->optional_loop)
        return true;
    const char *miss = json_explain_miss(splitter, splitter->value_matched, &chunk->eval.arena);
    tn_chunk_fail(chunk, TN_EXIT_DATA, splitter->line_reader->origin + splitter->value_line,
                  "loop = \"%s\" matches nothing in this value%s%s; if a value may lack it, set optional_loop = true",
                  splitter->input->loop_path, miss ? ": " : "", miss ? miss : "");
    return false;
}

static void json_judge_end(json_splitter *splitter, tn_chunk *chunk)
{
    const tn_json_input *input = splitter->input;
    const char *name = splitter->line_reader->name, *problem = NULL;
    tn_arena *arena = &chunk->eval.arena;
    if (splitter->depth) {
        bool in_object = splitter->open[splitter->depth - 1].closer == '}';
        json_stop(splitter, chunk, splitter->line_reader->text.at,
                  in_object ? "an object is still open" : "an array is still open");
        return;
    }
    if (!splitter->has_value) {
        tn_chunk_fail(chunk, TN_EXIT_DATA, 0, "%s is empty, which a JSON document cannot be%s", name,
                      input->loop_count ? "" : "; if it is JSON Lines with no rows, set lines = true");
        return;
    }
    if (splitter->most_matched < input->loop_count)
        problem = json_explain_miss(splitter, splitter->most_matched, arena);
    for (uint32_t step = 0; step < input->loop_count && !problem; step++)
        problem = tn_spelling_judge(&splitter->spellings[step], name, arena);
    if (problem)
        tn_chunk_fail(chunk, TN_EXIT_DATA, 0, "%s: loop = \"%s\" matches nothing; %s", name, input->loop_path, problem);
}

static void json_add_row(json_splitter *splitter, tn_str value, tn_buffer *text, tn_buffer *rows)
{
    const uint64_t line = splitter->line_reader->line;
    if (splitter->ancestors) {
        tn_json_ancestors_add_row(splitter->ancestors, value, line);
        return;
    }
    const uint32_t start = (uint32_t)tn_buffer_size(text);
    *(json_row *)tn_buffer_push(rows, sizeof(json_row)) =
        (json_row){start, start + (uint32_t)value.len, (uint32_t)(line - splitter->first_line),
                   !splitter->depth && splitter->has_top_array};
    *tn_put(tn_buffer_push(text, value.len + 1), value) = '\0';
}

static bool json_split_rows(json_splitter *splitter, tn_chunk *chunk, tn_buffer *text, tn_buffer *rows)
{
    tn_line_reader *line_reader = splitter->line_reader;
    json_ancestors *ancestors =
        splitter->ancestors; /* It keeps its rows until past the head, which may be walked again. */
    splitter->first_line = line_reader->line;
    size_t enough = splitter->has_value ? tn_limits.chunk_bytes : TN_MAX(tn_limits.chunk_bytes, TN_NAMES_HEAD);
    while (tn_buffer_size(text) < enough || line_reader->offset < TN_NAMES_HEAD) {
        if (TN_UNLIKELY(ancestors) && line_reader->offset >= TN_NAMES_HEAD &&
            tn_json_ancestors_take(ancestors, text, rows, &splitter->first_line))
            continue;
        if (!json_pass_space(line_reader)) {
            while (ancestors && tn_buffer_size(text) < enough)
                if (!tn_json_ancestors_take(ancestors, text, rows, &splitter->first_line))
                    ancestors = NULL;
            if (!ancestors)
                json_judge_end(splitter, chunk);
            return ancestors != NULL;
        }
        char first = *tn_line_reader_rest(line_reader).ptr;
        bool is_value = splitter->expects == JSON_VALUE || (splitter->expects == JSON_FIRST_VALUE && first != ']');
        if (is_value && splitter->matched != JSON_OFF_LOOP)
            json_note_progress(splitter, first);
        if (!is_value || !json_is_row(splitter, first)) {
            if (!json_pass_structure(splitter, chunk) || (!splitter->depth && !json_judge_value(splitter, chunk)))
                return false;
            continue;
        }
        tn_str value;
        if (!json_load_value(line_reader, chunk, &value))
            return false;
        /* A row that runs to the file's end has its fault within, and that tells more than the brackets left open. */
        if (value.len == tn_line_reader_rest(line_reader).len && line_reader->has_ended &&
            !tn_json_skip(&splitter->checker, value.ptr))
            return json_stop(splitter, chunk, splitter->checker.problem_at, splitter->checker.problem);
        json_add_row(splitter, value, text, rows);
        tn_line_reader_advance(line_reader, value.len);
        json_end_value(splitter);
    }
    return true;
}

/* Within the head the line reader reads nothing more, so a copy of it can go back to the start. */
bool tn_json_split(json_splitter *splitter, tn_chunk *chunk, tn_buffer *text, tn_buffer *rows)
{
    for (const tn_line_reader start = *splitter->line_reader;; *splitter->line_reader = start) {
        tn_buffer_cut(text, 0);
        tn_buffer_cut(rows, 0);
        bool has_more = json_split_rows(splitter, chunk, text, rows);
        if (!splitter->must_restart)
            return has_more;
        if (splitter->ancestors)
            tn_json_ancestors_close(splitter->ancestors);
        *splitter = (json_splitter){.input = splitter->input,
                                    .line_reader = splitter->line_reader,
                                    .loop_keys = splitter->loop_keys,
                                    .spellings = splitter->spellings,
                                    .key = splitter->key,
                                    .ancestors = splitter->ancestors ? tn_json_ancestors_open(splitter->input) : NULL};
    }
}
