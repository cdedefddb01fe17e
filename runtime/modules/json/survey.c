/* Settles how a JSON file spells each key.
 *
 * A thread parses its chunk with the spellings that it used last. The chunks then come here in order, and are
 * parsed again if those spellings may be wrong. The rows of the file's head settle the spellings together, and
 * later rows one by one, so that the outcome does not depend on where chunks end. */
#include <tenon/json/read.h>

#include <stdlib.h>

#include "modules/json/json.h"

static void json_survey_reset(json_survey *survey)
{
    for (uint32_t step = 0; step < survey->input->step_count; step++)
        tn_json_start_spelling(&survey->spellings[step], &survey->input->steps[step]);
    memset(survey->found, false, survey->input->field_count);
    free(survey->first_row);
    survey->first_row = NULL;
    survey->is_past_head = survey->has_unwanted_keys = false;
}

void tn_json_survey_open(json_survey *survey, const tn_json_input *input)
{
    *survey = (json_survey){.input = input,
                            .spellings = tn_alloc(input->step_count * sizeof(tn_spelling)),
                            .found = tn_alloc(input->field_count)};
    json_survey_reset(survey);
}

void tn_json_survey_close(json_survey *survey)
{
    for (uint32_t step = 0; step < survey->input->step_count; step++)
        tn_spelling_free(&survey->spellings[step]);
    free(survey->spellings);
    free(survey->found);
    free(survey->first_row);
}

bool tn_json_survey_agrees(const json_survey *survey, const json_parser *parser)
{
    for (uint32_t step = 1; step < survey->input->step_count; step++) {
        const tn_spelling *known = &survey->spellings[step], *assumed = &parser->nodes[step].spelling;
        if (assumed->other.ptr && (!known->taken.ptr || known->is_loose || assumed->is_loose))
            return false;
        if (tn_json_was_met(parser, step) && known->taken.ptr && !tn_str_equal(known->taken, assumed->taken))
            return false;
    }
    return true;
}

static void json_survey_keep_met(json_survey *survey, const json_parser *parser)
{
    for (uint32_t step = 0; step < survey->input->step_count; step++) {
        tn_spelling *known = &survey->spellings[step];
        if (!tn_json_was_met(parser, step))
            continue;
        known->is_met = true;
        if (known->wanted && !known->taken.ptr)
            tn_spelling_take(known, parser->nodes[step].spelling.taken);
    }
}

static void json_survey_parse(json_parser *parser, uint32_t first, uint32_t end)
{
    tn_json_parser_forget(parser);
    for (uint32_t row = first; row < end; row++) {
        char *spare = parser->spare;
        tn_json_parse_row(parser, parser->text + parser->index->starts[row]);
        parser->spare = spare;
    }
}

/* Takes a loose spelling for each key that the rows have in no other. Returns a problem, or NULL. */
static const char *json_survey_settle_rows(json_survey *survey, json_parser *parser, uint32_t first, uint32_t end,
                                           tn_arena *arena)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        json_survey_parse(parser, first, end);
        json_survey_keep_met(survey, parser);
        for (uint32_t step = 1; step < survey->input->step_count; step++) {
            tn_spelling *known = &survey->spellings[step];
            tn_str other = parser->nodes[step].spelling.other;
            if (other.ptr && known->is_loose)
                return tn_spelling_clash(known, other, arena);
            if (!other.ptr || known->taken.ptr)
                continue;
            if (survey->is_past_head && tn_input_splits(survey->input->file))
                return tn_arena_printf(arena,
                                       "%s may stand for '%s', unless another shard has that; spell the one that is "
                                       "meant as the file does, and set exact_names = true",
                                       tn_arena_quote(arena, other), known->wanted)
                    .ptr;
            tn_spelling_take(known, other);
            has_changed = true;
        }
        if (has_changed)
            tn_json_parser_respell(parser, survey->spellings);
    }
    return NULL;
}

void tn_json_survey_settle(json_survey *survey, json_parser *parser, tn_chunk *chunk, tn_origin origin)
{
    const tn_row_builder *index = parser->index;
    uint32_t head = 0;
    while (!survey->is_past_head && head < index->count && index->ends[head] < TN_NAMES_HEAD)
        head++;
    tn_json_parser_respell(parser, survey->spellings);
    for (uint32_t first = 0, end; first < index->count; first = end) {
        end = TN_MAX(head, first + 1);
        const char *problem = json_survey_settle_rows(survey, parser, first, end, &chunk->eval.arena);
        survey->is_past_head = true;
        if (problem && end > first + 1)
            tn_chunk_fail(chunk, TN_EXIT_DATA, 0, "%s: %s", tn_origin_name(origin).ptr, problem);
        else if (problem)
            tn_chunk_fail(chunk, TN_EXIT_DATA, origin + index->lines[first], "%s", problem);
        if (problem)
            return;
    }
}

void tn_json_survey_add(json_survey *survey, const json_parser *parser, const tn_rows *rows, tn_arena *arena)
{
    json_survey_keep_met(survey, parser);
    for (uint32_t step = 0; step < survey->input->step_count; step++) {
        const json_node *node = &parser->nodes[step];
        tn_spelling_merge(&survey->spellings[step], &node->spelling);
        if (node->field != TN_JSON_NO_FIELD && tn_json_was_met(parser, step))
            survey->found[node->field] = true;
    }
    for (uint32_t i = 0; i < survey->input->choice_count; i++)
        survey->found[survey->input->choices[i].to] |= tn_json_was_met(parser, survey->input->choices[i].step);
    for (uint32_t row = 0; row < rows->count && !survey->first_row; row++)
        if (!rows->faults || !rows->faults[row])
            survey->first_row = tn_format("%s", tn_arena_quote(arena, rows->spelling(rows, row, NULL)));
    survey->has_unwanted_keys |= parser->has_unwanted_keys;
    survey->is_past_head = true;
}

static const char *json_survey_problem(const json_survey *survey, const char *file_name, tn_arena *arena)
{
    const tn_json_input *input = survey->input;
    for (uint32_t step = 1; step < input->step_count; step++) {
        uint32_t field = input->steps[step].field;
        if (field != TN_JSON_NO_FIELD && survey->found[field] && !survey->spellings[step].is_met)
            continue;
        const char *problem = tn_spelling_judge(&survey->spellings[step], file_name, arena);
        if (problem)
            return problem;
    }
    if (!survey->has_unwanted_keys || memchr(survey->found, true, input->field_count))
        return NULL;
    return tn_arena_printf(arena,
                           "no column occurs in any row, such as %s; name the rows' array in `loop`, or give the "
                           "columns an `at`",
                           survey->first_row)
        .ptr;
}

void tn_json_survey_judge(json_survey *survey, tn_chunk *chunk, const char *file_name)
{
    const tn_json_input *input = survey->input;
    bool is_telling = survey->first_row && !chunk->failed;
    const char *problem = is_telling ? json_survey_problem(survey, file_name, &chunk->eval.arena) : NULL;
    if (problem)
        tn_chunk_fail(chunk, TN_EXIT_DATA, 0, "%s: %s", file_name, problem);
    is_telling &= !problem && !tn_input_splits(input->file);
    for (uint32_t field = 0; is_telling && field < input->field_count; field++)
        if (!survey->found[field] && input->fields[field].path && !input->fields[field].is_optional)
            tn_warn("%s: column '%s' is null in every row, since '%s' never occurs; give it an `at` if it has "
                    "another path",
                    file_name, input->fields[field].column, input->fields[field].path);
    json_survey_reset(survey);
}
