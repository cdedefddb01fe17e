/* Appends without changing the old file: the job publishes a copy of it with the new rows after it. */
#include <tenon/append/append.h>

#include "core/base/messages.h"
#include "modules/append/old_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static void append_add_part(const tn_temp_output *whole, const tn_pending *part, bool follows_output)
{
    if (part->file.append) {
        tn_buffer preamble = {0};
        part->make_preamble(part->subject, whole->fd, follows_output, &preamble);
        if (!tn_write_fully(whole->fd, preamble.data, tn_buffer_size(&preamble)))
            tn_fail_errno("cannot write %s", part->file.path);
        tn_buffer_free(&preamble);
    }
    int rows = tn_temp_output_reopen(&part->temp, &part->target);
    tn_temp_output_copy(whole, rows, &part->target);
    close(rows);
}

static tn_temp_output append_concatenate(const tn_pending *pending)
{
    tn_temp_output whole = tn_temp_output_create(&pending->target);
    int old = pending->file.append ? open(pending->target.path, O_RDONLY | O_CLOEXEC) : -1;
    if (pending->file.append && old < 0 && errno != ENOENT)
        tn_fail_errno("cannot read %s to append to it", pending->file.path);
    if (old >= 0) {
        tn_temp_output_copy(&whole, old, &pending->target);
        close(old);
    }
    for (const tn_pending *part = pending; part && part->is_finished; part = part->follower)
        append_add_part(&whole, part, part != pending);
    return whole;
}

/* The lock does not keep out programs that append by themselves, and the rename would drop what they have added. */
static void append_check_unchanged(const tn_pending *list)
{
    for (const tn_pending *each = list; each; each = each->next) {
        tn_file_version now = each->file.append ? tn_file_version_of(each->target.path) : each->old;
        if (now.inode != each->old.inode || now.size != each->old.size)
            tn_fail(TN_EXIT_SYSTEM, "another program changed %s while rows were being appended to it", each->file.path);
    }
}

static void append_replace_parts(tn_pending *pending)
{
    pending->old = tn_file_version_of(pending->target.path);
    tn_temp_output whole = append_concatenate(pending);
    for (tn_pending *part; (part = pending->follower); free(part)) {
        pending->follower = part->follower;
        tn_temp_output_discard(&part->temp);
    }
    tn_temp_output_discard(&pending->temp);
    pending->temp = whole;
    if (pending->is_parked)
        tn_temp_output_close_named(&pending->temp, &pending->target);
    else
        tn_temp_output_sync(&whole, pending->file.path);
}

static bool append_locks_before(const tn_pending *a, const tn_pending *b)
{
    return a->folder_device != b->folder_device ? a->folder_device < b->folder_device
                                                : a->folder_inode < b->folder_inode;
}

/* The folder is locked rather than the file, which may be absent and is replaced by each run.
 * Every job takes its locks in one order, so no two wait for each other. */
static void append_lock_folders(const tn_pending *list)
{
    for (const tn_pending *locked = NULL;;) {
        const tn_pending *next = NULL;
        for (const tn_pending *each = list; each; each = each->next) {
            if (each->file.append && each->folder >= 0 && (!locked || append_locks_before(locked, each)) &&
                (!next || append_locks_before(each, next)))
                next = each;
        }
        if (!next)
            return;
        if (flock(next->folder, LOCK_EX) != 0)
            tn_fail_errno("cannot lock the folder of %s to append to it", next->file.path);
        locked = next;
    }
}

static void append_merge(tn_pending *list)
{
    append_lock_folders(list);
    for (tn_pending *each = list; each; each = each->next) {
        if (tn_pending_has_parts(each))
            append_replace_parts(each);
    }
}

const struct tn_append_ops tn_appender = {tn_append_examine, append_concatenate, append_merge, append_check_unchanged};
