#include <tenon/input.h>

#include "io/paths.h"
#include "io/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATHS_PIPE_BYTES = 1 << 20 };

static const char paths_wildcards[] = "*?[";

/* Holds the lists of paths to the end of the job. Sources open one at a time. */
static tn_arena paths_arena;

/* A number that the job was not given may by now be one of its own files, which all close on exec. */
static int paths_inherited(const char *path, int fd)
{
    if (fcntl(fd, F_GETFD) != 0)
        tn_fail(TN_EXIT_USAGE, "%s was not open when the job started", path);
    return fd;
}

int tn_path_descriptor(const char *path, int dash)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const numbered[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0)
        return dash;
    for (size_t fd = 0; fd < TN_COUNT(standard); fd++) {
        if (strcmp(path, standard[fd]) == 0)
            return (int)fd;
    }
    for (size_t i = 0; i < TN_COUNT(numbered); i++) {
        if (strncmp(path, numbered[i], strlen(numbered[i])) != 0)
            continue;
        const char *digits = path + strlen(numbered[i]);
        size_t count = strspn(digits, "0123456789");
        if (count > 0 && count < 9 && !digits[count])
            return paths_inherited(path, (int)strtol(digits, NULL, 10));
    }
    return -1;
}

void tn_pipe_widen(int fd)
{
    (void)fcntl(fd, F_SETPIPE_SZ, PATHS_PIPE_BYTES);
}

const char *tn_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

/* A file that is really called "sales [final].csv" is taken at its word. */
static bool paths_is_glob(const tn_file *file)
{
    struct stat status;
    return strpbrk(file->path + file->dir_length, paths_wildcards) && lstat(file->path, &status) != 0;
}

bool tn_input_splits(const tn_file *file)
{
    return tn_shard.count > 1 && file->is_main && !paths_is_glob(file);
}

static void paths_add(tn_buffer *found, const char *path)
{
    tn_buffer_append(found, (const void *)&path, sizeof path);
}

/* Adds the files that `pattern` matches below `base`, which is empty or ends with a slash.
 * glob() would do, were it not that it brings the user database into a static job. */
static void paths_match(tn_buffer *found, const char *base, const char *pattern) // NOLINT(misc-no-recursion)
{
    const char *wildcard = strpbrk(pattern, paths_wildcards);
    if (!wildcard) {
        const char *path = tn_arena_printf(&paths_arena, "%s%s", base, pattern).ptr;
        struct stat status;
        bool is_absent = lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
        if (!is_absent && !(stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
            paths_add(found, path);
        return;
    }
    const char *start = wildcard, *end = wildcard + strcspn(wildcard, "/");
    while (start > pattern && start[-1] != '/')
        start--;
    const char *folder = tn_arena_printf(&paths_arena, "%s%.*s", base, (int)(start - pattern), pattern).ptr;
    const char *wanted = tn_arena_copy(&paths_arena, start, (size_t)(end - start)).ptr;

    DIR *listing = opendir(*folder ? folder : ".");
    if (!listing && (errno == ENOENT || errno == ENOTDIR))
        return;
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (fnmatch(wanted, name, FNM_PERIOD) == 0 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            paths_match(found, tn_arena_printf(&paths_arena, "%s%s%s", folder, name, *end ? "/" : "").ptr,
                        *end ? end + 1 : end);
    }
    if (!listing || errno)
        tn_fail_errno("cannot list %s", *folder ? folder : "the current folder");
    closedir(listing);
}

static void paths_match_unpublished(tn_buffer *found, const tn_file *file)
{
    const char *path;
    for (size_t i = 0; (path = tn_staged_path(i)); i++) {
        if (strncmp(path, file->path, file->dir_length) == 0 && access(path, F_OK) != 0 &&
            fnmatch(file->path + file->dir_length, path + file->dir_length, FNM_PATHNAME | FNM_PERIOD) == 0)
            paths_add(found, path);
    }
}

static int paths_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* This shard's files, or NULL for a glob that matches nothing. */
static const char *const *paths_list(const tn_file *file)
{
    tn_buffer found = {0};
    if (paths_is_glob(file)) {
        paths_match(&found, tn_arena_copy(&paths_arena, file->path, file->dir_length).ptr,
                    file->path + file->dir_length);
        if (file->sees_outputs)
            paths_match_unpublished(&found, file);
    } else {
        paths_add(&found, file->path);
    }
    size_t count = tn_buffer_size(&found) / sizeof(char *), from = 0, to = count;
    if (!count)
        return NULL;
    qsort(found.data, count, sizeof(char *), paths_compare);
    if (file->is_main && !tn_input_splits(file)) {
        from = (count * (tn_shard.number - 1) + tn_shard.count - 1) / tn_shard.count;
        to = (count * tn_shard.number + tn_shard.count - 1) / tn_shard.count;
    }
    const char **list = (const char **)tn_arena_alloc(&paths_arena, (to - from + 1) * sizeof *list);
    memcpy((void *)list, found.data + from * sizeof *list, (to - from) * sizeof *list);
    list[to - from] = NULL;
    tn_buffer_free(&found);
    return list;
}

const char *const *tn_input_paths(const tn_file *file)
{
    const char *const *paths = paths_list(file);
    if (!paths)
        tn_fail(TN_EXIT_SYSTEM, "input '%s': no file matches %s", file->flow, file->path);
    return paths;
}

int64_t tn_input_total_size(const tn_file *file)
{
    int64_t total = 0;
    for (const char *const *path = paths_list(file); path && *path; path++) {
        struct stat status;
        int fd = tn_path_descriptor(*path, STDIN_FILENO);
        if ((fd < 0 ? stat(*path, &status) : fstat(fd, &status)) != 0)
            continue;
        if (!S_ISREG(status.st_mode))
            return -1;
        total += status.st_size;
    }
    return tn_input_splits(file) ? total / tn_shard.count : total;
}
