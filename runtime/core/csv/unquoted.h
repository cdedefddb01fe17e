/* What the two halves of the CSV writer share. */
#ifndef TENON_CORE_CSV_UNQUOTED_H
#define TENON_CORE_CSV_UNQUOTED_H

#include <tenon/csv/write.h>

/* Turns whole rows of a draft into the file's text. `subject` is the style. */
void tn_csv_finish_draft(const void *subject, tn_buffer *draft);

char *tn_csv_put_quoted(char *at, tn_str text, const tn_csv_style *style);

#endif
