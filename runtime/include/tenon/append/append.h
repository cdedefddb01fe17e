/* Checks that a file which a text sink appends to has the layout of the new rows.
 * Each function takes a sink of tn_text_sink_open() and gives it back. Its texts must last for the job. */
#ifndef TENON_APPEND_APPEND_H
#define TENON_APPEND_APPEND_H

#include <tenon/csv/write.h>
#include <tenon/io/output.h>

tn_sink *tn_append_to_csv(tn_sink *sink, const tn_csv_style *style, const char *const *names, size_t count);

/* `headings` is the line that a header would be, without its end, whether or not one is written. */
tn_sink *tn_append_to_fixed(tn_sink *sink, const char *headings);

tn_sink *tn_append_to_json_lines(tn_sink *sink);

#endif
