/* Keeps the list of pending outputs, and publishes them from two success hooks. */
#include <tenon/io/output.h>

#include "core/base/messages.h"
#include "core/io/pending_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PENDING_WRITE_BACK_BYTES = 8 << 20 };

static tn_pending *pending_files;                    /* in the order of opening */
static const struct tn_append_ops *pending_appender; /* NULL unless some output appends */

void tn_pending_write(tn_pending *pending, const void *bytes, size_t size)
{
    if (!tn_write_fully(pending->temp.fd, bytes, size))
        tn_fail_errno("cannot write %s", pending->file->path);
    pending->size += size;

    /* The disk works while the job does, which leaves little for the final sync. */
    if (!pending->file->append && pending->size - pending->written_back >= PENDING_WRITE_BACK_BYTES) {
        (void)sync_file_range(pending->temp.fd, (off_t)pending->written_back, PENDING_WRITE_BACK_BYTES,
                              SYNC_FILE_RANGE_WRITE);
        pending->written_back += PENDING_WRITE_BACK_BYTES;
    }
}

static void pending_open_folder(tn_pending *pending)
{
    tn_output_make_folder(&pending->target);
    pending->folder = open(pending->target.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (pending->file->append && (pending->folder < 0 || fstat(pending->folder, &pending->folder_status) != 0))
        tn_fail_errno("cannot lock the folder of %s to append to it", pending->file->path);
}

static void pending_sync(void *unused)
{
    (void)unused;
    for (tn_pending *each = pending_files; each; each = each->next) {
        if (!tn_pending_has_parts(each))
            tn_temp_output_sync(&each->temp, each->file->path);
    }
    for (tn_pending *each = pending_files; each; each = each->next)
        pending_open_folder(each);
    if (pending_appender)
        pending_appender->merge(pending_files);
    for (const tn_pending *each = pending_files; each; each = each->next)
        tn_output_path_check_replaceable(&each->target);
    for (tn_pending *each = pending_files; each; each = each->next) {
        tn_temp_output_close_named(&each->temp, &each->target);

        /* Freeing a large file is slow, and a SIGKILL meanwhile would leave hidden names behind.
         * So the replaced file is held open until they are all gone. */
        each->replaced = open(each->target.path, O_PATH | O_CLOEXEC);
        if (each->next) { /* A backup is needed only if a later rename can fail. */
            each->backup = tn_output_back_up(&each->target);
            each->is_new = !each->backup && errno == ENOENT;
        }
    }
    if (pending_appender)
        pending_appender->check_unchanged(pending_files);
}

static void pending_undo_renames(void)
{
    for (const tn_pending *each = pending_files; each->is_renamed; each = each->next) {
        const char *path = each->target.path;
        if (each->backup ? rename(each->backup, path) != 0 : !each->is_new || unlink(path) != 0)
            tn_warn("%s was published, and could not be taken back", each->file->path);
    }
}

static void pending_rename(void *unused)
{
    (void)unused;
    if (pending_appender)
        pending_appender->check_unchanged(pending_files);
    for (tn_pending *each = pending_files; each; each = each->next) {
        each->is_renamed = rename(each->temp.name, each->target.path) == 0;
        if (!each->is_renamed) {
            int cause = errno;
            pending_undo_renames();
            errno = cause;
            tn_fail_errno("cannot publish %s", each->file->path);
        }
    }
    for (const tn_pending *each = pending_files; each; each = each->next) {
        if (each->backup)
            (void)unlink(each->backup);
    }
    for (tn_pending *each; (each = pending_files); free(each)) {
        pending_files = each->next;
        if (each->replaced >= 0)
            close(each->replaced);
        if (each->folder < 0)
            continue;
        if (fsync(each->folder) != 0 && errno != EINVAL)
            tn_warn("%s is published, but may not outlast a power cut: %s", each->file->path, strerror(errno));
        close(each->folder);
    }
}

static tn_pending *pending_find(const tn_output_path *target)
{
    tn_pending *each = pending_files;
    while (each && !tn_output_path_equal(&each->target, target))
        each = each->next;
    return each;
}

tn_pending *tn_pending_open(const tn_file *file, tn_preamble_maker *make_preamble, void *subject)
{
    tn_output_path target = tn_output_path_find(file->path);
    tn_pending *other = pending_find(&target);
    if (other && !(file->append && file->sees_outputs))
        tn_fail(TN_EXIT_USAGE, "outputs '%s' and '%s' both write %s", other->file->flow, file->flow, file->path);
    tn_output_path_check_replaceable(&target);
    if (!pending_files) {
        tn_on_success(TN_PHASE_SYNC, pending_sync, NULL);
        tn_on_success(TN_PHASE_RENAME, pending_rename, NULL);
    }
    if (file->append)
        pending_appender = file->append;
    tn_pending **end = other ? &other->follower : &pending_files;
    while (*end)
        end = other ? &(*end)->follower : &(*end)->next;
    *end = tn_alloc(sizeof **end);
    **end = (tn_pending){.file = file, .target = target, .make_preamble = make_preamble, .subject = subject};
    (*end)->temp = tn_temp_output_create(&target);
    return *end;
}

static const tn_pending *pending_find_finished(const char *path)
{
    tn_output_path target;
    const tn_pending *pending = tn_output_path_resolve(path, &target) ? pending_find(&target) : NULL;
    return pending && pending->is_finished ? pending : NULL;
}

bool tn_pending_is_finished(const char *path)
{
    return pending_find_finished(path);
}

int tn_pending_preview(const char *path)
{
    const tn_pending *pending = pending_find_finished(path);
    if (!pending)
        return -1;
    tn_temp_output temp = tn_pending_has_parts(pending) ? pending_appender->concatenate(pending) : pending->temp;
    int fd = fcntl(temp.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        tn_fail_errno("cannot read %s", path);
    if (tn_pending_has_parts(pending))
        tn_temp_output_discard(&temp);
    return fd;
}

const char *tn_pending_path(size_t index)
{
    const tn_pending *each = pending_files;
    while (each && (!each->is_finished || index--))
        each = each->next;
    return each ? each->file->path : NULL;
}
