#include <tenon/xml_read.h>

#include <expat.h>
#include <stdlib.h>

#include "read/xml.h"

/* The local part of a name, as padded text. One too long to be wanted is cut where it can match nothing. */
TN_INLINE tn_str xml_local_name(xml_document *document, const char *name)
{
    size_t size = 0;
    for (; *name; name++) {
        document->name[size] = *name;
        size = *name == TN_MARKUP_SEPARATOR ? 0 : TN_MIN(size + 1, TN_XML_MAX_NAME + 1);
    }
    return (tn_str){document->name, size};
}

static bool xml_in_namespace(const char *name, const char *uri)
{
    size_t size = strlen(uri);
    return (size_t)(tn_markup_local_name(name) - name) == size + (size > 0) && memcmp(name, uri, size) == 0;
}

/* The value of the attribute that best fits `wanted`. Adds one to `looseness` if it is spelt otherwise. */
static const char *xml_find_attribute(xml_document *document, xml_node *node, const char **attributes,
                                      tn_xml_name wanted, uint32_t target, uint32_t *looseness)
{
    const char *found = NULL;
    int best = 0;
    for (; *attributes; attributes += 2) {
        tn_str local = xml_local_name(document, attributes[0]);
        const tn_name_match *match = tn_names_find(&node->attributes, local);
        if (match->target != target)
            continue;
        bool is_plain = !attributes[0][local.len];
        if (wanted.uri ? !xml_in_namespace(attributes[0], wanted.uri)
                       : !is_plain && !strncmp(attributes[0], "xmlns:", 6))
            continue;
        int fit = 1 + is_plain + 2 * !match->is_loose;
        if (fit == 4)
            return attributes[1];
        if (fit > best) {
            best = fit;
            found = attributes[1];
        }
    }
    *looseness += best <= 2;
    return found;
}

/* Whether a node that was just met gives `value` its text. An exact spelling displaces a loose one. */
TN_INLINE bool xml_accepts(xml_document *document, xml_value *value, uint32_t looseness)
{
    if (TN_UNLIKELY(value->state != XML_MISSING)) {
        if (looseness > value->looseness)
            return false;
        if (value->level->has_released)
            tn_markup_stop(&document->markup, TN_EXIT_DATA,
                           "column '%s': '%s' occurs again, after rows have taken its first value; choose one with [1]",
                           value->column->name, value->column->path);
        if (looseness == value->looseness) {
            value->state = XML_REPEATED;
            return false;
        }
        tn_buffer_cut(&value->text, 0);
    }
    value->looseness = looseness;
    value->ever_found = true;
    return true;
}

static void xml_on_text(void *subject, const char *text, int size)
{
    xml_document *document = subject;
    if (TN_UNLIKELY(tn_buffer_size(&document->text) > TN_MAX_ROW_BYTES))
        tn_markup_stop(&document->markup, TN_EXIT_LIMIT, "a value is longer than the limit of %zu MiB",
                       TN_MAX_ROW_BYTES >> 20);
    else
        memcpy(tn_buffer_push(&document->text, (size_t)size), text, (size_t)size);
}

static void xml_open_node(xml_document *document, xml_node *node, const char **attributes)
{
    document->open[document->open_count++] = node;
    node->visits++;
    node->child_count = 0;
    if (node->level) {
        tn_xml_level_begin(node->level);
        document->survey.deepest_level = TN_MAX(document->survey.deepest_level, node->depth);
        if (node->level == document->row_level)
            document->row_line = XML_GetCurrentLineNumber(document->markup.parser);
    }
    for (xml_value *value = node->attribute_values; value; value = value->next_of_step) {
        uint32_t looseness = node->looseness;
        const char *text =
            xml_find_attribute(document, node, attributes, value->column->attribute, value->attribute, &looseness);
        if (text && xml_accepts(document, value, looseness)) {
            tn_buffer_append(&value->text, text, strlen(text));
            value->state = XML_FOUND;
        }
    }
    if (!node->texts)
        return;
    for (xml_value *value = node->texts; value; value = value->next_of_step)
        if (xml_accepts(document, value, node->looseness))
            value->state = XML_READING;
    node->text_start = tn_buffer_size(&document->text);
    if (!document->readers++)
        XML_SetCharacterDataHandler(document->markup.parser, xml_on_text);
}

TN_INLINE void xml_take_text(xml_document *document, const xml_node *node)
{
    tn_str text = tn_buffer_text(&document->text);
    text = (tn_str){text.ptr + node->text_start, text.len - node->text_start};
    for (xml_value *value = node->texts; value; value = value->next_of_step) {
        if (value->state == XML_READING) {
            tn_put(tn_buffer_push(&value->text, text.len), text);
            value->state = XML_FOUND;
        }
    }
    if (!--document->readers) {
        tn_buffer_cut(&document->text, 0);
        XML_SetCharacterDataHandler(document->markup.parser, NULL);
    }
}

static bool xml_passes_tests(xml_document *document, xml_node *node, const xml_node *parent, const char **attributes)
{
    const tn_xml_step *step = node->step;
    if (step->test.local) {
        const char *value = xml_find_attribute(document, node, attributes, step->test, node->test, &node->looseness);
        if (!value || (step->test_value && strcmp(value, step->test_value) != 0))
            return false;
    }
    node->position = node->parent_visit == parent->visits ? node->position + 1 : 1;
    node->parent_visit = parent->visits;
    return !step->position || node->position == step->position;
}

/* Tries the steps of one name. Returns whether the element has that name, even if it fails their tests. */
TN_INLINE bool xml_try_steps(xml_document *document, const xml_node *parent, uint32_t step, bool is_loose,
                             const char *name, const char **attributes)
{
    bool is_named = false;
    for (; step; step = document->nodes[step].next_alike) {
        xml_node *node = &document->nodes[step];
        if (node->step->name.uri && !xml_in_namespace(name, node->step->name.uri))
            continue;
        is_named = true;
        node->looseness = parent->looseness + is_loose;
        if (!(node->step->position || node->test) || xml_passes_tests(document, node, parent, attributes))
            xml_open_node(document, node, attributes);
    }
    return is_named;
}

TN_INLINE const xml_sighting *xml_sight(xml_document *document, xml_node *parent, const char *name)
{
    xml_sighting *sighting = &parent->sightings[TN_MIN(parent->child_count, XML_SIGHTINGS - 1)];
    parent->child_count++;
    if (TN_UNLIKELY(strcmp(sighting->name, name) != 0)) {
        const tn_name_match *match = tn_names_find(&parent->children, xml_local_name(document, name));
        sighting->step = match->target;
        sighting->is_loose = match->is_loose;
        if (!memccpy(sighting->name, name, '\0', sizeof sighting->name))
            sighting->name[0] = '\0';
    }
    return sighting;
}

static void xml_on_start(void *subject, const char *name, const char **attributes)
{
    xml_document *document = subject;
    tn_markup_enter(&document->markup);
    if (TN_UNLIKELY(document->survey.is_active))
        tn_xml_survey_enter(document, name, attributes);
    uint32_t depth = document->markup.depth;
    bool is_named = false, is_beside_loop = false;
    for (uint32_t i = document->open_count; i > 0 && document->open[i - 1]->depth == depth - 1; i--) {
        xml_node *parent = document->open[i - 1];
        if (parent->sightings) {
            const xml_sighting *sighting = xml_sight(document, parent, name);
            is_named |= xml_try_steps(document, parent, sighting->step, sighting->is_loose, name, attributes);
        }
        if (TN_UNLIKELY(parent->any_child))
            is_named |= xml_try_steps(document, parent, parent->any_child, false, name, attributes);
        is_beside_loop |= parent->level != NULL;
    }
    if (is_beside_loop && !is_named)
        document->survey.deepest_stranger = TN_MAX(document->survey.deepest_stranger, depth);
}

static void xml_on_end(void *subject, const char *name)
{
    (void)name;
    xml_document *document = subject;
    if (TN_UNLIKELY(document->survey.is_active))
        tn_xml_survey_leave(document);
    uint32_t depth = document->markup.depth--;
    while (document->open[document->open_count - 1]->depth == depth) {
        xml_node *node = document->open[--document->open_count];
        if (node->texts)
            xml_take_text(document, node);
        if (node->level && !document->markup.problem)
            tn_xml_level_end(document, node->level);
    }
}

static void xml_link_steps(xml_document *document)
{
    const tn_xml_input *input = document->input;
    for (uint32_t index = 1; index < input->step_count; index++) {
        const tn_xml_step *step = &input->steps[index];
        xml_node *node = &document->nodes[index], *parent = &document->nodes[step->parent];
        *node = (xml_node){.step = step, .depth = parent->depth + 1};
        if (step->test.local)
            node->test = tn_names_add(&node->attributes, step->test.local, UINT32_MAX);
        if (step->name.local && !parent->sightings)
            parent->sightings = tn_alloc(XML_SIGHTINGS * sizeof(xml_sighting));
        if (!step->name.local && !parent->any_child)
            parent->any_child = index;
        uint32_t first =
            step->name.local ? tn_names_add(&parent->children, step->name.local, index) : parent->any_child;
        if (first != index) {
            node->next_alike = document->nodes[first].next_alike;
            document->nodes[first].next_alike = index;
        }
    }
}

static xml_level *xml_level_of(const xml_document *document, uint32_t step)
{
    while (!document->nodes[step].level)
        step = document->input->steps[step].parent;
    return document->nodes[step].level;
}

static void xml_link_columns(xml_document *document)
{
    const tn_xml_input *input = document->input;
    xml_value *value = document->values;
    xml_level *inner = NULL;
    for (uint32_t depth = document->nodes[input->loop].depth + 1; depth-- > 0;) {
        xml_level *level = &document->levels[depth];
        level->values = value;
        for (uint32_t index = 0; index < input->column_count; index++) {
            const tn_xml_column *column = &input->columns[index];
            if (xml_level_of(document, column->step) != level)
                continue;
            xml_node *node = &document->nodes[column->step];
            xml_value **list = column->attribute.local ? &node->attribute_values : &node->texts;
            *value = (xml_value){.column = column, .level = level, .next_of_step = *list};
            if (column->attribute.local)
                value->attribute = tn_names_add(&node->attributes, column->attribute.local, index + 1);
            *list = value++;
            level->value_count++;
        }
        if (inner && level->value_count)
            inner->outer = level;
        if (!inner || level->value_count)
            inner = level;
    }
}

xml_document *tn_xml_document_open(const tn_xml_input *input)
{
    xml_document *document = tn_alloc(sizeof *document);
    document->input = input;
    document->nodes = tn_alloc(input->step_count * sizeof(xml_node));
    document->open = tn_alloc(input->step_count * sizeof(xml_node *));
    document->values = tn_alloc(input->column_count * sizeof(xml_value));
    xml_link_steps(document);

    uint32_t loop_depth = document->nodes[input->loop].depth;
    document->levels = tn_alloc(((size_t)loop_depth + 1) * sizeof(xml_level));
    document->row_level = &document->levels[loop_depth];
    for (uint32_t step = input->loop; !document->nodes[step].level; step = input->steps[step].parent)
        document->nodes[step].level = &document->levels[document->nodes[step].depth];
    xml_link_columns(document);

    document->open[document->open_count++] = &document->nodes[0];
    document->survey.is_active = true;
    tn_markup_open(&document->markup, input->file->encoding != NULL, input->uses_namespaces);
    XML_SetElementHandler(document->markup.parser, xml_on_start, xml_on_end);
    return document;
}

void tn_xml_document_close(xml_document *document)
{
    for (xml_level *level = document->levels; level <= document->row_level; level++) {
        tn_xml_queue_free(&level->waiting);
        tn_buffer_free(&level->packed);
    }
    for (uint32_t column = 0; column < document->input->column_count; column++)
        tn_buffer_free(&document->values[column].text);
    for (uint32_t step = 0; step < document->input->step_count; step++) {
        free(document->nodes[step].sightings);
        tn_names_free(&document->nodes[step].children);
        tn_names_free(&document->nodes[step].attributes);
    }
    tn_xml_queue_free(&document->ready);
    tn_buffer_free(&document->text);
    tn_buffer_free(&document->survey.path);
    tn_buffer_free(&document->survey.found);
    tn_markup_close(&document->markup);
    free(document->levels);
    free(document->values);
    free(document->open);
    free(document->nodes);
    free(document);
}
