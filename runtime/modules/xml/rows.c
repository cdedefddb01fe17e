/* Makes rows of the collected values, and holds them until their ancestors' values are known. */
#include <tenon/xml/read.h>

#include <tenon/base/record.h>

#include "modules/xml/xml.h"

void tn_xml_level_begin(xml_level *level)
{
    for (uint32_t i = 0; i < level->value_count; i++) {
        level->values[i].state = XML_MISSING;
        tn_buffer_cut(&level->values[i].text, 0);
    }
    level->waiting.has_released = false;
    level->undecided = 0;
}

static void xml_pack_values(const tn_row_queue *waiting, tn_buffer *out)
{
    const xml_level *level = (const xml_level *)waiting;
    for (const xml_value *value = level->values; value < level->values + level->value_count; value++) {
        tn_str text = tn_buffer_text(&value->text);
        char *at = tn_buffer_reserve(out, 1 + tn_packed_size(text.len));
        *at = (char)value->state;
        out->at = tn_pack_text(at + 1, text, false);
    }
}

static bool xml_has_values(const tn_row_queue *waiting)
{
    const xml_level *level = (const xml_level *)waiting;
    for (const xml_value *value = level->values; value < level->values + level->value_count; value++)
        if (value->state < XML_FOUND && !value->is_own_attribute)
            return false;
    return !level->undecided;
}

void tn_xml_level_hold_rows(xml_level *level, tn_row_queue *outer)
{
    level->waiting = (tn_row_queue){.outer = outer, .has_values = xml_has_values, .pack_values = xml_pack_values};
}

void tn_xml_level_end(xml_document *document, xml_level *level)
{
    tn_row_queue *outer = level->waiting.outer;
    document->row_count += level == document->row_level;
    if (level->undecided) {
        tn_row_queue_empty(&level->waiting);
    } else if (level == document->row_level) {
        const size_t start = tn_row_queue_begin_row(outer);
        xml_pack_values(&level->waiting, &outer->latest);
        tn_row_queue_end_row(outer, start, document->row_line);
    } else if (outer) {
        tn_row_queue_release(&level->waiting);
    }
}
