/* Prints rows for people to read. A table needs its widths before its first line, so its rows wait in a spool,
 * and consoles are printed in their `order` once the job has succeeded. A basic console streams instead, if it is on
 * stderr or nothing else writes to stdout.
 *
 * Generated code appends a row by calling tn_console_add() for each column. */
#ifndef TENON_CONSOLE_CONSOLE_H
#define TENON_CONSOLE_CONSOLE_H

#include <tenon/base/record.h>
#include <tenon/pipeline/pipeline.h>

typedef enum tn_console_style { TN_CONSOLE_TABLE, TN_CONSOLE_BASIC, TN_CONSOLE_VERTICAL } tn_console_style;

typedef struct tn_console_form {
    tn_console_style style;
    bool uses_stderr;
    unsigned order;
    const char *title;
    const char *const *names;
    unsigned column_count;

    /* For the basic style: */
    const char *separator; /* NULL for "|" */
    bool header;
} tn_console_form;

/* `form` must last for the job. Its title and separator may hold ${...}. */
tn_sink *tn_console_open(const tn_console_form *form);

/* Not inline: a wide table would take long to compile, and gain little. */
void tn_console_add(tn_buffer *out, tn_str text, bool is_null);

#endif
