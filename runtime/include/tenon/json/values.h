/* Takes values out of text that holds JSON, for expressions and for `explode`.
 *
 * A string's text has its escapes undone. Any other value's text is JSON with no spaces, in which each
 * string and number has one spelling. Results lie in `ev->arena`. */
#ifndef TENON_JSON_VALUES_H
#define TENON_JSON_VALUES_H

#include <tenon/base/buffer.h>

#define TN_JSON_NO_INDEX INT64_MAX

/* One step of a path: into an object by `key`, or into an array by `index`. */
typedef struct tn_json_selector {
    const char *key; /* or NULL */
    size_t key_size;
    int64_t index; /* from 0, or if negative from the end */
} tn_json_selector;

/* Gives false after a row error. Sets `*found` and `*value` only if the path leads to a value other than null. */
bool tn_json_extract(tn_eval *ev, tn_str text, const tn_json_selector *path, size_t count, bool *found, tn_str *value);

/* Gives false after a row error, unless the text is an array or empty. */
bool tn_json_check_array(tn_eval *ev, tn_str text, tn_str *array);

/* Takes what tn_json_check_array() gave. NULL if there are no items. */
const char *tn_json_first_item(tn_str array);

/* Moves `*item` on to the next, or to NULL. Gives false and empty text for a null item, and if `*item` was NULL. */
bool tn_json_take_item(tn_eval *ev, const char **item, tn_str *value);

#endif
