/* The parts of the JSON reader. One thread at a time finds where rows start and end: by line, or in split.c.
 * All threads then check and index their own rows in parse.c. survey.c records which keys the file has and how it
 * spells them, ancestors.c gives rows the values of the objects around them, and source.c joins the parts. */
#ifndef TENON_MODULES_JSON_JSON_H
#define TENON_MODULES_JSON_JSON_H

#include <tenon/json/read.h>
#include <tenon/reader/line_reader.h>
#include <tenon/reader/names.h>
#include <tenon/reader/row_builder.h>

typedef struct json_node {
    tn_names keys;
    uint32_t first_item, next_item, index, field;
    uint32_t next_alike;   /* the next sibling whose key is like this one's, or 0 */
    uint32_t number_field; /* where a number needs more than `field` gets: the field that takes it */
    uint64_t row;          /* the latest row that reached it */
    bool is_plain;         /* it fills its field, and has nothing more to do */
    bool takes_key;        /* the key being parsed is spelt as this node's */
    tn_spelling spelling;  /* `taken` is the one that this thread assumes the file has */
} json_node;

/* Text is followed by a control character, at which any token ends. */
typedef struct json_parser {
    const tn_json_input *input;
    json_node *nodes;
    bool is_line; /* a line break is the end of the text, not a space */
    uint32_t depth;

    const char *mark;    /* the decimal mark that fields are parsed with */
    tn_buffer rivals;    /* pairs of nodes that give one field: "a.b" as one key, and as two */
    uint32_t spare_rate; /* the most bytes of `spare` that a byte of text needs */

    uint64_t row, rows_forgotten;
    uint64_t rival_row; /* the latest row that may have had the second node of a pair */
    bool has_unwanted_keys;
    uint64_t trimmed;
    const char *text;
    char *spare; /* room after the text, for strings whose escapes are undone */
    tn_row_builder *index;
    tn_fields fields;

    const char *problem, *problem_at;
} json_parser;

void tn_json_parser_open(json_parser *parser, const tn_json_input *input);
void tn_json_parser_close(json_parser *parser);

TN_INLINE void tn_json_start_spelling(tn_spelling *spelling, const tn_json_step *step)
{
    tn_spelling_start(spelling, step->key, step->key && step->is_exact);
}

/* Assumes these spellings from now on. A key that has none yet is assumed to be spelt as in the spec. */
void tn_json_parser_respell(json_parser *parser, const tn_spelling *spellings);

/* Forgets which keys the rows so far have had. */
void tn_json_parser_forget(json_parser *parser);

TN_INLINE bool tn_json_was_met(const json_parser *parser, uint32_t step)
{
    return parser->nodes[step].row > parser->rows_forgotten;
}

/* Each returns the end of the value at `at`, or NULL with a `problem`. A row is followed by an object for each of the
 * input's ancestors, with a zero byte before each. */
const char *tn_json_parse_row(json_parser *parser, const char *at);
const char *tn_json_skip(json_parser *parser, const char *at);

/* Undoes the escapes of a string that has been checked. Returns the end, or NULL for half a surrogate pair. */
char *tn_json_unescape(char *to, tn_str text);

/* Gives the message for the parser's problem. `end` is the end of the text. */
const char *tn_json_explain(const json_parser *parser, const char *end, tn_arena *arena);

extern const char tn_json_too_deep[];

/* What a file's chunks have shown so far. It is used in the source's stage. */
typedef struct json_survey {
    const tn_json_input *input;
    tn_spelling *spellings; /* for each step */
    bool *found;            /* for each field */
    char *first_row;
    bool is_past_head, has_unwanted_keys;
} json_survey;

void tn_json_survey_open(json_survey *survey, const tn_json_input *input);
void tn_json_survey_close(json_survey *survey);

/* Whether the rows just parsed are right for the file's spellings. If not, settle those and parse the rows again. */
bool tn_json_survey_agrees(const json_survey *survey, const json_parser *parser);
void tn_json_survey_settle(json_survey *survey, json_parser *parser, tn_chunk *chunk, tn_origin origin);

void tn_json_survey_add(json_survey *survey, const json_parser *parser, const tn_rows *rows, tn_arena *arena);

/* At a file's end: fails the chunk if the paths cannot be the right ones, and starts afresh. */
void tn_json_survey_judge(json_survey *survey, tn_chunk *chunk, const char *file_name);

typedef struct json_row {
    uint32_t start, end, line;
    bool follows_array; /* it is a whole value at the top, where earlier ones were arrays of rows */
} json_row;

/* Copies of the members that columns want of the objects around the rows, and the rows that wait for them. */
typedef struct json_ancestors json_ancestors;

json_ancestors *tn_json_ancestors_open(const tn_json_input *input);
void tn_json_ancestors_close(json_ancestors *ancestors);

/* At the start and the end of any object that `loop_step` steps of the loop lead to. */
void tn_json_ancestors_enter(json_ancestors *ancestors, uint32_t loop_step);
void tn_json_ancestors_leave(json_ancestors *ancestors, uint32_t loop_step);

/* Whether a member of such an object is wanted. `key` has its quotes. If so, the next call must give its value. */
bool tn_json_ancestors_want(json_ancestors *ancestors, uint32_t loop_step, tn_str key);

/* Takes a value that has been checked. Fails the chunk and returns false if it comes too late or is too long. */
bool tn_json_ancestors_keep(json_ancestors *ancestors, tn_str value, tn_chunk *chunk, tn_origin origin);

void tn_json_ancestors_add_row(json_ancestors *ancestors, tn_str row, uint64_t line);

/* Adds some rows that are ready to a chunk, or returns false. If they are its first, sets `first_line`. */
bool tn_json_ancestors_take(json_ancestors *ancestors, tn_buffer *text, tn_buffer *rows, uint64_t *first_line);

typedef enum json_expectation {
    JSON_VALUE,
    JSON_FIRST_VALUE,
    JSON_KEY,
    JSON_FIRST_KEY,
    JSON_COLON,
    JSON_COMMA,
} json_expectation;

typedef struct json_container {
    char closer;
    uint32_t matched; /* how many steps of the loop lead to it, or JSON_OFF_LOOP */
    uint32_t position;
} json_container;

#define JSON_OFF_LOOP UINT32_MAX

/* Walks a document token by token, so that only a row need fit in memory. */
typedef struct json_splitter {
    const tn_json_input *input;
    tn_line_reader *line_reader;
    json_parser checker;
    json_expectation expects;
    json_container open[TN_JSON_MAX_DEPTH];
    uint32_t depth;
    uint32_t matched; /* how many steps of the loop lead to the next value */
    uint32_t most_matched;
    bool met_other_kind; /* the loop met a value that its next step cannot enter */
    bool has_value, has_top_array;

    /* The value at the top that is being walked: */
    uint64_t value_line;
    uint32_t value_matched;
    bool value_has_loop; /* or an array on the way to it, whose items may lack it */

    tn_names *loop_keys;
    tn_spelling *spellings;
    bool must_restart; /* a key of the loop was taken in the wrong spelling, within the file's head */
    tn_buffer key;

    json_ancestors *ancestors; /* NULL if the input has none */
    bool is_wanted;            /* they take the next value */
    uint64_t first_line;       /* from which the latest chunk counts its lines */
} json_splitter;

json_splitter *tn_json_splitter_open(const tn_json_input *input, tn_line_reader *line_reader);
void tn_json_splitter_close(json_splitter *splitter);

/* Puts about a chunk of rows in `text`, and a json_row for each in `rows`, with lines counted from
 * `first_line`. At the first call the line reader must hold the file's head. Returns false at the end of the file,
 * or when it has failed the chunk. */
bool tn_json_split(json_splitter *splitter, tn_chunk *chunk, tn_buffer *text, tn_buffer *rows);

#endif
