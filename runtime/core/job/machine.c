/* Finds how many CPUs and how much memory the process may use.
 *
 * A cgroup is bound by its own limits and by those of every group above it. Inside a container its path may name
 * folders that do not exist. The limits are then at the top of the tree, which the same walk upwards reaches. */
#include <tenon/job/job.h>

#include "core/job/shell.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Gives the limit that one group's folder sets, or UINT64_MAX. */
typedef uint64_t machine_limit_reader(const char *folder, bool unified);

static bool machine_read(const char *folder, const char *name, char *text, size_t room)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, room - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* "max" and "-1" mean no limit, as does a missing file. */
static uint64_t machine_read_number(const char *folder, const char *name, uint64_t *second)
{
    char text[64], *end;
    if (!machine_read(folder, name, text, sizeof text) || *text < '1' || *text > '9')
        return UINT64_MAX;
    uint64_t number = strtoull(text, &end, 10);
    if (second)
        *second = strtoull(end, NULL, 10);
    return number;
}

static uint64_t machine_cpu_limit(const char *folder, bool unified)
{
    uint64_t period = 0, quota = machine_read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", &period);
    if (quota == UINT64_MAX)
        return quota;
    if (!unified)
        period = machine_read_number(folder, "cpu.cfs_period_us", NULL);
    return period && period != UINT64_MAX ? (quota + period - 1) / period : UINT64_MAX;
}

static uint64_t machine_memory_limit(const char *folder, bool unified)
{
    uint64_t hard = machine_read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", NULL);
    uint64_t throttled = unified ? machine_read_number(folder, "memory.high", NULL) : UINT64_MAX;
    return TN_MIN(hard, throttled);
}

/* Lines are "ID:CONTROLLERS:PATH". A controller that none lists is in the unified tree, whose list is empty. */
static const char *machine_find_group(char *lines, const char *controller, bool *unified)
{
    const char *group = NULL;
    *unified = true;
    for (char *line; (line = strsep(&lines, "\n"));) {
        (void)strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && !*controllers)
            group = line;
        for (const char *name; line && (name = strsep(&controllers, ","));) {
            if (strcmp(name, controller) == 0) {
                *unified = false;
                return line;
            }
        }
    }
    return group;
}

static uint64_t machine_cgroup_limit(const char *root, const char *controller, machine_limit_reader *limit_of)
{
    char lines[PATH_MAX], folder[PATH_MAX];
    bool unified;
    const char *group = machine_read(root, "proc/self/cgroup", lines, sizeof lines)
                            ? machine_find_group(lines, controller, &unified)
                            : NULL;
    if (!group)
        return UINT64_MAX;
    group = strcmp(group, "/") == 0 ? "" : group;
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s%s", root, unified ? "" : "/",
                          unified ? "" : controller, group);
    if (length >= (int)sizeof folder)
        return UINT64_MAX;

    uint64_t least = UINT64_MAX;
    const char *top = folder + length - strlen(group);
    for (char *end = folder + length; end && end >= top; end = strrchr(folder, '/')) {
        *end = '\0';
        uint64_t limit = limit_of(folder, unified);
        least = TN_MIN(least, limit);
    }
    return least;
}

unsigned tn_machine_threads(const char *root)
{
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
    uint64_t quota = machine_cgroup_limit(root, "cpu", machine_cpu_limit);
    return (unsigned)TN_MIN((uint64_t)cpus, quota);
}

size_t tn_machine_address_space(void)
{
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, writable = all;
    (void)getrlimit(RLIMIT_AS, &all);
    (void)getrlimit(RLIMIT_DATA, &writable);
    return TN_MIN(all.rlim_cur, writable.rlim_cur);
}

size_t tn_machine_memory(const char *root)
{
    uint64_t least = machine_cgroup_limit(root, "memory", machine_memory_limit);
    struct sysinfo machine;
    if (sysinfo(&machine) == 0)
        least = TN_MIN(least, (uint64_t)machine.totalram * machine.mem_unit);

    /* Address space is also spent on stacks and on room that is reserved but never touched. */
    return TN_MIN(least, tn_machine_address_space() / 2);
}
