/* Outputs that appear whole or not at all. A file is written under no name, and takes its name when the job has
 * succeeded. Stdout, pipes and devices are streamed instead. Text is encoded and compressed on its way.
 * Any fault fails the job. */
#ifndef TENON_IO_OUTPUT_H
#define TENON_IO_OUTPUT_H

#include <tenon/io/file.h>

typedef struct tn_output tn_output;

tn_output *tn_output_open(const tn_file *file);

/* Fails the job if other shards would write the same path. tn_output_open() calls it. */
void tn_output_check_shard(const tn_file *file);

/* One thread at a time, in whole characters. Not buffered. */
void tn_output_write(tn_output *output, const void *bytes, size_t size);

/* Ends the content. Success hooks then publish the file and free the output. */
void tn_output_finish(tn_output *output);

/* A sink for rows that generated code prints: `head` (left out when appending
 * to a file that has content), the rows, then `tail`. Both texts are copied. */
tn_sink *tn_text_sink_open(const tn_file *file, tn_str head, tn_str tail);

/* Makes a text sink call `revise` on each buffer of rows before it is written. Calls run in parallel. */
typedef void tn_reviser(const void *subject, tn_buffer *rows);
void tn_text_sink_revise(tn_sink *sink, tn_reviser *revise, const void *subject);

/* Sets the layout that the file must have if the sink appends to it. Called by tenon/append/append.h. */
struct tn_append_layout;
void tn_text_sink_expect(tn_sink *sink, const struct tn_append_layout *layout);

/* Creates the folders of a file that a library writes, which are removed if the job fails while they are empty. */
void tn_make_folders_for(const char *path);

/* Whether an output that has been opened streams to stdout. */
bool tn_output_uses_stdout(void);

#endif
