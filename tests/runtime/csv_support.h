/* Reads delimited text in two ways that must agree: with the runtime, and byte by
 * byte as docs/csv.md words the rules. Each gives a transcript, a line for each row:
 *
 *     12 [a][b c]      a sound row on line 12
 *     13 bad a,b,c     a bad one, as it was spelt
 *     failed           the job would stop here */
#ifndef TESTS_CSV_SUPPORT_H
#define TESTS_CSV_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tenon/base/utf8.h>
#include <tenon/csv/read.h>
#include <tenon/source/header.h>
#include <unistd.h>

typedef struct transcript {
    tn_sink sink;
    tn_buffer text;
    uint64_t skipped;
} transcript;

static uint32_t transcribed_columns;

static void transcribe_field(tn_buffer *out, tn_str field)
{
    tn_buffer_append(out, "[", 1);
    tn_buffer_append(out, field.ptr, field.len);
    tn_buffer_append(out, "]", 1);
}

static void transcribe_chunk(tn_chunk *chunk)
{
    tn_buffer *out = chunk->buffers;
    for (const tn_rows *rows = chunk->parts; rows < chunk->parts + chunk->part_count; rows++) {
        for (uint32_t row = 0; row < rows->count; row++) {
            tn_buffer_printf(out, "%lld ", (long long)tn_origin_line(tn_rows_origin(rows, row)));
            if (rows->faults && rows->faults[row]) {
                tn_str spelling = rows->spelling(rows, row, &chunk->eval.arena);
                tn_buffer_append(out, "bad ", 4);
                tn_buffer_append(out, spelling.ptr, spelling.len);
            } else {
                for (uint32_t column = 0; column < transcribed_columns; column++)
                    transcribe_field(out, tn_rows_text(rows, row, column));
            }
            tn_buffer_append(out, "\n", 1);
        }
    }
    if (chunk->failed)
        tn_buffer_printf(out, "failed\n");
    free(tn_chunk_withdraw_failure(chunk).message);
}

static void transcribe_commit(tn_sink *sink, unsigned lane, tn_str bytes, uint64_t sequence)
{
    (void)lane, (void)sequence;
    tn_buffer_append(&((transcript *)sink)->text, bytes.ptr, bytes.len);
}

/* Adds to `into`, under the present tn_limits and tn_shard. */
static void read_with_runtime(tn_str text, const tn_csv_options *options, transcript *into)
{
    int descriptor = memfd_create("csv", 0);
    if (descriptor < 0 || write(descriptor, text.ptr, text.len) != (ssize_t)text.len || lseek(descriptor, 0, SEEK_SET))
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const tn_file file = {.flow = "rows", .path = path, .is_main = true};
    into->sink = (tn_sink){.lanes = 1, .commit = transcribe_commit};
    transcribed_columns = options->source->column_count;
    const tn_outlet outlets[] = {{&into->sink, 0}, {NULL, 0}};
    tn_pipeline_run(&(tn_pipeline){tn_csv_open(&file, options), transcribe_chunk, outlets, .buffer_count = 1,
                                   .stage_count = 1, .skipped = &into->skipped});
    close(descriptor);
}

typedef struct plain_reader {
    const tn_csv_options *options;
    const char *at, *end;
    long long line;
    bool is_bad, is_blank, is_unclosed;
} plain_reader;

static bool plain_at_separator(const plain_reader *reader)
{
    size_t size = strlen(reader->options->separator);
    return (size_t)(reader->end - reader->at) >= size && memcmp(reader->at, reader->options->separator, size) == 0;
}

static bool plain_at_field_end(const plain_reader *reader)
{
    return reader->at == reader->end || *reader->at == '\n' || *reader->at == '\r' || plain_at_separator(reader);
}

static void plain_skip_spaces(plain_reader *reader)
{
    while (reader->options->source->trim && !plain_at_field_end(reader) && *reader->at == ' ')
        reader->at++;
}

static void plain_read_quoted(plain_reader *reader, tn_buffer *field)
{
    const char quote = reader->options->quote, escape = reader->options->escape;
    for (reader->at++; reader->at < reader->end; reader->at++) {
        const char *at = reader->at, next = at + 1 < reader->end ? at[1] : '\n';
        if ((*at == quote && next == quote) || (escape && *at == escape && (next == quote || next == escape))) {
            reader->at++;
        } else if (*at == quote) {
            reader->at++;
            return;
        }
        reader->line += *at == '\r' || (*at == '\n' && at[-1] != '\r');
        tn_buffer_append(field, reader->at, 1);
    }
    reader->is_unclosed = true;
}

static void plain_read_field(plain_reader *reader, tn_buffer *field)
{
    tn_buffer_cut(field, 0);
    plain_skip_spaces(reader);
    reader->is_blank &= plain_at_field_end(reader);
    bool quoted = !plain_at_field_end(reader) && reader->options->quote && *reader->at == reader->options->quote;
    if (quoted) {
        plain_read_quoted(reader, field);
        plain_skip_spaces(reader);
        reader->is_bad |= !plain_at_field_end(reader);
    }
    while (!plain_at_field_end(reader))
        tn_buffer_append(field, reader->at++, 1);
    while (!quoted && reader->options->source->trim && tn_buffer_size(field) > 0 && field->at[-1] == ' ')
        field->at--;
}

static void plain_read_row(plain_reader *reader, tn_buffer *out)
{
    const char *start = reader->at;
    size_t row_start = tn_buffer_size(out);
    tn_buffer_printf(out, "%lld ", reader->line);
    size_t fields_start = tn_buffer_size(out), count = 0;
    tn_buffer field = {0};
    reader->is_bad = false, reader->is_blank = true;
    for (;; reader->at += strlen(reader->options->separator)) {
        plain_read_field(reader, &field);
        if (count++ < reader->options->source->column_count)
            transcribe_field(out, tn_buffer_text(&field));
        if (!plain_at_separator(reader))
            break;
    }
    tn_buffer_free(&field);
    if (reader->options->blanks != TN_CSV_BARE_ROWS)
        reader->is_blank = reader->options->blanks == TN_CSV_EMPTY_LINES && reader->at == start;
    reader->is_bad |= count != reader->options->source->column_count && !reader->options->source->ragged;
    for (; count < reader->options->source->column_count; count++)
        transcribe_field(out, TN_STR(""));
    for (const char *at = start; at < reader->at && !reader->is_bad; at += tn_utf8_char_length(at, reader->at))
        reader->is_bad = !tn_utf8_char_length(at, reader->at);
    if (reader->is_bad) {
        tn_buffer_cut(out, fields_start);
        tn_buffer_append(out, "bad ", 4);
        tn_buffer_append(out, start, (size_t)(reader->at - start));
    }
    tn_buffer_append(out, "\n", 1);
    if (reader->is_blank || reader->is_unclosed)
        tn_buffer_cut(out, row_start);
    if (reader->at < reader->end)
        reader->at += reader->end - reader->at > 1 && memcmp(reader->at, "\r\n", 2) == 0 ? 2 : 1;
    reader->line++;
}

/* For text with no header and no title, whose first row is sound. */
static void read_plainly(tn_str text, const tn_csv_options *options, transcript *into)
{
    plain_reader reader = {options, text.ptr, text.ptr + text.len, .line = 1};
    while (reader.end > reader.at && reader.end[-1] == '\x1a')
        reader.end--;
    tn_buffer starts = {0};
    while (reader.at < reader.end) {
        size_t start = tn_buffer_size(&into->text);
        plain_read_row(&reader, &into->text);
        into->skipped += reader.is_blank;
        if (tn_buffer_size(&into->text) > start)
            tn_buffer_append(&starts, &start, sizeof start);
    }
    for (uint64_t held = 0; held < options->source->footer && tn_buffer_size(&starts) > 0; held++, into->skipped++) {
        starts.at -= sizeof(size_t);
        tn_buffer_cut(&into->text, tn_load64(starts.at));
    }
    tn_buffer_free(&starts);
    if (reader.is_unclosed)
        tn_buffer_printf(&into->text, "failed\n");
}

/* The reader takes a file's first lines in one piece. These sound rows use them up, so that small chunks cut the rest.
 */
static void add_sound_rows(tn_buffer *text, const tn_csv_options *options, const char *newline)
{
    for (int row = 0; row <= 2 * TN_HEADER_LINES; row++)
        for (uint32_t column = 1; column <= options->source->column_count; column++)
            tn_buffer_printf(text, "x%s", column < options->source->column_count ? options->separator : newline);
}

/* Options for any bits. They point into `source`. */
static tn_csv_options options_from(uint32_t bits, tn_source_options *source)
{
    static const char *const separators[] = {",", ",", ",", "\t", " ", "||", ", ", "\xc2\xa6"};
    static const tn_source_column columns[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};
    *source = (tn_source_options){
        .flow = "rows",
        .columns = columns,
        .column_count = 1 + (bits >> 16 & 3),
        .header = TN_HEADER_NONE,
        .footer = (bits >> 8 & 3) == 0 ? bits >> 10 & 3 : 0,
        .trim = (bits >> 12 & 3) != 0,
        .ragged = (bits >> 14 & 3) == 0,
        .totals = "keep",
        .quiet = true,
    };
    tn_source_resolve(source);
    return (tn_csv_options){
        .source = source,
        .separator = separators[bits & 7],
        .quote = (bits >> 3 & 7) == 0 ? 0 : '"',
        .is_unquoted = (bits >> 3 & 7) == 0,
        .escape = (bits >> 6 & 3) == 0 ? '\\' : 0,
        .blanks = (bits >> 18 & 3) == 0 ? TN_CSV_EMPTY_LINES + (bits >> 20 & 1) : TN_CSV_BARE_ROWS,
    };
}

static bool transcripts_agree(const transcript *a, const transcript *b)
{
    tn_str text = tn_buffer_text(&a->text);
    bool failed = text.len >= 7 && memcmp(text.ptr + text.len - 7, "failed\n", 7) == 0;
    return tn_str_equal(text, tn_buffer_text(&b->text)) && (failed || a->skipped == b->skipped);
}

#endif
