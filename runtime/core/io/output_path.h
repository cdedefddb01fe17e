/* The place that an output's path leads to, whether or not its file and its folders exist yet.
 * For one thread at a time. The texts that it gives last for the job. */
#ifndef TENON_CORE_IO_OUTPUT_PATH_H
#define TENON_CORE_IO_OUTPUT_PATH_H

#include <sys/types.h>
#include <tenon/base/buffer.h>

typedef struct tn_output_path {
    const char *path;   /* with a final symbolic link followed, so that the link stays one */
    const char *folder; /* the path's own, which may not exist yet */
    const char *anchor; /* the nearest folder above it that does */
    const char *rest;   /* the path from the anchor on, with no link and no ".." among its folders */
    dev_t device;       /* of the anchor */
    ino_t inode;
} tn_output_path;

/* Returns false, and sets `errno`, if no file can be at `path`. */
bool tn_output_path_resolve(const char *path, tn_output_path *resolved);

/* The same, but fails the job. */
tn_output_path tn_output_path_find(const char *path);

/* Zero if both are the same name in the same folder. Two hard links to one file differ. */
int tn_output_path_compare(const tn_output_path *a, const tn_output_path *b);

/* The absolute path with no link in it, or NULL if it cannot be known. */
const char *tn_output_path_canonical(const char *path);

/* Fails the job if a rename onto the path is bound to fail. */
void tn_output_path_check_replaceable(const tn_output_path *target);

#endif
