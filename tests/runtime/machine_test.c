/* The defaults for threads and memory, from cgroup trees laid out as the kernel does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenon/io/output.h>

#include "core/job/shell.h"

enum { MEBIBYTE = 1 << 20 };

static int make_root(void **state)
{
    *state = mkdtemp(tn_format("/tmp/tenon-machine-XXXXXX"));
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *root, const char *name, const char *content)
{
    char *path = tn_format("%s/%s", root, name);
    tn_make_folders_for(path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
    free(path);
}

static unsigned allowed_cpus(void)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    return (unsigned)CPU_COUNT(&allowed);
}

static void the_tightest_unified_group_counts(void **state)
{
    const char *root = *state;
    put(root, "proc/self/cgroup", "0::/system.slice/job.service\n");
    put(root, "sys/fs/cgroup/system.slice/job.service/memory.max", "max\n");
    put(root, "sys/fs/cgroup/system.slice/job.service/cpu.max", "max 100000\n");
    assert_int_equal(tn_machine_threads(root), allowed_cpus());
    assert_true(tn_machine_memory(root) > 200 * (size_t)MEBIBYTE);

    put(root, "sys/fs/cgroup/system.slice/memory.max", "104857600\n");
    put(root, "sys/fs/cgroup/system.slice/cpu.max", "150000 100000\n");
    assert_int_equal(tn_machine_memory(root), 100 * MEBIBYTE);
    assert_int_equal(tn_machine_threads(root), TN_MIN(allowed_cpus(), 2U));

    put(root, "sys/fs/cgroup/system.slice/job.service/memory.high", "52428800\n");
    put(root, "sys/fs/cgroup/system.slice/job.service/cpu.max", "20000 100000\n");
    assert_int_equal(tn_machine_memory(root), 50 * MEBIBYTE);
    assert_int_equal(tn_machine_threads(root), 1);
}

static void a_container_has_its_limits_at_the_top(void **state)
{
    const char *root = *state;
    put(root, "proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n3:cpuacct,cpu:/docker/abc\n0::/\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "67108864\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(tn_machine_memory(root), 64 * MEBIBYTE);
    assert_int_equal(tn_machine_threads(root), allowed_cpus());

    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    assert_int_equal(tn_machine_threads(root), 1);
}

static void with_no_cgroup_the_machine_counts(void **state)
{
    assert_int_equal(tn_machine_threads(*state), allowed_cpus());
    assert_in_range(tn_machine_memory(*state), 200 * (size_t)MEBIBYTE, (size_t)1 << 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_unified_group_counts, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_container_has_its_limits_at_the_top, make_root, remove_root),
        cmocka_unit_test_setup_teardown(with_no_cgroup_the_machine_counts, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
