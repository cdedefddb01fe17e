/* What a path stands for. */
#ifndef TENON_IO_PATHS_H
#define TENON_IO_PATHS_H

#include <tenon/job.h>

/* The open descriptor that "-", /dev/stdout, /dev/fd/3 and the like name, or -1.
 * Opening those by name would fail in a chroot, and would cut short a file that
 * the shell is appending to. "-" gives `dash`. */
int tn_path_descriptor(const char *path, int dash);

/* Lets a pipe hold several chunks, so that neither end waits for the other at every read. */
void tn_pipe_widen(int fd);

#endif
