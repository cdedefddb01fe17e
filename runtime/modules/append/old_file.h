/* The file that rows are about to be appended to, and the layout that it must have. */
#ifndef TENON_MODULES_APPEND_OLD_FILE_H
#define TENON_MODULES_APPEND_OLD_FILE_H

#include "core/io/pending_output.h"

/* A file that has more than blank lines. */
typedef struct tn_old_file {
    tn_str start; /* its first 256 KiB or more, in UTF-8 and without a byte order mark */
    bool is_whole;
    bool needs_header; /* the output has a header, which it now leaves out */
} tn_old_file;

typedef struct tn_append_layout {
    /* Why the rows do not belong in the file, or NULL. */
    const char *(*check)(const struct tn_append_layout *layout, const tn_old_file *old, tn_arena *arena);

    const char *headings; /* of a fixed-width file; the rest is for CSV */
    const char *const *names;
    size_t count;
    const char *separator;
    char quote, escape;
} tn_append_layout;

tn_old_end tn_append_examine(const tn_new_rows *rows, int old);

#endif
