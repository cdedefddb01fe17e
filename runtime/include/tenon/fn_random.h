/* Random values, from the kernel's generator. Any thread may ask. */
#ifndef TENON_FN_RANDOM_H
#define TENON_FN_RANDOM_H

#include <tenon/fn_text.h>

/* From 0 up to 1. */
double tn_fn_random(void);

/* Of version 4. */
tn_str tn_fn_uuid(tn_eval *ev);

#endif
