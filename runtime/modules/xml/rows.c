/* Makes rows of the collected values, and holds them until their ancestors' values are known. */
#include <tenon/xml/read.h>

#include <tenon/base/record.h>

#include "modules/xml/xml.h"

/* Rows wait for their ancestor's end, in case one of its values repeats, until
 * they fill this much. It is fixed, so that the outcome is the same on any machine. */
enum { XML_MOST_WAITING = 256 << 10, XML_MOST_READY = 2 << 20 };

void tn_xml_queue_free(xml_queue *queue)
{
    if (queue->earlier)
        tn_store_free(queue->earlier);
    tn_buffer_free(&queue->latest);
    *queue = (xml_queue){0};
}

static void xml_queue_store(xml_queue *queue)
{
    if (!queue->earlier)
        queue->earlier = tn_store_new();
    tn_store_append(queue->earlier, tn_buffer_text(&queue->latest));
    tn_buffer_cut(&queue->latest, 0);
}

void tn_xml_level_begin(xml_level *level)
{
    for (uint32_t i = 0; i < level->value_count; i++) {
        level->values[i].state = XML_MISSING;
        tn_buffer_cut(&level->values[i].text, 0);
    }
    level->has_released = false;
}

static void xml_pack_values(const xml_level *level, tn_buffer *out)
{
    for (const xml_value *value = level->values; value < level->values + level->value_count; value++) {
        tn_str text = tn_buffer_text(&value->text);
        char *at = tn_buffer_reserve(out, 1 + tn_packed_size(text.len));
        *at = (char)value->state;
        out->at = tn_pack_text(at + 1, text, false);
    }
}

/* An ancestor's own attribute is known from the start, even where it is missing. */
static bool xml_values_known(const xml_document *document, const xml_level *level)
{
    for (const xml_value *value = level->values; value < level->values + level->value_count; value++) {
        bool is_own_attribute = value->column->attribute.local && document->nodes[value->column->step].level;
        if (value->state < XML_FOUND && !is_own_attribute)
            return false;
    }
    return true;
}

static void xml_release(xml_document *document, xml_level *level);

static tn_buffer *xml_next_stop(xml_document *document, const xml_level *level)
{
    return level->outer ? &level->outer->waiting.latest : &document->ready.latest;
}

/* Keeps the queue after `level` from growing in memory. */
static void xml_flush(xml_document *document, const xml_level *level)
{
    size_t size = tn_buffer_size(xml_next_stop(document, level));
    if (size < (level->outer ? XML_MOST_WAITING : XML_MOST_READY))
        return;
    if (!level->outer)
        xml_queue_store(&document->ready);
    else if (xml_values_known(document, level->outer))
        xml_release(document, level->outer);
    else
        xml_queue_store(&level->outer->waiting);
}

static void xml_pass_on(xml_document *document, const xml_level *level, tn_str rows)
{
    tn_str values = tn_buffer_text(&level->packed);
    for (const char *row = rows.ptr; row < rows.ptr + rows.len;) {
        xml_row_head head;
        tn_str body = {tn_unpack_value(row, &head, sizeof head), 0};
        body.len = head.size - sizeof head;
        row += head.size;
        head.size += values.len;
        char *at = tn_buffer_push(xml_next_stop(document, level), head.size);
        tn_put(tn_put(tn_pack_value(at, &head, sizeof head), body), values);
        xml_flush(document, level);
    }
}

static void xml_release(xml_document *document, xml_level *level)
{
    xml_queue *waiting = &level->waiting;
    tn_buffer_cut(&level->packed, 0);
    xml_pack_values(level, &level->packed);
    if (waiting->earlier) {
        tn_buffer spare = {0};
        for (size_t block = 0; block < tn_store_block_count(waiting->earlier); block++)
            xml_pass_on(document, level, tn_store_block(waiting->earlier, block, &spare));
        tn_buffer_free(&spare);
        tn_store_free(waiting->earlier);
        waiting->earlier = NULL;
    }
    xml_pass_on(document, level, tn_buffer_text(&waiting->latest));
    tn_buffer_cut(&waiting->latest, 0);
    level->has_released = true;
}

void tn_xml_level_end(xml_document *document, xml_level *level)
{
    if (level != document->row_level) {
        if (level->value_count)
            xml_release(document, level);
        return;
    }
    tn_buffer *out = xml_next_stop(document, level);
    size_t start = tn_buffer_size(out);
    tn_buffer_push(out, sizeof(xml_row_head));
    xml_pack_values(level, out);
    xml_row_head head = {tn_buffer_size(out) - start, document->row_line};
    memcpy(out->data + start, &head, sizeof head);
    document->row_count++;
    xml_flush(document, level);
}
