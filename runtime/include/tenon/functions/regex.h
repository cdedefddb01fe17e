/* Regular expressions, compiled to machine code by PCRE2. Any number of threads
 * may use one at a time. A search that passes PCRE2's limits is a row error.
 *
 * Options are letters: `i` ignores case and `c` heeds it again, `s` lets `.`
 * match a line break, `l` takes the pattern as plain text, and `w` matches only
 * the whole text. Others are passed over. */
#ifndef TENON_FUNCTIONS_REGEX_H
#define TENON_FUNCTIONS_REGEX_H

#include <tenon/functions/text.h>

typedef struct tn_fn_regex tn_fn_regex;

/* For a pattern that the generator has checked. It lasts for the job. */
const tn_fn_regex *tn_fn_regex_constant(tn_str pattern, const char *options);

/* For a pattern from the data. It lasts until this thread's next call. NULL after a row error. */
const tn_fn_regex *tn_fn_regex_cached(tn_eval *ev, tn_str pattern, const char *options);

unsigned tn_fn_regex_groups(const tn_fn_regex *regex);
bool tn_fn_regex_check_replacement(tn_eval *ev, tn_str replacement, unsigned groups);

bool tn_fn_regex_test(tn_eval *ev, const tn_fn_regex *regex, tn_str text, bool *found);
bool tn_fn_regex_extract(tn_eval *ev, const tn_fn_regex *regex, tn_str text, int64_t group, tn_str *part);
bool tn_fn_regex_replace(tn_eval *ev, const tn_fn_regex *regex, tn_str text, tn_str replacement, bool all,
                         tn_str *replaced);

#endif
