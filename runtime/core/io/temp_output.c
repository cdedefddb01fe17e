#include <tenon/io/output.h>

#include "core/base/messages.h"
#include "core/io/temp_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { ASIDE_COPY_BYTES = 1 << 30, ASIDE_BUFFER_BYTES = 64 << 10, ASIDE_ACL_BYTES = 4096 };

/* Outputs are opened and published by one thread. */
static tn_arena aside_arena;

/* A name that is to be removed, if it has been made. The hook comes first, since adding one can fail. */
typedef struct aside_litter {
    const char *name;
    bool exists;
} aside_litter;

static void aside_remove_litter(void *subject)
{
    const aside_litter *litter = subject;
    if (litter->exists)
        (void)remove(litter->name);
}

static aside_litter *aside_begin_litter(const char *name)
{
    aside_litter *litter = tn_arena_alloc(&aside_arena, sizeof *litter);
    *litter = (aside_litter){name, false};
    tn_on_failure(aside_remove_litter, litter);
    tn_signals_hold();
    return litter;
}

static bool aside_end_litter(aside_litter *litter, bool exists)
{
    litter->exists = exists;
    tn_signals_release();
    return exists;
}

/* Shards on other machines may share the folder and the process id, though hardly the nanosecond. */
static aside_litter *aside_begin_hidden(const char *folder)
{
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return aside_begin_litter(tn_arena_printf(&aside_arena, "%s/.tenon-%x-%llx%08lx-%u", folder, (unsigned)getpid(),
                                              (unsigned long long)now.tv_sec, (unsigned long)now.tv_nsec, ++count)
                                  .ptr);
}

void tn_output_make_folder(const tn_output_path *target)
{
    for (const char *slash = target->rest; (slash = strchr(slash, '/')); slash++) {
        aside_litter *folder =
            aside_begin_litter(tn_arena_copy(&aside_arena, target->path, (size_t)(slash - target->path)).ptr);
        if (!aside_end_litter(folder, mkdir(folder->name, 0777) == 0) && errno != EEXIST)
            tn_fail_errno("cannot create the folder %s", folder->name);
    }
}

void tn_make_folders_for(const char *path)
{
    tn_output_path target = tn_output_path_find(path);
    tn_output_make_folder(&target);
}

static void aside_copy_permissions(int fd, const tn_output_path *target, const struct stat *old)
{
    /* The group's rights must not pass to another group. */
    bool keeps_group = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    static const char acl_name[] = "system.posix_acl_access";
    char acl[ASIDE_ACL_BYTES];
    ssize_t acl_size = getxattr(target->path, acl_name, acl, sizeof acl);
    if (acl_size > 0)
        keeps_group &= fsetxattr(fd, acl_name, acl, (size_t)acl_size, 0) == 0;
    else
        (void)fremovexattr(fd, acl_name);

    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    mode_t as_for_others = (mode & ~(mode_t)S_IRWXG) | (mode & (mode & S_IRWXO) << 3);
    (void)fchmod(fd, keeps_group ? mode : as_for_others); /* Where there are no permissions, it stays private. */
}

static tn_temp_output aside_create(const tn_output_path *target, bool may_be_nameless)
{
    struct stat old;
    bool replaces = stat(target->path, &old) == 0;
    if (!replaces && errno != ENOENT)
        tn_fail_errno("cannot write %s", target->path);
    mode_t mode = replaces ? 0600 : 0666;

    tn_temp_output temp = {may_be_nameless ? open(target->anchor, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1, NULL};
    if (temp.fd < 0) {
        aside_litter *hidden = aside_begin_hidden(target->anchor);
        temp = (tn_temp_output){open(hidden->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode), hidden->name};
        if (!aside_end_litter(hidden, temp.fd >= 0))
            tn_fail_errno("cannot create %s in the folder %s", target->rest, target->anchor);
    }
    if (replaces)
        aside_copy_permissions(temp.fd, target, &old);
    return temp;
}

tn_temp_output tn_temp_output_create(const tn_output_path *target)
{
    return aside_create(target, true);
}

void tn_temp_output_discard(tn_temp_output *temp)
{
    close(temp->fd);
    if (temp->name)
        (void)unlink(temp->name);
}

/* The kernel shares blocks where the file system can. Where it cannot copy at all, the second loop does. */
void tn_temp_output_copy(const tn_temp_output *temp, int from, const tn_output_path *target)
{
    off_t offset = 0;
    while (copy_file_range(from, &offset, temp->fd, NULL, ASIDE_COPY_BYTES, 0) > 0)
        continue;
    char buffer[ASIDE_BUFFER_BYTES];
    for (ssize_t size; (size = pread(from, buffer, sizeof buffer, offset)) != 0; offset += size) {
        if (size < 0 || !tn_write_fully(temp->fd, buffer, (size_t)size))
            tn_fail_errno("cannot write %s", target->path);
    }
}

static void aside_give_name(tn_temp_output *temp, const tn_output_path *target)
{
    char by_number[sizeof "/proc/self/fd/" + 10];
    (void)snprintf(by_number, sizeof by_number, "/proc/self/fd/%d", temp->fd);
    aside_litter *hidden = aside_begin_hidden(target->folder);
    if (aside_end_litter(hidden, linkat(temp->fd, "", AT_FDCWD, hidden->name, AT_EMPTY_PATH) == 0 ||
                                     linkat(AT_FDCWD, by_number, AT_FDCWD, hidden->name, AT_SYMLINK_FOLLOW) == 0)) {
        temp->name = hidden->name;
        return;
    }
    /* Before Linux 6.10, only root can name a nameless file where there is no /proc. */
    tn_temp_output named = aside_create(target, false);
    tn_temp_output_copy(&named, temp->fd, target);
    if (fsync(named.fd) != 0)
        tn_fail_errno("cannot sync %s", target->path);
    tn_temp_output_discard(temp);
    *temp = named;
}

void tn_temp_output_close_named(tn_temp_output *temp, const tn_output_path *target)
{
    if (!temp->name)
        aside_give_name(temp, target);
    if (close(temp->fd) != 0)
        tn_fail_errno("cannot write %s", target->path);
}

const char *tn_output_keep_old(const tn_output_path *target)
{
    aside_litter *hidden = aside_begin_hidden(target->folder);
    return aside_end_litter(hidden, link(target->path, hidden->name) == 0) ? hidden->name : NULL;
}
