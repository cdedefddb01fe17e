/* Finds the file or descriptor that a path reaches, and lists an input's paths. */
#include <tenon/io/input.h>

#include "core/io/glob.h"
#include "core/io/output_path.h"
#include "core/io/paths.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATHS_PIPE_BYTES = 1 << 20 };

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

tn_file_id tn_file_id_of(const char *path, int dash)
{
    struct stat status;
    int fd = tn_path_descriptor(path, dash);
    bool exists = (fd < 0 ? stat(path, &status) : fstat(fd, &status)) == 0;
    tn_output_path target;
    if (!exists && !tn_output_path_resolve(path, &target))
        return (tn_file_id){.rest = path};
    if (!exists && stat(target.path, &status) != 0)
        return (tn_file_id){.device = target.device, .inode = target.inode, .rest = target.rest};
    return (tn_file_id){status.st_dev, status.st_ino, "", status.st_mode, status.st_nlink};
}

int tn_file_id_compare(const tn_file_id *a, const tn_file_id *b)
{
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return strcmp(a->rest, b->rest);
}

void tn_path_check_local(const char *path, const char *user)
{
    size_t letters = 0;
    while (isalnum((unsigned char)path[letters]))
        letters++;
    const char *after = path + letters, *problem = NULL;
    if (letters == 1 && isalpha((unsigned char)*path) && *after == ':' && (!after[1] || strchr("/\\", after[1])))
        problem = "has a drive letter";
    else if (strncmp(path, "\\\\", 2) == 0)
        problem = "names a Windows share";
    else if (letters && strncmp(after, "://", 3) == 0)
        problem = "is a URL";
    else if (strncmp(path, "~/", 2) == 0 || strcmp(path, "~") == 0)
        problem = "starts with ~, which only a shell expands";
    if (problem)
        tn_fail(TN_EXIT_USAGE, "the path of %s, %s, %s; give a path on this machine", user, path, problem);
}

void tn_pipe_widen(int fd)
{
    (void)fcntl(fd, F_SETPIPE_SZ, PATHS_PIPE_BYTES);
}

const char *tn_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

bool tn_input_splits(const tn_file *file)
{
    return tn_shard.count > 1 && file->is_main && !tn_is_glob(file);
}

static int paths_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* This shard's files, or NULL for a glob that matches nothing. */
static const char *const *paths_list(const tn_file *file)
{
    tn_buffer found = {0};
    if (tn_is_glob(file))
        tn_glob_list(file, &found);
    else
        tn_buffer_append(&found, (const void *)&file->path, sizeof file->path);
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
        tn_fail(TN_EXIT_SYSTEM, "input '%s': no file matches %s, hidden files and the job's own outputs aside",
                file->flow, file->path);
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
