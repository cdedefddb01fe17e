/* The parts of the XML reader: xml_match.c turns parser events into values,
 * xml_rows.c makes rows of them, and xml_source.c hands those out.
 *
 * Each element on the loop's path is a level, from the document (0) down to the
 * row. A column belongs to the deepest level that holds its node. A row starts
 * with its own level's values and moves outward, waiting at each level until
 * that one's values are known and can be added to its end:
 *
 *     [ size ][ line ][ state, packed text ]...      innermost level first */
#ifndef TENON_READ_XML_H
#define TENON_READ_XML_H

#include <tenon/markup.h>
#include <tenon/names.h>
#include <tenon/store.h>
#include <tenon/xml_read.h>

typedef struct xml_row_head {
    uint64_t size, line;
} xml_row_head;

typedef enum xml_state { XML_MISSING, XML_READING, XML_FOUND, XML_REPEATED } xml_state;

typedef struct xml_value {
    const tn_xml_column *column;
    struct xml_level *level;
    struct xml_value *next_of_step;
    uint32_t attribute; /* its target among its node's `attributes` */
    xml_state state;
    uint32_t looseness; /* how many names on the way to it were spelt otherwise than wanted */
    bool ever_found;
    tn_buffer text;
} xml_value;

typedef struct xml_queue {
    tn_store *earlier; /* or NULL */
    tn_buffer latest;
} xml_queue;

typedef struct xml_level {
    xml_value *values;
    uint32_t value_count;
    struct xml_level *outer; /* the next one out that has values, or NULL */
    xml_queue waiting;
    bool has_released; /* rows have gone on while its element is still open */
    tn_buffer packed;
} xml_level;

/* Which steps a tag named when it last stood in some place. Rows are mostly alike, so it tends to stand there again. */
typedef struct xml_sighting {
    char name[120];
    uint32_t step;
    bool is_loose;
} xml_sighting;

enum { XML_SIGHTINGS = 128 };

/* A step's state. At most one open element matches it, since its depth is fixed. */
typedef struct xml_node {
    const tn_xml_step *step;
    tn_names children, attributes;
    uint32_t test;       /* the target, among `attributes`, of the one that it tests */
    uint32_t any_child;  /* the first child step that takes any name, or 0 */
    uint32_t next_alike; /* the next sibling of the same name, or 0 */
    xml_value *texts, *attribute_values;
    xml_level *level; /* if it is on the loop's path */
    uint32_t depth, looseness;
    uint64_t visits;                 /* numbers the elements that it has matched */
    uint64_t position, parent_visit; /* how many it has counted in that visit of its parent */
    size_t text_start;
    xml_sighting *sightings; /* by place among its element's children */
    uint32_t child_count;
} xml_node;

/* What is needed to explain a file that gives nothing. */
typedef struct xml_survey {
    bool is_active;
    tn_buffer path, found; /* "/a/b", and a list of such, each terminated */
    uint32_t found_count, deepest_level, deepest_stranger;
} xml_survey;

typedef struct xml_document {
    tn_markup markup;
    const tn_xml_input *input;
    xml_node *nodes;
    xml_node **open; /* the nodes that open elements match, outermost first */
    uint32_t open_count;
    xml_value *values; /* in the order of a row's */
    xml_level *levels, *row_level;

    uint32_t readers; /* open nodes whose text is wanted */
    tn_buffer text;   /* all text since the first of them opened */
    char name[TN_XML_MAX_NAME + 1 + TN_PADDING];

    uint64_t row_line, row_count;
    xml_queue ready;
    xml_survey survey;
} xml_document;

xml_document *tn_xml_document_open(const tn_xml_input *input);
void tn_xml_document_close(xml_document *document);

void tn_xml_level_begin(xml_level *level);
void tn_xml_level_end(xml_document *document, xml_level *level);
void tn_xml_queue_free(xml_queue *queue);

void tn_xml_survey_enter(xml_document *document, const char *name, const char **attributes);
void tn_xml_survey_leave(xml_document *document);

/* At a document's end: stops it if the paths cannot be the right ones, and warns of a column that never occurred. */
void tn_xml_survey_judge(xml_document *document, const char *file_name);

#endif
