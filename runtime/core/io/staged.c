#include <tenon/io/output.h>

#include "core/base/messages.h"
#include "core/io/staged.h"
#include "core/io/temp_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAGED_WRITE_BACK_BYTES = 8 << 20 };

struct tn_staged {
    tn_staged *next;
    const tn_file *file;
    tn_output_path target;
    tn_temp_output temp;
    uint64_t size, written_back;
    bool is_finished;

    tn_joint_maker *make_joint;
    void *subject;
    tn_staged *sequel; /* the next output to the same path, which is in no list of its own */

    int folder; /* open while publishing, or -1 if it cannot be read */
    struct stat folder_status;
    struct stat copied; /* the file that is appended to, as it was before it was read; zeros if it was absent */
    const char *old;    /* a second name of the file that is replaced */
    int held;           /* that file, or -1 */
    bool is_new, is_renamed;
};

/* In the order of opening. */
static tn_staged *staged_files;

void tn_staged_write(tn_staged *staged, const void *bytes, size_t size)
{
    if (!tn_write_fully(staged->temp.fd, bytes, size))
        tn_fail_errno("cannot write %s", staged->file->path);
    staged->size += size;

    /* The disk works while the job does, which leaves little for the final sync. */
    if (!staged->make_joint && staged->size - staged->written_back >= STAGED_WRITE_BACK_BYTES) {
        (void)sync_file_range(staged->temp.fd, (off_t)staged->written_back, STAGED_WRITE_BACK_BYTES,
                              SYNC_FILE_RANGE_WRITE);
        staged->written_back += STAGED_WRITE_BACK_BYTES;
    }
}

void tn_staged_finish(tn_staged *staged)
{
    staged->is_finished = true;
}

static bool staged_has_parts(const tn_staged *staged)
{
    return staged->make_joint || staged->sequel;
}

static void staged_add_part(const tn_temp_output *whole, const tn_staged *part, bool is_sequel)
{
    if (part->make_joint) {
        tn_buffer joint = {0};
        part->make_joint(part->subject, whole->fd, is_sequel, &joint);
        if (!tn_write_fully(whole->fd, joint.data, tn_buffer_size(&joint)))
            tn_fail_errno("cannot write %s", part->file->path);
        tn_buffer_free(&joint);
    }
    tn_temp_output_copy(whole, part->temp.fd, &part->target);
}

/* A temporary output of what is appended to, as it is now, and then of each finished part. */
static tn_temp_output staged_join(const tn_staged *staged)
{
    tn_temp_output whole = tn_temp_output_create(&staged->target);
    int old = staged->make_joint ? open(staged->target.path, O_RDONLY | O_CLOEXEC) : -1;
    if (staged->make_joint && old < 0 && errno != ENOENT)
        tn_fail_errno("cannot read %s to append to it", staged->file->path);
    if (old >= 0) {
        tn_temp_output_copy(&whole, old, &staged->target);
        close(old);
    }
    for (const tn_staged *part = staged; part && part->is_finished; part = part->sequel)
        staged_add_part(&whole, part, part != staged);
    return whole;
}

static struct stat staged_status_of_old(const tn_staged *staged)
{
    struct stat status;
    return staged->make_joint && stat(staged->target.path, &status) == 0 ? status : (struct stat){0};
}

/* The lock does not keep out programs that append by themselves, and the rename would drop what they have added. */
static void staged_check_old_unchanged(void)
{
    for (const tn_staged *each = staged_files; each; each = each->next) {
        struct stat now = staged_status_of_old(each);
        if (now.st_ino != each->copied.st_ino || now.st_size != each->copied.st_size)
            tn_fail(TN_EXIT_SYSTEM, "another program changed %s while rows were being appended to it",
                    each->file->path);
    }
}

static void staged_replace_parts(tn_staged *staged)
{
    staged->copied = staged_status_of_old(staged);
    tn_temp_output whole = staged_join(staged);
    for (tn_staged *part; (part = staged->sequel); free(part)) {
        staged->sequel = part->sequel;
        tn_temp_output_discard(&part->temp);
    }
    tn_temp_output_discard(&staged->temp);
    staged->temp = whole;
}

static void staged_open_folder(tn_staged *staged)
{
    tn_output_make_folder(&staged->target);
    staged->folder = open(staged->target.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (staged->make_joint && (staged->folder < 0 || fstat(staged->folder, &staged->folder_status) != 0))
        tn_fail_errno("cannot lock the folder of %s to append to it", staged->file->path);
}

static bool staged_locks_before(const tn_staged *a, const tn_staged *b)
{
    const struct stat *left = &a->folder_status, *right = &b->folder_status;
    return left->st_dev != right->st_dev ? left->st_dev < right->st_dev : left->st_ino < right->st_ino;
}

/* The lock is the folder's, since the file may be absent and is replaced by each run.
 * Every job takes its locks in one order, so no two wait for each other. */
static void staged_lock_appends(void)
{
    for (const tn_staged *locked = NULL;;) {
        const tn_staged *next = NULL;
        for (const tn_staged *each = staged_files; each; each = each->next) {
            if (each->make_joint && (!locked || staged_locks_before(locked, each)) &&
                (!next || staged_locks_before(each, next)))
                next = each;
        }
        if (!next)
            return;
        if (flock(next->folder, LOCK_EX) != 0)
            tn_fail_errno("cannot lock the folder of %s to append to it", next->file->path);
        locked = next;
    }
}

static void staged_sync_temp(const tn_staged *staged)
{
    if (fsync(staged->temp.fd) != 0)
        tn_fail_errno("cannot sync %s", staged->file->path);
}

static void staged_sync(void *unused)
{
    (void)unused;
    for (tn_staged *each = staged_files; each; each = each->next) {
        if (!staged_has_parts(each))
            staged_sync_temp(each);
    }
    for (tn_staged *each = staged_files; each; each = each->next)
        staged_open_folder(each);
    staged_lock_appends();
    for (tn_staged *each = staged_files; each; each = each->next) {
        if (staged_has_parts(each)) {
            staged_replace_parts(each);
            staged_sync_temp(each);
        }
    }
    for (const tn_staged *each = staged_files; each; each = each->next)
        tn_output_path_check_replaceable(&each->target);
    for (tn_staged *each = staged_files; each; each = each->next) {
        tn_temp_output_close_named(&each->temp, &each->target);

        /* Freeing a large file is slow. Held open, it is freed only once no hidden name is left for SIGKILL to strand.
         */
        each->held = open(each->target.path, O_PATH | O_CLOEXEC);
        if (each->next) { /* Only a later file's failure can call for the old one. */
            each->old = tn_output_keep_old(&each->target);
            each->is_new = !each->old && errno == ENOENT;
        }
    }
    staged_check_old_unchanged();
}

static void staged_put_back(void)
{
    for (const tn_staged *each = staged_files; each->is_renamed; each = each->next) {
        const char *path = each->target.path;
        if (each->old ? rename(each->old, path) != 0 : !each->is_new || unlink(path) != 0)
            tn_warn("%s was published, and could not be taken back", each->file->path);
    }
}

static void staged_rename(void *unused)
{
    (void)unused;
    staged_check_old_unchanged();
    for (tn_staged *each = staged_files; each; each = each->next) {
        each->is_renamed = rename(each->temp.name, each->target.path) == 0;
        if (!each->is_renamed) {
            int cause = errno;
            staged_put_back();
            errno = cause;
            tn_fail_errno("cannot publish %s", each->file->path);
        }
    }
    for (const tn_staged *each = staged_files; each; each = each->next) {
        if (each->old)
            (void)unlink(each->old);
    }
    for (tn_staged *each; (each = staged_files); free(each)) {
        staged_files = each->next;
        if (each->held >= 0)
            close(each->held);
        if (each->folder < 0)
            continue;
        if (fsync(each->folder) != 0 && errno != EINVAL)
            tn_warn("%s is published, but may not outlast a power cut: %s", each->file->path, strerror(errno));
        close(each->folder);
    }
}

static tn_staged *staged_find(const tn_output_path *target)
{
    tn_staged *each = staged_files;
    while (each && !tn_output_path_equal(&each->target, target))
        each = each->next;
    return each;
}

tn_staged *tn_staged_open(const tn_file *file, tn_joint_maker *make_joint, void *subject)
{
    tn_output_path target = tn_output_path_find(file->path);
    tn_staged *other = staged_find(&target);
    if (other && !(make_joint && file->sees_outputs))
        tn_fail(TN_EXIT_USAGE, "outputs '%s' and '%s' both write %s", other->file->flow, file->flow, file->path);
    tn_output_path_check_replaceable(&target);
    if (!staged_files) {
        tn_on_success(TN_PHASE_SYNC, staged_sync, NULL);
        tn_on_success(TN_PHASE_RENAME, staged_rename, NULL);
    }
    tn_staged **end = other ? &other->sequel : &staged_files;
    while (*end)
        end = other ? &(*end)->sequel : &(*end)->next;
    *end = tn_alloc(sizeof **end);
    **end = (tn_staged){.file = file, .target = target, .make_joint = make_joint, .subject = subject};
    (*end)->temp = tn_temp_output_create(&target);
    return *end;
}

static const tn_staged *staged_find_finished(const char *path)
{
    tn_output_path target;
    const tn_staged *staged = tn_output_path_resolve(path, &target) ? staged_find(&target) : NULL;
    return staged && staged->is_finished ? staged : NULL;
}

bool tn_staged_is_finished(const char *path)
{
    return staged_find_finished(path);
}

int tn_staged_preview(const char *path)
{
    const tn_staged *staged = staged_find_finished(path);
    if (!staged)
        return -1;
    tn_temp_output temp = staged_has_parts(staged) ? staged_join(staged) : staged->temp;
    int fd = fcntl(temp.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        tn_fail_errno("cannot read %s", path);
    if (staged_has_parts(staged))
        tn_temp_output_discard(&temp);
    return fd;
}

const char *tn_staged_path(size_t index)
{
    const tn_staged *each = staged_files;
    while (each && (!each->is_finished || index--))
        each = each->next;
    return each ? each->file->path : NULL;
}
