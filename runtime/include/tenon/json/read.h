/* Reads rows from JSON Lines, from arrays, and from streams of JSON values.
 *
 * The generator merges the columns' paths into one tree of steps. Step 0 is
 * the row, and a parent stands before its children. Each object around the rows that columns reach with ../ has a
 * tree of its own among the same steps. The root of a tree is its own parent. */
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
    bool is_optional;      /* a file may lack it with no warning */
    uint32_t column_index; /* of `column`, for its nulls */
} tn_json_field;

/* A column with several paths has a field that no step fills. It copies that of the last choice that the row has. */
typedef struct tn_json_choice {
    uint32_t step, from, to;
} tn_json_choice;

/* An object around the rows. */
typedef struct tn_json_ancestor {
    uint32_t loop_step; /* the key of it that leads on to the rows */
    uint32_t root;      /* of its steps */
} tn_json_ancestor;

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
    const tn_json_choice *choices;
    const tn_json_ancestor *ancestors; /* the nearest first */
    uint32_t loop_count, step_count, field_count, choice_count, ancestor_count;
    bool optional_loop; /* a value at the top may lack the loop */
} tn_json_input;

tn_source *tn_json_source_open(const tn_json_input *input);

#endif
