/* Old files: those that a split output's path matches and that the job neither writes nor uses.
 * Whoever reads the folder would take them for a part of this run's result. */
#include <tenon/split/split.h>

#include "core/base/messages.h"
#include "core/io/glob.h"
#include "core/io/pending_output.h"
#include "core/job/shell.h"
#include "modules/split/split.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct old_files {
    const tn_split *split;
    tn_buffer paths;
    size_t count;
} old_files;

static tn_arena old_files_arena;

static int old_files_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Keeps only the paths that are old files so far. */
static void old_files_narrow(old_files *old)
{
    const char **paths = (const char **)old->paths.data;
    const size_t count = old->count;
    old->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tn_pending_at(paths[i]) && !tn_clashes_user_of(paths[i], old->split->readers))
            paths[old->count++] = paths[i];
    }
}

/* By now every output has opened its files, some of which this path may match too. */
static void old_files_check(void *subject)
{
    old_files *old = subject;
    old_files_narrow(old);
    if (!old->count || old->split->old_files == TN_OLD_FILES_REMOVE)
        return;
    qsort(old->paths.data, old->count, sizeof(char *), old_files_compare);
    const char *more = old->count > 1 ? tn_arena_printf(&old_files_arena, " and %zu more", old->count - 1).ptr : "";
    tn_fail(TN_EXIT_USAGE,
            "output '%s' has no rows for %s%s, which its path matches and which would pass for this run's; "
            "set old_files = \"keep\" or \"remove\"",
            old->split->file->flow, *(const char **)old->paths.data, more);
}

/* Also removes the folders that a key made, once they are empty. */
static void old_files_remove_one(const old_files *old, const char *path)
{
    if (unlink(path) != 0 && errno != ENOENT)
        tn_warn("cannot remove the old file %s: %s", path, strerror(errno));
    const char *spelt = old->split->file->path;
    const size_t fixed = (size_t)(strstr(spelt, "${") - spelt);
    char *folder = tn_format("%s", path);
    for (char *slash; (slash = strrchr(folder, '/')) && (size_t)(slash - folder) > fixed;) {
        *slash = '\0';
        if (rmdir(folder) != 0)
            break;
    }
    free(folder);
}

static void old_files_remove(void *subject)
{
    old_files *old = subject;
    for (size_t i = 0; i < old->count; i++)
        old_files_remove_one(old, ((const char **)old->paths.data)[i]);
    tn_buffer_free(&old->paths);
}

void tn_split_settle_old_files(const tn_split *split)
{
    if (split->old_files == TN_OLD_FILES_KEEP)
        return;
    old_files *old = tn_arena_alloc(&old_files_arena, sizeof *old);
    *old = (old_files){.split = split};
    tn_glob_list_all(tn_split_pattern(split, &old_files_arena), &old->paths);
    old->count = tn_buffer_size(&old->paths) / sizeof(char *);
    old_files_narrow(old);
    for (size_t i = 0; i < old->count; i++)
        tn_glob_leave_out(((const char **)old->paths.data)[i]);
    tn_on_success(TN_PHASE_PRINT, old_files_check, old);
    tn_on_success(TN_PHASE_RELEASE, old_files_remove, old);
}
