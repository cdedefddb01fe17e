/* The files and folders that are made on an output's behalf. All are removed again if the job fails. */
#ifndef TENON_CORE_IO_TEMP_OUTPUT_H
#define TENON_CORE_IO_TEMP_OUTPUT_H

#include "core/io/output_path.h"

/* A file with the owner and permissions of the one that it will replace. */
typedef struct tn_temp_output {
    int fd;
    const char *name; /* hidden, or NULL while it has none */
} tn_temp_output;

tn_temp_output tn_temp_output_create(const tn_output_path *target);
void tn_temp_output_discard(tn_temp_output *temp);

/* Adds all that `from` holds. */
void tn_temp_output_copy(const tn_temp_output *temp, int from, const tn_output_path *target);

/* Gives a synced file a hidden name, if it has none, and closes it. */
void tn_temp_output_close_named(tn_temp_output *temp, const tn_output_path *target);

void tn_output_make_folder(const tn_output_path *target);

/* A second, hidden name for the file at `target`. Otherwise gives NULL and leaves `errno`. */
const char *tn_output_keep_old(const tn_output_path *target);

#endif
