/* Appending to a text file. A tn_file that appends points to tn_appender. */
#ifndef TENON_APPEND_APPEND_H
#define TENON_APPEND_APPEND_H

#include <tenon/csv/write.h>
#include <tenon/io/output.h>

extern const struct tn_append_ops tn_appender;

/* Each of these makes a sink of tn_text_sink_open() check that the old file has
 * the layout of the new rows, and returns the sink. Their texts must last for the job. */
tn_sink *tn_append_to_csv(tn_sink *sink, const tn_csv_style *style, const char *const *names, size_t count);

/* `headings` is the line that a header would be, without its end, whether or not one is written. */
tn_sink *tn_append_to_fixed(tn_sink *sink, const char *headings);

tn_sink *tn_append_to_json_lines(tn_sink *sink);

#endif
