/* Digests of text, in lower-case hexadecimal. */
#ifndef TENON_FUNCTIONS_DIGEST_H
#define TENON_FUNCTIONS_DIGEST_H

#include <tenon/functions/text.h>

tn_str tn_fn_md5(tn_eval *ev, tn_str text);
tn_str tn_fn_sha256(tn_eval *ev, tn_str text);

#endif
