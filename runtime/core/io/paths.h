/* The file or descriptor that a path reaches. */
#ifndef TENON_CORE_IO_PATHS_H
#define TENON_CORE_IO_PATHS_H

#include <sys/types.h>
#include <tenon/base.h>

/* The open descriptor that "-", /dev/stdout, /dev/fd/3 and the like name, or -1.
 * Opening those by name would fail in a chroot, and would cut short a file that
 * the shell is appending to. "-" gives `dash`. */
int tn_path_descriptor(const char *path, int dash);

/* The file that a path reaches, through links and descriptors, or the place where it would be made. */
typedef struct tn_file_id {
    dev_t device; /* of the file, or else of the nearest folder above it that exists */
    ino_t inode;
    const char *rest; /* the path from that folder on; empty for a file that exists */
    mode_t mode;      /* 0 for a file that does not */
    nlink_t links;
} tn_file_id;

tn_file_id tn_file_id_of(const char *path, int dash);
int tn_file_id_compare(const tn_file_id *a, const tn_file_id *b);

/* Refuses C:/out, s3://bucket/out, ~/out and the like, which would make a folder that nobody meant. */
void tn_path_check_local(const char *path, const char *user);

/* Lets a pipe hold several chunks, so that neither end waits for the other at every read. */
void tn_pipe_widen(int fd);

#endif
