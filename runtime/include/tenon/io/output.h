/* Files that appear whole or not at all. What is written goes to a nameless
 * file, which takes its name when the job has succeeded. Stdout, pipes and
 * devices stream. Text is encoded and compressed on its way. Any fault fails the job. */
#ifndef TENON_IO_OUTPUT_H
#define TENON_IO_OUTPUT_H

#include <tenon/io/file.h>

typedef struct tn_output tn_output;

tn_output *tn_output_open(const tn_file *file);

/* One thread at a time, in whole characters. Not buffered. */
void tn_output_write(tn_output *output, const void *bytes, size_t size);

/* Ends the content. Publishing and freeing follow by themselves. */
void tn_output_finish(tn_output *output);

/* A sink for rows that generated code prints: `head` (left out when appending
 * to a file that has content), the rows, then `tail`. Both texts are copied. */
tn_sink *tn_text_sink_open(const tn_file *file, tn_str head, tn_str tail);

/* Has `revise` go over each buffer of such a sink's rows first, in parallel. */
typedef void tn_reviser(const void *subject, tn_buffer *rows);
void tn_text_sink_revise(tn_sink *sink, tn_reviser *revise, const void *subject);

/* The file that such a sink is about to append to. It has more than blank lines. */
typedef struct tn_old_file {
    tn_str start; /* its first 256 KiB or more, in UTF-8 and without a byte order mark */
    bool is_whole;
    bool needs_header; /* the sink has one, which it now leaves out */
} tn_old_file;

/* Has `check` say why the rows do not belong in that file, or give NULL. A reason fails the job. */
typedef const char *tn_append_check(const void *subject, const tn_old_file *old, tn_arena *arena);
void tn_text_sink_check_old(tn_sink *sink, tn_append_check *check, const void *subject);

/* For a file that a library writes: creates its folders, which go again if the job fails and leaves them empty. */
void tn_make_folders_for(const char *path);

/* Whether an output that has been opened streams to stdout. */
bool tn_output_uses_stdout(void);

#endif
