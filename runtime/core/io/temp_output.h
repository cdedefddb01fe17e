/* Temporary outputs, and the other files and folders that publishing creates. All are removed if the job fails. */
#ifndef TENON_CORE_IO_TEMP_OUTPUT_H
#define TENON_CORE_IO_TEMP_OUTPUT_H

#include "core/io/output_path.h"

/* A file with the owner and permissions of the one that it will replace. */
typedef struct tn_temp_output {
    int fd;           /* -1 once it has been closed under its name */
    const char *name; /* hidden, or NULL while it has none */
} tn_temp_output;

tn_temp_output tn_temp_output_create(const tn_output_path *target);
tn_temp_output tn_temp_output_create_named(const tn_output_path *target);
void tn_temp_output_discard(tn_temp_output *temp);

/* A new descriptor to read it by, even if it has been closed. */
int tn_temp_output_reopen(const tn_temp_output *temp, const tn_output_path *target);

/* Appends the whole of the file `from`. */
void tn_temp_output_copy(const tn_temp_output *temp, int from, const tn_output_path *target);

/* `path` is for the message. */
void tn_temp_output_sync(const tn_temp_output *temp, const char *path);

/* Gives the file a hidden name, if it has none, and closes it. */
void tn_temp_output_close_named(tn_temp_output *temp, const tn_output_path *target);

void tn_output_make_folder(const tn_output_path *target);

/* Gives the file at `target` a second, hidden name, and returns it; or returns NULL and sets `errno`. */
const char *tn_output_back_up(const tn_output_path *target);

#endif
