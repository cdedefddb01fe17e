/* Pending outputs: files that are written under no name, and take their names together once the job has succeeded.
 *
 *     open     creates a temporary output on the file system of the path
 *     SYNC     creates folders, merges appended files with the old ones, syncs
 *              every file, checks every path, and gives each file a hidden name
 *     RENAME   gives each file its path; if one rename fails, the earlier ones are undone
 *
 * So every step that can be foreseen to fail comes before any database commits.
 *
 * A split output may have more files than the job has descriptors. Those that find no room are parked: each has a
 * hidden name from the start, is closed when it is finished, and is synced with its whole file system. */
#ifndef TENON_CORE_IO_PENDING_OUTPUT_H
#define TENON_CORE_IO_PENDING_OUTPUT_H

#include "core/io/temp_output.h"
#include <sys/stat.h>
#include <tenon/io/output.h>

/* Gives the bytes that go between `old`, a copy of the file that is appended to, and the new rows: a header, a
 * missing line end, or nothing. `follows_output` says that another output of the job wrote the end of `old`. */
typedef void tn_preamble_maker(void *subject, int old, bool follows_output, tn_buffer *preamble);

/* Enough of a file's status to tell that it has changed. All zero if there is no file. */
typedef struct tn_file_version {
    ino_t inode;
    off_t size;
    int64_t modified;
} tn_file_version;

tn_file_version tn_file_version_of(const char *path);

typedef struct tn_pending {
    struct tn_pending *next;
    tn_file file; /* a copy, since a split output frees each file's sink before it is published */
    tn_output_path target;
    tn_temp_output temp;
    uint64_t size, written_back;
    bool is_finished, is_parked;
    tn_file_version old; /* of the file that it replaces, just before that was copied or backed up */

    /* For appending: */
    tn_preamble_maker *make_preamble;
    void *subject;
    struct tn_pending *follower; /* the next output to the same path, which is not in the list of `next` */
    dev_t folder_device;
    ino_t folder_inode;

    /* For publishing: */
    int folder;         /* or -1 if it cannot be read, or is not needed for a parked output */
    const char *backup; /* a second name of the file that is replaced */
    int replaced;       /* that file, or -1 */
    bool is_new, is_renamed;
} tn_pending;

/* Two outputs with one path fail the job, unless the second appends and `sees_outputs`: it then follows the first. */
tn_pending *tn_pending_open(const tn_file *file, tn_preamble_maker *make_preamble, void *subject);

/* One thread at a time. */
void tn_pending_write(tn_pending *pending, const void *bytes, size_t size);

void tn_pending_finish(tn_pending *pending);

/* Whether a split output's next file can stay open without being parked. */
bool tn_pending_has_room(void);

/* The output that is writing `path`, or NULL. */
const tn_pending *tn_pending_at(const char *path);

/* Whether an output has finished writing `path`. */
bool tn_pending_is_finished(const char *path);

/* A new descriptor for what the finished outputs will put at `path`, or -1 if none has written it. */
int tn_pending_preview(const char *path);

/* The head of the list of `next`. */
const tn_pending *tn_pending_first(void);

/* Whether the output's own file is only a part of what will be published. */
TN_INLINE bool tn_pending_has_parts(const tn_pending *pending)
{
    return pending->file.append || pending->follower;
}

/* The rows that an output is about to append. */
typedef struct tn_new_rows {
    const tn_file *file;
    const struct tn_append_layout *layout; /* or NULL if it is not checked */
    tn_str head;
    bool needs_mark, follows_output;
} tn_new_rows;

typedef enum tn_old_end { TN_OLD_IS_BLANK, TN_OLD_LACKS_LINE_END, TN_OLD_HAS_LINE_END } tn_old_end;

/* The work of appending. It is behind pointers so that only the jobs which append link it. */
struct tn_append_ops {
    /* Fails the job unless the rows suit the file `old`. */
    tn_old_end (*examine)(const tn_new_rows *rows, int old);

    /* A new temporary output that holds the old file and then each finished part. */
    tn_temp_output (*concatenate)(const tn_pending *pending);

    /* Locks the folders of the list's appended files, and replaces each output's parts with their concatenation. */
    void (*merge)(tn_pending *list);

    /* Fails the job if another program has changed an old file since the merge. */
    void (*check_unchanged)(const tn_pending *list);
};

#endif
