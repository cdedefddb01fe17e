/* An element's content test is settled only by what it holds, which may come after the values that are wanted. So those
 * are read as if it were the first element to match, and at its end they are either kept or undone. */
#include <tenon/xml/read.h>

#include "modules/xml/xml.h"

static void xml_swap_saved(xml_saved_value *saved)
{
    xml_value *value = saved->value;
    const xml_saved_value present = {value, value->state, value->ever_found, value->text};
    value->state = saved->state;
    value->ever_found = saved->ever_found;
    value->text = saved->text;
    *saved = present;
}

static xml_level *xml_level_around(const xml_document *document, const xml_node *node)
{
    return tn_xml_level_of(document, (uint32_t)(node - document->nodes));
}

void tn_xml_choice_begin(xml_document *document, xml_node *node)
{
    node->has_passed = node->is_chosen = false;
    xml_level_around(document, node)->undecided++;
    for (xml_saved_value *saved = (void *)node->saved.data; saved != (void *)node->saved.at; saved++) {
        *saved = (xml_saved_value){.value = saved->value, .state = XML_MISSING, .text = saved->text};
        tn_buffer_cut(&saved->text, 0);
        xml_swap_saved(saved);
    }
}

void tn_xml_choice_pass(xml_document *document, xml_node *node)
{
    if (node->has_passed)
        return;
    node->has_passed = true;
    node->is_chosen = tn_xml_count_position(node, &document->nodes[node->step->parent]);
    if (node->level)
        node->level->undecided -= node->is_chosen;
}

/* A level that is still undecided at its end drops its rows. */
void tn_xml_choice_end(xml_document *document, xml_node *node)
{
    if (!node->level)
        xml_level_around(document, node)->undecided--;
    for (xml_saved_value *saved = (void *)node->saved.data; saved != (void *)node->saved.at; saved++) {
        const bool is_found = node->is_chosen && saved->value->state != XML_MISSING;
        if (is_found && saved->state == XML_MISSING)
            continue;
        xml_swap_saved(saved);
        if (is_found)
            tn_xml_repeat(document, saved->value);
    }
}
