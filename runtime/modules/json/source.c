/* The source of a JSON file: decides whether it is lines or a document, and fills chunks with its rows. */
#include <tenon/json/read.h>

#include <stdlib.h>

#include "modules/json/json.h"

typedef struct json_source {
    tn_source source;
    const tn_json_input *input;
    tn_line_reader line_reader;
    json_splitter *splitter; /* NULL for a file that is read by lines */
    bool is_in_file;
    json_survey survey;
} json_source;

typedef struct json_reader {
    tn_buffer text, rows;
    tn_lines lines;
    const char *file_name;
    bool by_line;
    json_parser parser;
    tn_row_builder index;
} json_reader;

/* The name counts for nothing if the file opens with an array while its rows should be objects, or is indented. */
static bool json_is_named_as_lines(const tn_line_reader *line_reader, const tn_json_input *input)
{
    tn_str start = tn_without_blanks(tn_line_reader_rest(line_reader));
    bool is_one_array = start.len && *start.ptr == '[' && input->step_count > 1 && input->steps[1].key;
    bool is_indented = start.len > 1 && (*start.ptr | 0x20) == '{' && (start.ptr[1] == '\n' || start.ptr[1] == '\r');
    return !is_one_array && !is_indented &&
           (strcasestr(line_reader->name, ".jsonl") || strcasestr(line_reader->name, ".ndjson"));
}

/* A file is JSON Lines if it opens with an object whose first line does not continue on the next. */
static bool json_looks_like_lines(tn_line_reader *line_reader)
{
    enum { JSON_LOOKAHEAD = 1 << 20 };
    tn_str start;
    const char *end;
    do {
        start = tn_without_blanks((tn_str){tn_line_reader_rest(line_reader).ptr,
                                           TN_MIN(tn_line_reader_rest(line_reader).len, JSON_LOOKAHEAD)});
        end = memchr(start.ptr, '\n', start.len);
    } while (!end && tn_line_reader_rest(line_reader).len < JSON_LOOKAHEAD && tn_line_reader_more(line_reader));
    if (!end)
        return false;
    tn_str line = tn_without_blanks((tn_str){start.ptr, (size_t)(end - start.ptr)});
    tn_str next = tn_without_blanks((tn_str){end, start.len - (size_t)(end - start.ptr)});
    return *line.ptr == '{' && !strchr("{[,:", line.ptr[line.len - 1]) && !strchr(",]}", *next.ptr);
}

/* Takes a line that is not just one sound value. Returns its end, or NULL if it has failed the chunk. */
static const char *json_settle_line(json_reader *reader, tn_chunk *chunk, const char *start, const char *value_end,
                                    uint32_t line)
{
    json_parser *parser = &reader->parser;
    const char *end = memchr(start, '\n', (size_t)(reader->lines.text.ptr + reader->lines.text.len - start));
    if (value_end) {
        tn_str rest = tn_without_blanks((tn_str){value_end, (size_t)(end - value_end)});
        if (!rest.len)
            return end;
        parser->problem = "the line goes on after its value; for such a file set lines = false";
        parser->problem_at = rest.ptr;
    }
    if (parser->problem == tn_json_too_deep) {
        tn_chunk_fail(chunk, TN_EXIT_LIMIT, reader->lines.origin + line, "%s", parser->problem);
        return NULL;
    }
    reader->index.faults[reader->index.count] = NULL;
    tn_row_builder_fault(&reader->index, NULL, "%s", tn_json_explain(parser, end, &reader->index.arena));
    return end;
}

static void json_fill_lines(json_reader *reader, tn_chunk *chunk)
{
    const char *text = reader->lines.text.ptr, *end = text + reader->lines.text.len;
    uint32_t line = 0;
    for (const char *at = text; at < end; line++, at++) {
        while (TN_UNLIKELY(tn_is_blank(*at)) && *at != '\n')
            at++;
        if (*at == '\n') {
            chunk->skipped++;
            continue;
        }
        const char *start = at;
        at = tn_json_parse_row(&reader->parser, start);
        if (TN_UNLIKELY(!at || *at != '\n') && !(at = json_settle_line(reader, chunk, start, at, line)))
            return;
        tn_row_builder_add_line(&reader->index, line, (size_t)(start - text), (size_t)(at - text) - (at[-1] == '\r'));
    }
}

/* Among arrays of rows, an object with keys but none of the columns is mostly an error in the place of a page. */
static void json_refuse_if_foreign(json_parser *parser, const char *start)
{
    for (uint32_t step = 1; step < parser->input->step_count; step++)
        if (parser->nodes[step].row == parser->row)
            return;
    if (parser->nodes[0].field == TN_JSON_NO_FIELD && start[1] != '}')
        tn_row_builder_fault(parser->index, NULL,
                             "it follows arrays of rows, but is no array and has none of the columns");
}

/* In a document, one malformed row puts the bounds of all the others in doubt. */
static void json_fill_rows(json_reader *reader, tn_chunk *chunk)
{
    json_parser *parser = &reader->parser;
    for (const json_row *row = (const json_row *)reader->rows.data; row != (const json_row *)reader->rows.at; row++) {
        const char *start = parser->text + row->start, *end = parser->text + row->end;
        const char *at = tn_json_parse_row(parser, start);
        if (TN_LIKELY(at == end)) {
            if (TN_UNLIKELY(row->follows_array))
                json_refuse_if_foreign(parser, start);
            tn_row_builder_add_line(&reader->index, row->line, row->start, row->end);
            continue;
        }
        if (at) {
            parser->problem = "the value should end here";
            parser->problem_at = at;
        }
        uint64_t line = row->line + tn_count_line_ends((tn_str){start, (size_t)(parser->problem_at - start)});
        tn_chunk_fail(chunk, parser->problem == tn_json_too_deep ? TN_EXIT_LIMIT : TN_EXIT_DATA,
                      reader->lines.origin + line, "%s", tn_json_explain(parser, end, &chunk->eval.arena));
        return;
    }
}

static void json_parse_chunk(json_reader *reader, tn_chunk *chunk, const tn_json_input *input, tn_rows *rows)
{
    json_parser *parser = &reader->parser;
    if (!parser->nodes)
        tn_json_parser_open(parser, input);
    tn_json_parser_forget(parser);

    tn_str *text = &reader->lines.text;
    size_t start = text->len ? (size_t)(text->ptr - reader->text.data) : 0;
    parser->spare = tn_buffer_reserve(&reader->text, text->len * parser->spare_rate);
    parser->text = text->ptr = reader->text.data + start;
    parser->index = &reader->index;
    parser->is_line = reader->by_line;

    chunk->skipped = parser->trimmed = 0;
    tn_row_builder_start_index(&reader->index, input->field_count);
    (reader->by_line ? json_fill_lines : json_fill_rows)(reader, chunk);
    tn_row_builder_finish_index(&reader->index, *text, reader->lines.origin, input->field_of, rows);
}

/* Adds the rows to the survey, after parsing them again if the thread assumed a wrong spelling. */
static void json_survey_chunk(json_source *source, json_reader *reader, tn_chunk *chunk, tn_rows *rows)
{
    if (!tn_json_survey_agrees(&source->survey, &reader->parser)) {
        reader->parser.spare = reader->text.at;
        tn_json_survey_settle(&source->survey, &reader->parser, chunk, reader->lines.origin);
        json_parse_chunk(reader, chunk, source->input, rows);
    }
    tn_json_survey_add(&source->survey, &reader->parser, rows, &chunk->eval.arena);
}

static void json_fill(tn_source *base, tn_chunk *chunk)
{
    json_source *source = (json_source *)base;
    json_reader *reader = chunk->reader;
    tn_rows *rows = &chunk->parts[chunk->part_count++];
    json_parse_chunk(reader, chunk, source->input, rows);
    tn_chunk_enter(chunk, TN_SOURCE_STAGE);
    json_survey_chunk(source, reader, chunk, rows);
    if (reader->lines.last)
        tn_json_survey_judge(&source->survey, chunk, reader->file_name);
    tn_chunk_leave(chunk, TN_SOURCE_STAGE);
    tn_source_count_trimmed(source->input->source, reader->parser.trimmed);
}

static void json_free_reader(tn_source *base, void *state)
{
    (void)base;
    json_reader *reader = state;
    tn_buffer_free(&reader->text);
    tn_buffer_free(&reader->rows);
    tn_json_parser_close(&reader->parser);
    tn_row_builder_free(&reader->index);
}

/* Every shard surveys the file's head, so that all take the same spellings. No other chunk has been claimed yet. */
static void json_survey_head(json_source *source, tn_chunk *chunk)
{
    const tn_line_reader *line_reader = &source->line_reader;
    tn_str rest = tn_line_reader_rest(line_reader);
    const char *last = memrchr(rest.ptr, '\n', TN_MIN(rest.len, TN_NAMES_HEAD));
    json_reader head = {.lines.origin = line_reader->origin + line_reader->line, .by_line = true};
    tn_buffer_append(&head.text, rest.ptr,
                     line_reader->has_ended && rest.len < TN_NAMES_HEAD ? rest.len
                     : last                                             ? (size_t)(last - rest.ptr)
                                                                        : 0);
    tn_buffer_append(&head.text, "\n", 1);
    head.lines.text = tn_buffer_text(&head.text);
    tn_rows rows;
    json_parse_chunk(&head, chunk, source->input, &rows);
    json_survey_chunk(source, &head, chunk, &rows);
    json_free_reader(&source->source, &head);
}

static bool json_open_next(json_source *source, tn_chunk *chunk)
{
    const tn_json_input *input = source->input;
    tn_line_reader *line_reader = &source->line_reader;
    if (!tn_line_reader_next_file(line_reader))
        return false;
    tn_line_reader_begin_lines(line_reader);
    while (tn_line_reader_rest(line_reader).len <= TN_NAMES_HEAD + sizeof "\r\n" && tn_line_reader_more(line_reader))
        continue;
    bool by_line = input->layout == TN_JSON_LINES;
    if (input->layout == TN_JSON_DETECT)
        by_line = json_is_named_as_lines(line_reader, input) || json_looks_like_lines(line_reader);
    if (!by_line) {
        tn_line_reader_require_whole(line_reader, "not JSON Lines");
        source->splitter = tn_json_splitter_open(input, line_reader);
    } else if (tn_input_splits(input->file)) {
        json_survey_head(source, chunk);
    }
    return source->is_in_file = true;
}

static bool json_claim(tn_source *base, tn_chunk *chunk)
{
    json_source *source = (json_source *)base;
    json_reader *reader = chunk->reader;
    if (!source->is_in_file && !json_open_next(source, chunk))
        return false;
    reader->file_name = source->line_reader.name;
    reader->by_line = !source->splitter;
    if (reader->by_line) {
        reader->lines = tn_line_reader_lines(&source->line_reader, &reader->text);
    } else {
        reader->lines.last = !tn_json_split(source->splitter, chunk, &reader->text, &reader->rows);
        reader->lines.origin = source->line_reader.origin + source->splitter->first_line;
        reader->lines.text = tn_buffer_text(&reader->text);
    }
    source->is_in_file = !reader->lines.last;
    if (reader->lines.last && source->splitter) {
        tn_json_splitter_close(source->splitter);
        source->splitter = NULL;
    }
    return true;
}

static void json_close(tn_source *base)
{
    json_source *source = (json_source *)base;
    tn_line_reader_close(&source->line_reader);
    tn_json_survey_close(&source->survey);
    free(source);
}

tn_source *tn_json_source_open(const tn_json_input *input)
{
    json_source *source = tn_alloc(sizeof *source);
    source->source = (tn_source){.reader_size = sizeof(json_reader),
                                 .claim = json_claim,
                                 .fill = json_fill,
                                 .free_reader = json_free_reader,
                                 .close = json_close};
    source->input = input;
    source->line_reader = tn_line_reader_of(input->file);
    tn_json_survey_open(&source->survey, input);
    return &source->source;
}
