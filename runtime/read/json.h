/* The parts of the JSON reader. One thread at a time finds where rows start and
 * end: by line, or in json_split.c. All threads then check and index their own
 * rows in json_parse.c. json_source.c joins the two. */
#ifndef TENON_READ_JSON_H
#define TENON_READ_JSON_H

#include <tenon/feed.h>
#include <tenon/json_read.h>
#include <tenon/names.h>
#include <tenon/row_index.h>

typedef struct json_node {
    tn_names keys;
    uint32_t first_item, next_item, index, field;
    uint32_t looseness; /* how many keys on the way to it were spelt otherwise than wanted */
    uint64_t row;       /* the latest that reached it */
} json_node;

/* Text is followed by a control character, at which any token ends. */
typedef struct json_parser {
    const tn_json_input *input;
    json_node *nodes;
    bool is_line; /* a line break is the end of the text, not a space */
    uint32_t depth;

    uint64_t row;
    const char *text;
    char *spare; /* room after the text, for strings whose escapes are undone */
    tn_row_index *index;
    tn_fields fields;

    const char *problem, *problem_at;
} json_parser;

void tn_json_parser_open(json_parser *parser, const tn_json_input *input);
void tn_json_parser_close(json_parser *parser);

/* Each returns the end of the value at `at`, or NULL with a `problem`. */
const char *tn_json_parse_row(json_parser *parser, const char *at);
const char *tn_json_skip(json_parser *parser, const char *at);

/* Undoes the escapes of a string that has been checked. Returns the end, or NULL for half a surrogate pair. */
char *tn_json_unescape(char *to, tn_str text);

/* Words the problem. `end` is the end of the text. */
const char *tn_json_explain(const json_parser *parser, const char *end, tn_arena *arena);

extern const char tn_json_too_deep[];

typedef struct json_row {
    uint32_t start, end, line;
} json_row;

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
    uint32_t matched; /* how many steps of the loop lead to it, or JSON_ASTRAY */
    uint32_t position;
} json_container;

#define JSON_ASTRAY UINT32_MAX

/* Walks a document token by token, so that only a row need fit in memory. */
typedef struct json_splitter {
    const tn_json_input *input;
    tn_feed *feed;
    json_parser checker;
    json_expectation expects;
    json_container open[TN_JSON_MAX_DEPTH];
    uint32_t depth;
    uint32_t matched; /* the same for the next value */
    uint32_t most_matched;
    bool has_other_shape; /* the loop met a value that its next step cannot enter */
    tn_names *loop_keys;
    tn_buffer key;
} json_splitter;

json_splitter *tn_json_splitter_open(const tn_json_input *input, tn_feed *feed);
void tn_json_splitter_close(json_splitter *splitter);

/* Appends about a chunk of rows to `text`, and a json_row for each to `rows`, with lines counted
 * from the feed's present one. Returns false at the end of the file, or when it has failed the chunk. */
bool tn_json_split(json_splitter *splitter, tn_chunk *chunk, tn_buffer *text, tn_buffer *rows);

#endif
