/* Limits of control groups, read from a made-up /proc and /sys, and of Slurm. */
#include <stdlib.h>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "topo/allowance.h"

#define GIB ((uint64_t)1 << 30)

static void leave_slurm(void)
{
    unsetenv("SLURM_MEM_PER_NODE");
    unsetenv("SLURM_MEM_PER_CPU");
}

static void expect_limits(uint64_t memory, uint64_t cores)
{
    hd_limits limits = {.memory = 64 * GIB, .cores = 32};
    hd_limits_lower(&limits, scratch_folder());
    ck_assert_uint_eq(limits.memory, memory);
    ck_assert_uint_eq(limits.cores, cores);
}

START_TEST(the_tightest_ancestor_binds)
{
    scratch_write("proc/self/mountinfo", "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                         "30 21 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n");
    scratch_write("proc/self/cgroup", "0::/job/step/task\n");
    scratch_write("cg/job/step/task/memory.max", "max\n");
    scratch_write("cg/job/step/task/cpu.max", "max 100000\n");
    expect_limits(64 * GIB, 32);

    scratch_write("cg/job/step/memory.max", "4294967296\n");
    scratch_write("cg/job/memory.max", "2147483648\n");
    scratch_write("cg/job/other/memory.max", "1024\n");
    scratch_write("cg/cpu.max", "250000 100000\n");
    expect_limits(2 * GIB, 3);
}
END_TEST

START_TEST(a_container_sees_only_its_part_of_version_1)
{
    scratch_write("proc/self/mountinfo",
                  "31 21 0:27 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n"
                  "32 21 0:28 /docker/abc /cg/cpu ro - cgroup cgroup rw,cpuacct,cpu\n");
    scratch_write("proc/self/cgroup",
                  "5:cpuset:/\n4:memory:/docker/abc/inner\n3:cpuacct,cpu:/docker/abc\n");
    scratch_write("cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch_write("cg/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_write("cg/cpu/cpu.cfs_period_us", "100000\n");
    expect_limits(64 * GIB, 32);

    scratch_write("cg/memory/inner/memory.limit_in_bytes", "1073741824\n");
    scratch_write("cg/cpu/cpu.cfs_quota_us", "50000\n");
    expect_limits(GIB, 1);
}
END_TEST

START_TEST(slurm_limits_memory_without_a_cgroup)
{
    setenv("SLURM_MEM_PER_NODE", "0", 1);
    expect_limits(64 * GIB, 32);
    setenv("SLURM_MEM_PER_NODE", "8192", 1);
    expect_limits(8 * GIB, 32);
    leave_slurm();
    setenv("SLURM_MEM_PER_CPU", "512", 1);
    setenv("SLURM_CPUS_ON_NODE", "6", 1);
    expect_limits(3 * GIB, 32);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("allowance");
    TCase *cases = tcase_create("limits");
    tcase_add_checked_fixture(cases, leave_slurm, scratch_remove);
    tcase_add_test(cases, the_tightest_ancestor_binds);
    tcase_add_test(cases, a_container_sees_only_its_part_of_version_1);
    tcase_add_test(cases, slurm_limits_memory_without_a_cgroup);
    suite_add_tcase(suite, cases);
    return suite;
}
