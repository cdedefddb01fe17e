/* Streams rows out of XML documents.
 *
 * The generator merges the loop's path and every column's into one tree of
 * steps. Step 0 is the document, and a parent stands before its children. */
#ifndef TENON_XML_READ_H
#define TENON_XML_READ_H

#include <tenon/io/file.h>
#include <tenon/source/source.h>

#define TN_XML_MAX_NAME 255

typedef struct tn_xml_name {
    const char *local; /* NULL for none, or in a step for any */
    const char *uri;   /* NULL matches in any namespace */
    bool is_exact;     /* it matches in no other letter case */
} tn_xml_name;

typedef struct tn_xml_step {
    uint32_t parent;
    tn_xml_name name;
    uint32_t position;      /* [n], counted among those that pass the test; 0 for any */
    tn_xml_name test;       /* [@test='test_value'] */
    const char *test_value; /* NULL where the attribute need only be there */

    /* [code='START'] gives the step a content test, and gives it a child step `code` that decides that. */
    bool has_content_test;
    uint32_t decides; /* 0, or the step whose test is passed once this one matches, which may be itself */
    const char *text; /* that it must have for that, or NULL for any */
} tn_xml_step;

/* One path of a declared column. */
typedef struct tn_xml_column {
    const char *name, *path; /* as the spec spells them */
    uint32_t step;
    tn_xml_name attribute; /* or else the element's text */
    bool drops_layout;     /* takes text that stands on lines of its own without them, even with no `trim` */
    bool is_text;          /* so it can be empty without being null */
    bool is_optional;      /* a file may lack it with no warning */
    bool is_fallback;      /* it is the same column's as the one before, for the rows that lack that */
} tn_xml_column;

typedef struct tn_xml_input {
    const tn_file *file;
    const tn_source_options *source;
    const char *loop_path;
    uint32_t loop; /* the step that each row matches */
    const tn_xml_step *steps;
    const tn_xml_column *columns;
    uint32_t step_count, column_count;
    bool uses_namespaces;
} tn_xml_input;

tn_source *tn_xml_source_open(const tn_xml_input *input);

#endif
