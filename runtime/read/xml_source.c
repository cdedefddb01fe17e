#include <tenon/xml_read.h>

#include <stdlib.h>
#include <tenon/feed.h>
#include <tenon/record.h>
#include <tenon/row_builder.h>

#include "read/xml.h"

typedef struct xml_source {
    tn_source source;
    const tn_xml_input *input;
    tn_feed feed;
    xml_document *document; /* NULL between files */
    bool is_parsed;
    size_t next_block;
    const char **names;
    uint32_t *column_at; /* the column of each value in a packed row */
} xml_source;

typedef struct xml_reader {
    tn_buffer rows, cells;
    tn_origin origin;
    tn_row_builder builder;
} xml_reader;

static bool xml_open_next(xml_source *source)
{
    if (!tn_feed_next_file(&source->feed))
        return false;
    tn_feed_require_whole(&source->feed, "an XML document");
    source->document = tn_xml_document_open(source->input);
    source->is_parsed = false;
    return true;
}

static void xml_parse_more(xml_source *source)
{
    xml_document *document = source->document;
    tn_feed *feed = &source->feed;
    size_t least = TN_MIN(tn_markup_pending(&document->markup), TN_MAX_ROW_BYTES / 16);
    while (tn_feed_rest(feed).len <= least && tn_feed_more(feed))
        continue;
    bool is_sound = tn_markup_parse(&document->markup, tn_feed_rest(feed), feed->has_ended);
    feed->at = tn_buffer_size(&feed->text);
    if (is_sound && feed->has_ended) {
        tn_xml_level_end(document, &document->levels[0]);
        tn_xml_survey_judge(document, feed->name);
    }
    source->is_parsed = !is_sound || feed->has_ended;
}

/* Moves the earliest rows that are ready into `rows`. */
static bool xml_take_ready(xml_source *source, tn_buffer *rows)
{
    xml_queue *ready = &source->document->ready;
    tn_buffer_cut(rows, 0);
    if (ready->earlier) {
        tn_str block = tn_store_block(ready->earlier, source->next_block++, rows);
        if (block.ptr == rows->data)
            tn_buffer_cut(rows, block.len);
        else
            tn_buffer_append(rows, block.ptr, block.len);
        if (source->next_block == tn_store_block_count(ready->earlier)) {
            tn_store_free(ready->earlier);
            ready->earlier = NULL;
            source->next_block = 0;
        }
    } else if (source->is_parsed || tn_buffer_size(&ready->latest) >= tn_limits.chunk_bytes) {
        tn_buffer full = ready->latest;
        ready->latest = *rows;
        *rows = full;
    }
    return tn_buffer_size(rows) > 0;
}

static bool xml_claim(tn_source *base, tn_chunk *chunk)
{
    xml_source *source = (xml_source *)base;
    xml_reader *reader = chunk->reader;
    while (source->document || xml_open_next(source)) {
        reader->origin = source->feed.origin;
        if (xml_take_ready(source, &reader->rows))
            return true;
        if (!source->is_parsed) {
            xml_parse_more(source);
            continue;
        }
        const tn_markup *markup = &source->document->markup;
        if (markup->problem && markup->line)
            tn_chunk_fail(chunk, markup->status, reader->origin + markup->line, "%s", markup->problem);
        else if (markup->problem)
            tn_chunk_fail(chunk, markup->status, 0, "%s: %s", source->feed.name, markup->problem);
        tn_xml_document_close(source->document);
        source->document = NULL;
        if (chunk->failed)
            return true;
    }
    return false;
}

/* Layout is what an indenting writer adds to put text on lines of its own. */
static tn_str xml_trimmed(tn_str text, tn_xml_trim trim)
{
    if (trim == TN_XML_TRIM_NONE)
        return text;
    tn_str bare = tn_without_blanks(text);
    if (bare.len == text.len || trim == TN_XML_TRIM_ALL)
        return bare;
    size_t leading = bare.len ? (size_t)(bare.ptr - text.ptr) : text.len, end = bare.len ? leading + bare.len : 0;
    return memchr(text.ptr, '\n', leading) && memchr(text.ptr + end, '\n', text.len - end) ? bare : text;
}

static const char *xml_add_row(const xml_source *source, xml_reader *reader, const char *at)
{
    const tn_xml_input *input = source->input;
    tn_str *cells = (tn_str *)reader->cells.data;
    uint32_t repeated = UINT32_MAX;
    xml_row_head head;
    at = tn_unpack_value(at, &head, sizeof head);
    for (uint32_t i = 0; i < input->column_count; i++) {
        if (*at == XML_REPEATED)
            repeated = TN_MIN(repeated, source->column_at[i]);
        at = tn_unpack_text(at + 1, &cells[source->column_at[i]]);
    }
    for (uint32_t column = 0; column < input->column_count; column++) {
        tn_str text = xml_trimmed(cells[column], input->columns[column].trim);
        char *room = tn_row_builder_reserve(&reader->builder, text.len);
        tn_row_builder_end_field(&reader->builder, tn_put(room, text), text.len == 0);
    }
    tn_fault fault = {0};
    if (TN_UNLIKELY(repeated != UINT32_MAX)) {
        tn_arena *arena = &reader->builder.arena;
        fault.column = input->columns[repeated].name;
        fault.reason = tn_arena_printf(arena,
                                       "'%s' occurs more than once, first as %s; choose one with an index such as [1] "
                                       "in `at`, or make it the `loop`",
                                       input->columns[repeated].path, tn_arena_quote(arena, cells[repeated]))
                           .ptr;
    }
    tn_row_builder_end_row(&reader->builder, reader->origin + head.line, fault.reason ? &fault : NULL);
    return at;
}

static void xml_fill(tn_source *base, tn_chunk *chunk)
{
    const xml_source *source = (const xml_source *)base;
    xml_reader *reader = chunk->reader;
    tn_buffer_reserve(&reader->cells, source->input->column_count * sizeof(tn_str));
    tn_row_builder_start(&reader->builder, source->input->column_count, source->names);
    for (const char *at = reader->rows.data; at != reader->rows.at;)
        at = xml_add_row(source, reader, at);
    tn_row_builder_finish(&reader->builder, &chunk->parts[chunk->part_count++]);
}

static void xml_free_reader(tn_source *base, void *state)
{
    (void)base;
    xml_reader *reader = state;
    tn_buffer_free(&reader->rows);
    tn_buffer_free(&reader->cells);
    tn_row_builder_free(&reader->builder);
}

static void xml_close(tn_source *base)
{
    xml_source *source = (xml_source *)base;
    tn_feed_close(&source->feed);
    free(source->names);
    free(source->column_at);
    free(source);
}

tn_source *tn_xml_source_open(const tn_xml_input *input)
{
    xml_source *source = tn_alloc(sizeof *source);
    source->source = (tn_source){.reader_size = sizeof(xml_reader),
                                 .claim = xml_claim,
                                 .fill = xml_fill,
                                 .free_reader = xml_free_reader,
                                 .close = xml_close};
    source->input = input;
    source->feed = tn_feed_of(input->file);
    source->names = tn_alloc(input->column_count * sizeof(const char *));
    source->column_at = tn_alloc(input->column_count * sizeof(uint32_t));

    /* Every document packs its values in the same order. */
    xml_document *sample = tn_xml_document_open(input);
    for (uint32_t i = 0; i < input->column_count; i++) {
        source->names[i] = input->columns[i].name;
        source->column_at[i] = (uint32_t)(sample->values[i].column - input->columns);
    }
    tn_xml_document_close(sample);
    return &source->source;
}
