/* Files that are written aside, and take their names together once the job has succeeded.
 *
 *     open     a nameless file, on the file system of its path
 *     SYNC     an appended file is joined to the old one, under a lock; all reach the
 *              disk; folders are made; each path is checked, and gets a hidden name beside it
 *     RENAME   each takes its path; if one cannot, the earlier ones are put back
 *
 * So all that can be foreseen to fail is done before any database commits. */
#ifndef TENON_CORE_IO_STAGED_H
#define TENON_CORE_IO_STAGED_H

#include <tenon/io/file.h>

typedef struct tn_staged tn_staged;

/* Gives the bytes that go between `old`, a file of what is appended to, and what was written.
 * A sequel follows another output of the job. */
typedef void tn_joint_maker(void *subject, int old, bool is_sequel, tn_buffer *joint);

/* Appends if `make_joint` is not NULL. Two outputs with one path fail the job,
 * unless the second appends and `sees_outputs`: it then follows the first. */
tn_staged *tn_staged_open(const tn_file *file, tn_joint_maker *make_joint, void *subject);

/* One thread at a time. */
void tn_staged_write(tn_staged *staged, const void *bytes, size_t size);
void tn_staged_finish(tn_staged *staged);

/* Whether an output has finished writing `path`. */
bool tn_staged_is_finished(const char *path);

/* A new descriptor of `path` as the finished outputs leave it, or -1 if none has written it. */
int tn_staged_preview(const char *path);

/* The path of each finished file, and then NULL. */
const char *tn_staged_path(size_t index);

#endif
