#include <tenon/output.h>

#include "core/messages.h"
#include "io/place.h"
#include "io/staged.h"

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
    tn_place place;
    tn_draft draft;
    uint64_t size, written_back;

    tn_joint_maker *make_joint;
    void *subject;

    int folder; /* open while publishing, or -1 if it cannot be read */
    struct stat folder_status;
    const char *old; /* a second name of the file that is replaced */
    int held;        /* that file, or -1 */
    bool is_new, is_renamed;
};

/* In the order of opening. */
static tn_staged *staged_files;

void tn_staged_write(tn_staged *staged, const void *bytes, size_t size)
{
    if (!tn_write_fully(staged->draft.fd, bytes, size))
        tn_fail_errno("cannot write %s", staged->file->path);
    staged->size += size;

    /* The disk works while the job does, which leaves little for the final sync. */
    if (!staged->make_joint && staged->size - staged->written_back >= STAGED_WRITE_BACK_BYTES) {
        (void)sync_file_range(staged->draft.fd, (off_t)staged->written_back, STAGED_WRITE_BACK_BYTES,
                              SYNC_FILE_RANGE_WRITE);
        staged->written_back += STAGED_WRITE_BACK_BYTES;
    }
}

/* A draft of what the path holds now, and then of what was written. */
static tn_draft staged_join(const tn_staged *staged)
{
    tn_draft whole = tn_draft_create(&staged->place);
    int old = open(staged->place.path, O_RDONLY | O_CLOEXEC);
    if (old < 0 && errno != ENOENT)
        tn_fail_errno("cannot read %s to append to it", staged->file->path);
    if (old >= 0) {
        tn_draft_copy(&whole, old, &staged->place);
        close(old);
    }
    tn_buffer joint = {0};
    staged->make_joint(staged->subject, lseek(whole.fd, 0, SEEK_CUR) > 0, &joint);
    if (!tn_write_fully(whole.fd, joint.data, tn_buffer_size(&joint)))
        tn_fail_errno("cannot write %s", staged->file->path);
    tn_buffer_free(&joint);
    tn_draft_copy(&whole, staged->draft.fd, &staged->place);
    return whole;
}

static void staged_open_folder(tn_staged *staged)
{
    tn_place_make_folder(&staged->place);
    staged->folder = open(staged->place.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

static void staged_sync_draft(const tn_staged *staged)
{
    if (fsync(staged->draft.fd) != 0)
        tn_fail_errno("cannot sync %s", staged->file->path);
}

static void staged_sync(void *unused)
{
    (void)unused;
    for (tn_staged *each = staged_files; each; each = each->next) {
        if (!each->make_joint)
            staged_sync_draft(each);
    }
    for (tn_staged *each = staged_files; each; each = each->next)
        staged_open_folder(each);
    staged_lock_appends();
    for (tn_staged *each = staged_files; each; each = each->next) {
        if (each->make_joint) {
            tn_draft whole = staged_join(each);
            tn_draft_discard(&each->draft);
            each->draft = whole;
            staged_sync_draft(each);
        }
    }
    for (tn_staged *each = staged_files; each; each = each->next) {
        tn_draft_close_named(&each->draft, &each->place);

        /* Freeing a large file is slow. Held open, it is freed only once no hidden name is left for SIGKILL to strand. */
        each->held = open(each->place.path, O_PATH | O_CLOEXEC);
        if (each->next) { /* Only a later file's failure can call for the old one. */
            each->old = tn_place_keep_old(&each->place);
            each->is_new = !each->old && errno == ENOENT;
        }
    }
}

static void staged_put_back(void)
{
    for (const tn_staged *each = staged_files; each->is_renamed; each = each->next) {
        const char *path = each->place.path;
        if (each->old ? rename(each->old, path) != 0 : !each->is_new || unlink(path) != 0)
            tn_warn("%s was published, and could not be taken back", each->file->path);
    }
}

static void staged_rename(void *unused)
{
    (void)unused;
    for (tn_staged *each = staged_files; each; each = each->next) {
        each->is_renamed = rename(each->draft.name, each->place.path) == 0;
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

static tn_staged *staged_find(const tn_place *place)
{
    tn_staged *each = staged_files;
    while (each && !tn_place_equal(&each->place, place))
        each = each->next;
    return each;
}

tn_staged *tn_staged_open(const tn_file *file, tn_joint_maker *make_joint, void *subject)
{
    tn_place place = tn_place_find(file->path);
    const tn_staged *other = staged_find(&place);
    if (other)
        tn_fail(TN_EXIT_USAGE, "outputs '%s' and '%s' both write %s", other->file->flow, file->flow, file->path);
    if (!staged_files) {
        tn_on_success(TN_PHASE_SYNC, staged_sync, NULL);
        tn_on_success(TN_PHASE_RENAME, staged_rename, NULL);
    }
    tn_staged **end = &staged_files;
    while (*end)
        end = &(*end)->next;
    *end = tn_alloc(sizeof **end);
    **end = (tn_staged){.file = file, .place = place, .make_joint = make_joint, .subject = subject};
    (*end)->draft = tn_draft_create(&place);
    return *end;
}

int tn_staged_preview(const char *path)
{
    tn_place place = tn_place_find(path);
    const tn_staged *staged = staged_find(&place);
    if (!staged)
        return -1;
    tn_draft draft = staged->make_joint ? staged_join(staged) : staged->draft;
    int fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        tn_fail_errno("cannot read %s", path);
    if (staged->make_joint)
        tn_draft_discard(&draft);
    return fd;
}

const char *tn_staged_path(size_t index)
{
    const tn_staged *each = staged_files;
    while (each && index--)
        each = each->next;
    return each ? each->file->path : NULL;
}
