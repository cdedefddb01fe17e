/* The values of the job's parameters, and the filling in of ${name} in the texts of its options. */
#ifndef TENON_VALUE_PARAMS_H
#define TENON_VALUE_PARAMS_H

#include <tenon/value/value.h>

/* Gives a parameter its value, before the first pipeline. `now` and `shard` are defined in this way too. */
void tn_params_define(const char *name, tn_type type, tn_value value);

/* A parameter's value as default text, with a terminator. */
tn_str tn_job_param_text(const char *name);

/* Fills in ${name} and ${name:%Y%m%d}, and turns $${ into ${. The result is padded and lasts for the job. */
const char *tn_job_expand(const char *text);

/* The same, with a backslash before each byte of a value that is among `special`. */
const char *tn_params_expand_escaped(const char *text, const char *special);

/* Whether `text` holds ${name}, with or without a format. */
bool tn_params_mention(const char *text, const char *name);

#endif
