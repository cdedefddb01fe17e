/* Reads rows from JSON Lines, from arrays, and from streams of JSON values.
 *
 * The generator merges the columns' paths into one tree of steps. Step 0 is
 * the row, and a parent stands before its children. */
#ifndef TENON_JSON_READ_H
#define TENON_JSON_READ_H

#include <tenon/io/file.h>
#include <tenon/source/source.h>

#define TN_JSON_MAX_DEPTH 1000
#define TN_JSON_NO_FIELD UINT32_MAX

typedef struct tn_json_step {
    uint32_t parent;
    const char *key; /* or NULL for an array's item */
    uint32_t index;  /* of that item, from 0 */
    uint32_t field;  /* the one that takes the value here */
    bool is_exact;   /* the key matches in no other letter case */
} tn_json_step;

/* Columns with one path share a field. Where only some of them are numbers, those have the next field, with no path. */
typedef struct tn_json_field {
    const char *column, *path; /* as the spec spells them */
    bool is_text;              /* other types lose their outer spaces, and are null when empty */
    bool is_number;
} tn_json_field;

typedef enum tn_json_layout {
    TN_JSON_DETECT,
    TN_JSON_LINES,   /* a row on each line, so a malformed one is only a bad row */
    TN_JSON_DOCUMENT /* any sequence of values */
} tn_json_layout;

typedef struct tn_json_input {
    const tn_file *file;
    const tn_source_options *source;
    tn_json_layout layout;
    const char *loop_path;
    const tn_json_step *loop; /* keys and indexes, from the top. An array before a key is searched item by item. */
    const tn_json_step *steps;
    const tn_json_field *fields;
    const uint32_t *field_of; /* for each column */
    uint32_t loop_count, step_count, field_count;
    bool optional_loop; /* a value at the top may lack the loop */
} tn_json_input;

tn_source *tn_json_source_open(const tn_json_input *input);

#endif
