/* Builds a thread's tree of nodes from the input's steps. */
#include <tenon/json/read.h>

#include <stdlib.h>

#include "modules/json/json.h"

void tn_json_parser_forget(json_parser *parser)
{
    for (uint32_t step = 0; step < parser->input->step_count; step++)
        tn_spelling_forget_others(&parser->nodes[step].spelling);
    parser->rows_forgotten = parser->row;
    parser->has_unwanted_keys = false;
}

void tn_json_parser_respell(json_parser *parser, const tn_spelling *spellings)
{
    for (uint32_t index = 0; index < parser->input->step_count; index++) {
        const tn_json_step *step = &parser->input->steps[index];
        json_node *node = &parser->nodes[index];
        tn_names_free(&node->keys);
        node->next_alike = 0;
        if (!step->key)
            continue;
        tn_spelling_take(&node->spelling, spellings ? spellings[index].taken : (tn_str){0});
        uint32_t first = tn_names_add(&parser->nodes[step->parent].keys, node->spelling.taken.ptr, index);
        if (first != index) {
            node->next_alike = parser->nodes[first].next_alike;
            parser->nodes[first].next_alike = index;
        }
    }
}

static uint32_t json_number_field(const tn_json_input *input, uint32_t field, bool has_other_mark)
{
    if (field == TN_JSON_NO_FIELD)
        return field;
    if (field + 1 < input->field_count && !input->fields[field + 1].path)
        return field + 1;
    return input->fields[field].is_number && has_other_mark ? field : TN_JSON_NO_FIELD;
}

/* A field's second step is its path as one flattened key. A node with a rival or a number field is not plain. */
static void json_pair_rivals(json_parser *parser)
{
    json_node **first_of = tn_alloc(parser->input->field_count * sizeof(json_node *));
    for (json_node *node = parser->nodes; node < parser->nodes + parser->input->step_count; node++) {
        if (node->field == TN_JSON_NO_FIELD)
            continue;
        json_node *pair[] = {first_of[node->field], node};
        node->is_plain = !pair[0] && node->number_field == TN_JSON_NO_FIELD;
        if (pair[0])
            tn_buffer_append(&parser->rivals, pair, sizeof pair);
        first_of[node->field] = node;
    }
    free(first_of);
}

/* How many nodes can take one value. Keys that are alike multiply along a path. */
static uint32_t json_most_takers(const json_parser *parser)
{
    uint32_t count = parser->input->step_count, most = 1, *takers = tn_alloc(count * sizeof *takers);
    takers[0] = 1;
    for (uint32_t first = 1; first < count; first++) {
        if (parser->input->steps[first].parent == first)
            takers[first] = 1;
        if (takers[first])
            continue;
        uint64_t product = 0;
        for (uint32_t step = first; step; step = parser->nodes[step].next_alike)
            product += takers[parser->input->steps[first].parent];
        for (uint32_t step = first; step; step = parser->nodes[step].next_alike)
            takers[step] = (uint32_t)TN_MIN(product, count);
        most = TN_MAX(most, takers[first]);
    }
    free(takers);
    return most;
}

void tn_json_parser_open(json_parser *parser, const tn_json_input *input)
{
    const char *mark = input->source->numbers.decimal;
    *parser = (json_parser){.input = input, .nodes = tn_alloc(input->step_count * sizeof(json_node)), .mark = mark};
    bool keeps_numbers = false;
    for (uint32_t index = 0; index < input->step_count; index++) {
        const tn_json_step *step = &input->steps[index];
        json_node *node = &parser->nodes[index], *parent = &parser->nodes[step->parent];
        *node = (json_node){.index = step->index,
                            .field = step->field,
                            .number_field = json_number_field(input, step->field, strcmp(mark, ".") != 0)};
        keeps_numbers |= node->number_field != TN_JSON_NO_FIELD;
        tn_json_start_spelling(&node->spelling, step);
        if (step->parent != index && !step->key) {
            node->next_item = parent->first_item;
            parent->first_item = index;
        }
    }
    tn_json_parser_respell(parser, NULL);
    json_pair_rivals(parser);
    parser->spare_rate = json_most_takers(parser) * (keeps_numbers ? 1 + (uint32_t)strlen(mark) : 1);
}

void tn_json_parser_close(json_parser *parser)
{
    for (uint32_t step = 0; parser->nodes && step < parser->input->step_count; step++) {
        tn_names_free(&parser->nodes[step].keys);
        tn_spelling_free(&parser->nodes[step].spelling);
    }
    tn_buffer_free(&parser->rivals);
    free(parser->nodes);
}
