#include <tenon/output.h>

#include "core/messages.h"
#include "io/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { PLACE_MOST_LINKS = 40, PLACE_COPY_BYTES = 1 << 30, PLACE_BUFFER_BYTES = 64 << 10, PLACE_ACL_BYTES = 4096 };

/* Outputs are opened and published by one thread. */
static tn_arena place_arena;

static const char *place_folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? tn_arena_copy(&place_arena, path, (size_t)TN_MAX(slash - path, 1)).ptr : ".";
}

/* Drops repeated slashes and "./", so that spellings of one path compare equal. */
static const char *place_tidy(const char *path)
{
    char *start = tn_arena_alloc(&place_arena, strlen(path) + 1), *to = start;
    for (; *path; path++) {
        bool opens_name = to == start || to[-1] == '/';
        if (opens_name && path[0] == '.' && path[1] == '/')
            path += strspn(path + 1, "/");
        else if (*path != '/' || to == start || !opens_name)
            *to++ = *path;
    }
    *to = '\0';
    return start;
}

static const char *place_follow_links(const char *given)
{
    const char *path = given;
    for (int depth = 0; depth < PLACE_MOST_LINKS; depth++) {
        char target[PATH_MAX];
        int length = (int)readlink(path, target, sizeof target);
        if (length <= 0)
            return place_tidy(path);
        const char *base = *target == '/' ? "" : place_folder_of(path);
        path = tn_arena_printf(&place_arena, "%s/%.*s", base, length, target).ptr;
    }
    errno = ELOOP;
    tn_fail_errno("cannot write %s", given);
}

tn_place tn_place_find(const char *path)
{
    tn_place place = {.path = place_follow_links(path)};
    place.anchor = place.folder = place_folder_of(place.path);
    struct stat status;
    while (stat(place.anchor, &status) != 0) {
        if (errno != ENOENT || strcmp(place.anchor, ".") == 0)
            tn_fail_errno("cannot write %s", path);
        place.anchor = place_folder_of(place.anchor);
    }
    place.rest = place.path + (strcmp(place.anchor, ".") == 0 ? 0 : strlen(place.anchor));
    place.rest += *place.rest == '/';
    place.device = status.st_dev;
    place.inode = status.st_ino;
    return place;
}

bool tn_place_equal(const tn_place *a, const tn_place *b)
{
    return a->device == b->device && a->inode == b->inode && strcmp(a->rest, b->rest) == 0;
}

/* A name that is to be removed, if it has been made. The hook comes first, since adding one can fail. */
typedef struct place_litter {
    const char *name;
    bool exists;
} place_litter;

static void place_remove_litter(void *subject)
{
    const place_litter *litter = subject;
    if (litter->exists)
        (void)remove(litter->name);
}

static place_litter *place_begin_litter(const char *name)
{
    place_litter *litter = tn_arena_alloc(&place_arena, sizeof *litter);
    *litter = (place_litter){name, false};
    tn_on_failure(place_remove_litter, litter);
    tn_signals_hold();
    return litter;
}

static bool place_end_litter(place_litter *litter, bool exists)
{
    litter->exists = exists;
    tn_signals_release();
    return exists;
}

/* Shards on other machines may share the folder and the process id, though hardly the nanosecond. */
static place_litter *place_begin_hidden(const char *folder)
{
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return place_begin_litter(tn_arena_printf(&place_arena, "%s/.tenon-%x-%llx%08lx-%u", folder, (unsigned)getpid(),
                                              (unsigned long long)now.tv_sec, (unsigned long)now.tv_nsec, ++count)
                                  .ptr);
}

void tn_place_make_folder(const tn_place *place)
{
    for (const char *slash = place->rest; (slash = strchr(slash, '/')); slash++) {
        place_litter *folder = place_begin_litter(tn_arena_copy(&place_arena, place->path, (size_t)(slash - place->path)).ptr);
        if (!place_end_litter(folder, mkdir(folder->name, 0777) == 0) && errno != EEXIST)
            tn_fail_errno("cannot create the folder %s", folder->name);
    }
}

void tn_make_folders_for(const char *path)
{
    tn_place place = tn_place_find(path);
    tn_place_make_folder(&place);
}

static void place_copy_permissions(int fd, const tn_place *place, const struct stat *old)
{
    /* The group's rights must not pass to another group. */
    bool keeps_group = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    static const char acl_name[] = "system.posix_acl_access";
    char acl[PLACE_ACL_BYTES];
    ssize_t acl_size = getxattr(place->path, acl_name, acl, sizeof acl);
    if (acl_size > 0)
        keeps_group &= fsetxattr(fd, acl_name, acl, (size_t)acl_size, 0) == 0;
    else
        (void)fremovexattr(fd, acl_name);

    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    mode_t as_for_others = (mode & ~(mode_t)S_IRWXG) | (mode & (mode & S_IRWXO) << 3);
    (void)fchmod(fd, keeps_group ? mode : as_for_others); /* Where there are no permissions, it stays private. */
}

static tn_draft place_create(const tn_place *place, bool may_be_nameless)
{
    struct stat old;
    bool replaces = stat(place->path, &old) == 0;
    if (!replaces && errno != ENOENT)
        tn_fail_errno("cannot write %s", place->path);
    mode_t mode = replaces ? 0600 : 0666;

    tn_draft draft = {may_be_nameless ? open(place->anchor, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1, NULL};
    if (draft.fd < 0) {
        place_litter *hidden = place_begin_hidden(place->anchor);
        draft = (tn_draft){open(hidden->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode), hidden->name};
        if (!place_end_litter(hidden, draft.fd >= 0))
            tn_fail_errno("cannot create %s in the folder %s", place->rest, place->anchor);
    }
    if (replaces)
        place_copy_permissions(draft.fd, place, &old);
    return draft;
}

tn_draft tn_draft_create(const tn_place *place)
{
    return place_create(place, true);
}

void tn_draft_discard(tn_draft *draft)
{
    close(draft->fd);
    if (draft->name)
        (void)unlink(draft->name);
}

/* The kernel shares blocks where the file system can. Where it cannot copy at all, the second loop does. */
void tn_draft_copy(const tn_draft *draft, int from, const tn_place *place)
{
    off_t offset = 0;
    while (copy_file_range(from, &offset, draft->fd, NULL, PLACE_COPY_BYTES, 0) > 0)
        continue;
    char buffer[PLACE_BUFFER_BYTES];
    for (ssize_t size; (size = pread(from, buffer, sizeof buffer, offset)) != 0; offset += size) {
        if (size < 0 || !tn_write_fully(draft->fd, buffer, (size_t)size))
            tn_fail_errno("cannot write %s", place->path);
    }
}

static void place_name_draft(tn_draft *draft, const tn_place *place)
{
    char by_number[sizeof "/proc/self/fd/" + 10];
    (void)snprintf(by_number, sizeof by_number, "/proc/self/fd/%d", draft->fd);
    place_litter *hidden = place_begin_hidden(place->folder);
    if (place_end_litter(hidden, linkat(draft->fd, "", AT_FDCWD, hidden->name, AT_EMPTY_PATH) == 0 ||
                                     linkat(AT_FDCWD, by_number, AT_FDCWD, hidden->name, AT_SYMLINK_FOLLOW) == 0)) {
        draft->name = hidden->name;
        return;
    }
    /* Before Linux 6.10, only root can name a nameless file where there is no /proc. */
    tn_draft named = place_create(place, false);
    tn_draft_copy(&named, draft->fd, place);
    if (fsync(named.fd) != 0)
        tn_fail_errno("cannot sync %s", place->path);
    tn_draft_discard(draft);
    *draft = named;
}

void tn_draft_close_named(tn_draft *draft, const tn_place *place)
{
    if (!draft->name)
        place_name_draft(draft, place);
    if (close(draft->fd) != 0)
        tn_fail_errno("cannot write %s", place->path);
}

const char *tn_place_keep_old(const tn_place *place)
{
    place_litter *hidden = place_begin_hidden(place->folder);
    return place_end_litter(hidden, link(place->path, hidden->name) == 0) ? hidden->name : NULL;
}
