/* The files that an input's glob matches. For one thread at a time. The texts that it gives last for the job. */
#ifndef TENON_CORE_IO_GLOB_H
#define TENON_CORE_IO_GLOB_H

#include <tenon/io/file.h>

/* The bytes that a backslash must precede, in a pattern, to stand for themselves. */
#define TN_GLOB_SPECIAL "*?[]\\"

/* False for a path that exists as it is, such as "sales [final].csv". */
bool tn_is_glob(const tn_file *file);

/* Keeps a file that the job writes out of every glob. "-" is stdout. */
void tn_glob_leave_out(const char *path);

/* Appends the path of each match to `found`, as a `const char *`, in no order. A file with
 * `sees_outputs` also matches the finished outputs. Fails the job if two matches are one file. */
void tn_glob_list(const tn_file *file, tn_buffer *found);

/* The same for any pattern, with nothing added or left out. */
void tn_glob_list_all(const char *pattern, tn_buffer *found);

/* The name under which the pattern would match `path`, which need not exist; or NULL. */
const char *tn_glob_name_for(const tn_file *file, const char *path);

#endif
