/* Notes the paths that a document has, to explain why the spec's paths found nothing. */
#include <tenon/xml/read.h>

#include <stdlib.h>

#include "modules/xml/xml.h"

enum { XML_MOST_NOTED = 200, XML_MOST_SHOWN = 20, XML_LONGEST_NOTED = 1000 };

static void xml_survey_note(xml_survey *survey)
{
    tn_str path = tn_buffer_text(&survey->path);
    for (const char *at = survey->found.data; at != survey->found.at; at += strlen(at) + 1)
        if (strlen(at) == path.len && memcmp(at, path.ptr, path.len) == 0)
            return;
    if (path.len > XML_LONGEST_NOTED)
        return;
    tn_buffer_append(&survey->found, path.ptr, path.len);
    tn_buffer_append(&survey->found, "", 1);
    survey->found_count++;
}

static void xml_survey_descend(xml_survey *survey, const char *mark, const char *name)
{
    name = tn_markup_local_name(name);
    tn_buffer_append(&survey->path, mark, strlen(mark));
    tn_buffer_append(&survey->path, name, strlen(name));
    xml_survey_note(survey);
}

void tn_xml_survey_leave(xml_document *document)
{
    tn_buffer *path = &document->survey.path;
    path->at = memrchr(path->data, '/', tn_buffer_size(path));
}

static bool xml_any_value_found(const xml_document *document)
{
    for (uint32_t i = 0; i < document->input->column_count; i++)
        if (document->values[i].ever_found)
            return true;
    return false;
}

void tn_xml_survey_enter(xml_document *document, const char *name, const char **attributes)
{
    xml_survey *survey = &document->survey;
    xml_survey_descend(survey, "/", name);
    for (; *attributes && survey->found_count < XML_MOST_NOTED; attributes += 2) {
        xml_survey_descend(survey, "/@", attributes[0]);
        tn_xml_survey_leave(document);
    }
    if (survey->found_count >= XML_MOST_NOTED || (document->row_count && xml_any_value_found(document)))
        survey->is_active = false;
}

/* The paths whose depth is within the bounds. */
static char *xml_survey_list(const xml_survey *survey, uint32_t least, uint32_t most, bool with_attributes)
{
    tn_buffer list = {0};
    unsigned count = 0;
    for (const char *path = survey->found.data; path != survey->found.at; path += strlen(path) + 1) {
        uint32_t depth = 0;
        for (const char *at = path; *at; at++)
            depth += *at == '/';
        if (depth >= least && depth <= most && (with_attributes || !strchr(path, '@')) && ++count <= XML_MOST_SHOWN + 1)
            tn_buffer_printf(&list, "%s%s", count > 1 ? ", " : "", count > XML_MOST_SHOWN ? "..." : path);
    }
    char *text = tn_format("%.*s", (int)tn_buffer_size(&list), tn_buffer_text(&list).ptr);
    tn_buffer_free(&list);
    return text;
}

static void xml_warn_of_absent(const xml_document *document, const char *file_name)
{
    const tn_xml_input *input = document->input;
    bool *is_found = tn_alloc(input->column_count);
    for (uint32_t i = 0; i < input->column_count; i++) {
        const tn_xml_column *first = document->values[i].column;
        while (first->is_fallback)
            first--;
        is_found[first - input->columns] |= document->values[i].ever_found;
    }
    for (const tn_xml_column *column = input->columns; column < input->columns + input->column_count; column++)
        if (!is_found[column - input->columns] && !column->is_fallback && !column->is_optional)
            tn_warn("%s: column '%s' is null in every row, since '%s' never occurs; give it an `at` if it has "
                    "another path",
                    file_name, column->name, column->path);
    free(is_found);

    for (uint32_t step = 1; step < input->step_count; step++) {
        const xml_node *decided = &document->nodes[input->steps[step].decides];
        if (input->steps[step].text && decided->level && !document->nodes[step].match_count)
            tn_warn("%s: loop = \"%s\" gives no rows, since the element that it tests never occurs", file_name,
                    input->loop_path);
    }
}

void tn_xml_survey_judge(xml_document *document, const char *file_name)
{
    const tn_xml_input *input = document->input;
    const xml_survey *survey = &document->survey;
    uint32_t loop_depth = document->nodes[input->loop].depth;
    char *found = NULL;
    if (!document->row_count && survey->deepest_unmatched == survey->deepest_level + 1) {
        found = xml_survey_list(survey, 1, loop_depth + 1, false);
        tn_markup_stop(&document->markup, TN_EXIT_DATA, "loop = \"%s\" matches nothing%s; the file has %s",
                       input->loop_path, input->uses_namespaces ? " in the namespaces given" : "", found);
    } else if (document->row_count && !xml_any_value_found(document) && survey->deepest_unmatched > loop_depth) {
        found = xml_survey_list(survey, loop_depth, UINT32_MAX, true);
        tn_markup_stop(&document->markup, TN_EXIT_DATA,
                       "no column occurs in any '%s'; correct `loop`, or give the columns an `at`: the file has %s",
                       input->loop_path, found);
    }
    tn_arena arena = {0};
    for (uint32_t i = 0; i < tn_xml_spelling_count(input) && document->row_count && !found; i++) {
        const char *problem = tn_spelling_judge(&document->spellings[i], file_name, &arena);
        if (problem)
            tn_markup_stop(&document->markup, TN_EXIT_DATA, "%s", found = tn_format("%s", problem));
    }
    tn_arena_free(&arena);
    if (document->row_count && !found)
        xml_warn_of_absent(document, file_name);
    if (found)
        document->markup.line = 0;
    free(found);
}
