#include <tenon/output.h>

#include "core/messages.h"
#include "io/site.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { SITE_MOST_LINKS = 40, SITE_COPY_BYTES = 1 << 30, SITE_BUFFER_BYTES = 64 << 10, SITE_ACL_BYTES = 4096 };

/* Outputs are opened and published by one thread. */
static tn_arena site_arena;

static const char *site_folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? tn_arena_copy(&site_arena, path, (size_t)TN_MAX(slash - path, 1)).ptr : ".";
}

/* Drops repeated slashes and "./", so that spellings of one path compare equal. */
static const char *site_tidy(const char *path)
{
    char *start = tn_arena_alloc(&site_arena, strlen(path) + 1), *to = start;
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

static const char *site_follow_links(const char *given)
{
    const char *path = given;
    for (int depth = 0; depth < SITE_MOST_LINKS; depth++) {
        char target[PATH_MAX];
        int length = (int)readlink(path, target, sizeof target);
        if (length <= 0)
            return site_tidy(path);
        const char *base = *target == '/' ? "" : site_folder_of(path);
        path = tn_arena_printf(&site_arena, "%s/%.*s", base, length, target).ptr;
    }
    errno = ELOOP;
    tn_fail_errno("cannot write %s", given);
}

tn_site tn_site_find(const char *path)
{
    tn_site site = {.path = site_follow_links(path)};
    site.anchor = site.folder = site_folder_of(site.path);
    struct stat status;
    while (stat(site.anchor, &status) != 0) {
        if (errno != ENOENT || strcmp(site.anchor, ".") == 0)
            tn_fail_errno("cannot write %s", path);
        site.anchor = site_folder_of(site.anchor);
    }
    site.rest = site.path + (strcmp(site.anchor, ".") == 0 ? 0 : strlen(site.anchor));
    site.rest += *site.rest == '/';
    site.device = status.st_dev;
    site.inode = status.st_ino;
    return site;
}

bool tn_site_equal(const tn_site *a, const tn_site *b)
{
    return a->device == b->device && a->inode == b->inode && strcmp(a->rest, b->rest) == 0;
}

/* A name that is to be removed, if it has been made. The hook comes first, since adding one can fail. */
typedef struct site_litter {
    const char *name;
    bool exists;
} site_litter;

static void site_remove_litter(void *subject)
{
    const site_litter *litter = subject;
    if (litter->exists)
        (void)remove(litter->name);
}

static site_litter *site_begin_litter(const char *name)
{
    site_litter *litter = tn_arena_alloc(&site_arena, sizeof *litter);
    *litter = (site_litter){name, false};
    tn_on_failure(site_remove_litter, litter);
    tn_signals_hold();
    return litter;
}

static bool site_end_litter(site_litter *litter, bool exists)
{
    litter->exists = exists;
    tn_signals_release();
    return exists;
}

/* Shards on other machines may share the folder and the process id, though hardly the nanosecond. */
static site_litter *site_begin_hidden(const char *folder)
{
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return site_begin_litter(tn_arena_printf(&site_arena, "%s/.tenon-%x-%llx%08lx-%u", folder, (unsigned)getpid(),
                                             (unsigned long long)now.tv_sec, (unsigned long)now.tv_nsec, ++count)
                                 .ptr);
}

void tn_site_make_folder(const tn_site *site)
{
    for (const char *slash = site->rest; (slash = strchr(slash, '/')); slash++) {
        site_litter *folder =
            site_begin_litter(tn_arena_copy(&site_arena, site->path, (size_t)(slash - site->path)).ptr);
        if (!site_end_litter(folder, mkdir(folder->name, 0777) == 0) && errno != EEXIST)
            tn_fail_errno("cannot create the folder %s", folder->name);
    }
}

void tn_make_folders_for(const char *path)
{
    tn_site site = tn_site_find(path);
    tn_site_make_folder(&site);
}

static void site_copy_permissions(int fd, const tn_site *site, const struct stat *old)
{
    /* The group's rights must not pass to another group. */
    bool keeps_group = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    static const char acl_name[] = "system.posix_acl_access";
    char acl[SITE_ACL_BYTES];
    ssize_t acl_size = getxattr(site->path, acl_name, acl, sizeof acl);
    if (acl_size > 0)
        keeps_group &= fsetxattr(fd, acl_name, acl, (size_t)acl_size, 0) == 0;
    else
        (void)fremovexattr(fd, acl_name);

    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    mode_t as_for_others = (mode & ~(mode_t)S_IRWXG) | (mode & (mode & S_IRWXO) << 3);
    (void)fchmod(fd, keeps_group ? mode : as_for_others); /* Where there are no permissions, it stays private. */
}

static tn_draft site_create(const tn_site *site, bool may_be_nameless)
{
    struct stat old;
    bool replaces = stat(site->path, &old) == 0;
    if (!replaces && errno != ENOENT)
        tn_fail_errno("cannot write %s", site->path);
    mode_t mode = replaces ? 0600 : 0666;

    tn_draft draft = {may_be_nameless ? open(site->anchor, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1, NULL};
    if (draft.fd < 0) {
        site_litter *hidden = site_begin_hidden(site->anchor);
        draft = (tn_draft){open(hidden->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode), hidden->name};
        if (!site_end_litter(hidden, draft.fd >= 0))
            tn_fail_errno("cannot create %s in the folder %s", site->rest, site->anchor);
    }
    if (replaces)
        site_copy_permissions(draft.fd, site, &old);
    return draft;
}

tn_draft tn_draft_create(const tn_site *site)
{
    return site_create(site, true);
}

void tn_draft_discard(tn_draft *draft)
{
    close(draft->fd);
    if (draft->name)
        (void)unlink(draft->name);
}

/* The kernel shares blocks where the file system can. Where it cannot copy at all, the second loop does. */
void tn_draft_copy(const tn_draft *draft, int from, const tn_site *site)
{
    off_t offset = 0;
    while (copy_file_range(from, &offset, draft->fd, NULL, SITE_COPY_BYTES, 0) > 0)
        continue;
    char buffer[SITE_BUFFER_BYTES];
    for (ssize_t size; (size = pread(from, buffer, sizeof buffer, offset)) != 0; offset += size) {
        if (size < 0 || !tn_write_fully(draft->fd, buffer, (size_t)size))
            tn_fail_errno("cannot write %s", site->path);
    }
}

static void site_name_draft(tn_draft *draft, const tn_site *site)
{
    char by_number[sizeof "/proc/self/fd/" + 10];
    (void)snprintf(by_number, sizeof by_number, "/proc/self/fd/%d", draft->fd);
    site_litter *hidden = site_begin_hidden(site->folder);
    if (site_end_litter(hidden, linkat(draft->fd, "", AT_FDCWD, hidden->name, AT_EMPTY_PATH) == 0 ||
                                    linkat(AT_FDCWD, by_number, AT_FDCWD, hidden->name, AT_SYMLINK_FOLLOW) == 0)) {
        draft->name = hidden->name;
        return;
    }
    /* Before Linux 6.10, only root can name a nameless file where there is no /proc. */
    tn_draft named = site_create(site, false);
    tn_draft_copy(&named, draft->fd, site);
    if (fsync(named.fd) != 0)
        tn_fail_errno("cannot sync %s", site->path);
    tn_draft_discard(draft);
    *draft = named;
}

void tn_draft_close_named(tn_draft *draft, const tn_site *site)
{
    if (!draft->name)
        site_name_draft(draft, site);
    if (close(draft->fd) != 0)
        tn_fail_errno("cannot write %s", site->path);
}

const char *tn_site_keep_old(const tn_site *site)
{
    site_litter *hidden = site_begin_hidden(site->folder);
    return site_end_litter(hidden, link(site->path, hidden->name) == 0) ? hidden->name : NULL;
}
