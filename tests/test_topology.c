/* Shares of synthetic machines, and binding on the real one. */
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "topo/machine.h"

enum { MAX_RANKS = 20 };

static const char two_sockets[] = "pack:2 [numa(memory=8GiB)] core:4 pu:1";
/* Numbered as Linux does: CPU n + 8 is the sibling of CPU n. */
static const char two_sockets_smt[] =
    "pack:2 [numa] core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)";

static hd_topology *topology;
static hd_claim claims[MAX_RANKS];
static size_t ranks;
static hd_error error;

static void unload(void)
{
    hd_topology_destroy(topology);
    topology = NULL;
    unsetenv("HWLOC_SYNTHETIC");
}

/* Each rank claims the whole machine. */
static void load(const char *machine, size_t rank_count)
{
    unload();
    if (machine)
        setenv("HWLOC_SYNTHETIC", machine, 1);
    ck_assert_msg(hd_topology_load(&topology, &error), "%s", error.message);
    memset(claims, 0, sizeof claims);
    for (ranks = 0; ranks < rank_count; ranks++)
        ck_assert(hd_topology_claim(topology, &claims[ranks], &error));
}

static void confine(size_t rank, uint64_t mask)
{
    claims[rank].cpus[0] = mask;
}

static const hd_share *share_of(size_t rank, size_t threads)
{
    static hd_share share;
    ck_assert_msg(hd_topology_share(topology, claims, ranks, rank, threads, &share, &error), "%s",
                  error.message);
    return &share;
}

/* Each rank's CPUs, with "!" where it is crowded and "g" before each GPU's ordinal. */
static void expect_layout(size_t threads, const char *expected)
{
    hd_text layout = {0};
    for (size_t rank = 0; rank < ranks; rank++) {
        const hd_share *share = share_of(rank, threads);
        for (size_t i = 0; i < share->thread_count; i++)
            hd_text_add(&layout, "%s%d", i ? "," : rank ? " | " : "", share->cpus[i]);
        hd_text_add(&layout, "%s", share->crowded ? "!" : "");
        for (size_t i = 0; i < share->gpu_count; i++)
            hd_text_add(&layout, " g%d", share->gpus[i].ordinal);
    }
    ck_assert_str_eq(layout.text, expected);
}

START_TEST(one_thread_on_each_core)
{
    load(two_sockets_smt, 1);
    expect_layout(0, "0,1,2,3,4,5,6,7");
    for (size_t thread = 0; thread < 8; thread++)
        ck_assert_int_eq(share_of(0, 0)->numa[thread], thread >= 4);
    load("pu:3", 1);
    expect_layout(0, "0,1,2");
}
END_TEST

START_TEST(extra_threads_use_siblings_and_then_wrap)
{
    load(two_sockets_smt, 2);
    expect_layout(2, "0,1 | 4,5");
    expect_layout(8, "0,1,2,3,8,9,10,11 | 4,5,6,7,12,13,14,15");
    expect_layout(9, "0,1,2,3,8,9,10,11,0! | 4,5,6,7,12,13,14,15,4!");
    ck_assert_uint_eq(share_of(1, HD_MAX_THREADS)->thread_count, HD_MAX_THREADS);

    hd_share share;
    ck_assert(!hd_topology_share(topology, claims, 2, 0, HD_MAX_THREADS + 1, &share, &error));
    ck_assert_int_eq(error.status, HEDDLE_INVALID);
}
END_TEST

START_TEST(ranks_get_runs_of_neighbours)
{
    load(two_sockets, 4);
    expect_layout(0, "0,1 | 2,3 | 4,5 | 6,7");
    load(two_sockets, 3);
    expect_layout(0, "0,1,2 | 3,4 | 5,6,7");
    load("pack:2 [numa] core:4 pu:1(indexes=pack:core)", 2);
    expect_layout(0, "0,2,4,6 | 1,3,5,7");
    load("pack:2 [numa] core:5 pu:1", 4);
    for (size_t rank = 0; rank < ranks; rank++)
        for (size_t thread = 0; thread < share_of(rank, 0)->thread_count; thread++)
            ck_assert_int_eq(share_of(rank, 0)->numa[thread], rank >= 2);
}
END_TEST

START_TEST(claims_are_respected)
{
    load(two_sockets, 2);
    confine(0, 0xf0);
    confine(1, 0x06);
    expect_layout(0, "4,5,6,7 | 1,2");
    confine(0, 0xfc);
    confine(1, 0x3f);
    expect_layout(0, "4,5,6,7 | 0,1,2,3");
    confine(0, 0xff);
    confine(1, 0x01);
    expect_layout(0, "1,2,3,4,5,6,7 | 0");

    load(two_sockets_smt, 2);
    confine(0, 0x0001);
    confine(1, 0x0100);
    expect_layout(0, "0 | 8");
}
END_TEST

START_TEST(more_ranks_than_cores)
{
    load("core:2 pu:1", 4);
    for (size_t rank = 0, on_first = 0; rank < ranks; rank++) {
        const hd_share *share = share_of(rank, 0);
        ck_assert(share->thread_count == 1 && share->crowded);
        on_first += share->cpus[0] == 0;
        ck_assert(rank + 1 < ranks || on_first == 2);
    }
    load(two_sockets_smt, 16);
    uint64_t used = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        ck_assert(!share_of(rank, 0)->crowded);
        used |= (uint64_t)1 << share_of(rank, 0)->cpus[0];
    }
    ck_assert_uint_eq(used, 0xffff);
}
END_TEST

/* Whatever the claims, no core is left idle, and one is shared only by ranks that say so. */
START_TEST(random_claims_cover_without_overlap)
{
    unsigned seed = (unsigned)_i;
    load("pack:2 [numa] core:6 pu:1", 2 + (size_t)_i % 9);
    uint64_t claimed = 0, used = 0, used_alone = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const int some = rand_r(&seed);
        confine(rank, (uint64_t)((some & rand_r(&seed) & 0xfff) | 1 << some % 12));
        claimed |= claims[rank].cpus[0];
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        const hd_share *share = share_of(rank, 0);
        uint64_t own = 0;
        for (size_t thread = 0; thread < share->thread_count; thread++)
            own |= (uint64_t)1 << share->cpus[thread];
        ck_assert(own && !(own & ~claims[rank].cpus[0]));
        ck_assert(!(own & (share->crowded ? used_alone : used)));
        used |= own;
        used_alone |= share->crowded ? 0 : own;
    }
    ck_assert_uint_eq(used, claimed);
}
END_TEST

START_TEST(each_host_is_shared_by_its_own_ranks)
{
    load(two_sockets, 3);
    snprintf(claims[1].host, sizeof claims[1].host, "elsewhere");
    expect_layout(0, "0,1,2,3 | 0,1,2,3,4,5,6,7 | 4,5,6,7");
    ck_assert_uint_eq(share_of(0, 0)->memory, (uint64_t)8 << 30);
    ck_assert_uint_eq(share_of(1, 0)->memory, (uint64_t)16 << 30);
    ck_assert_str_eq(share_of(1, 0)->host, "elsewhere");
}
END_TEST

START_TEST(a_rank_that_cannot_tell_follows_one_that_can)
{
    load(two_sockets, 2);
    snprintf(claims[1].host, sizeof claims[1].host, "elsewhere");
    confine(0, 0x03);
    confine(1, 0x01);
    claims[1].launcher_cpus[0] = 0x0f;
    expect_layout(0, "0,1 | 0");
    claims[0].saw_default_binding = true;
    expect_layout(0, "0,1 | 0,1,2,3");
}
END_TEST

START_TEST(a_quota_caps_only_the_default)
{
    load(two_sockets, 2);
    topology->limits.cores = 3;
    expect_layout(0, "0,1 | 4");
    expect_layout(3, "0,1,2 | 4,5,6");
    topology->limits.cores = 1;
    expect_layout(0, "0 | 4");
}
END_TEST

/* Lets `rank` see a GPU. Those on buses a0 and a1 are near the second socket. */
static void show_gpu(size_t rank, int bus)
{
    hd_gpu_info *gpu = &claims[rank].gpus[claims[rank].gpu_count];
    gpu->ordinal = (int)claims[rank].gpu_count++;
    snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%d", bus);
    snprintf(gpu->pci, sizeof gpu->pci, "0000:%02X:00.0", bus & 0xff);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "sys/bus/pci/devices/0000:%02x:00.0/local_cpus", bus);
    scratch_write(path, bus >= 0xa0 ? "f0\n" : "0f\n");
    topology->root = scratch_folder();
}

START_TEST(gpus_go_to_near_ranks)
{
    load(two_sockets, 2);
    for (size_t rank = 0; rank < ranks; rank++) {
        show_gpu(rank, 0xa0);
        show_gpu(rank, 0xa1);
        show_gpu(rank, 0x10);
        show_gpu(rank, 0x11);
    }
    expect_layout(1, "0 g2 g3 | 4 g0 g1");

    load(two_sockets, 4);
    for (size_t rank = 0; rank < ranks; rank++) {
        show_gpu(rank, 0xa0);
        show_gpu(rank, 0x10);
    }
    expect_layout(1, "0 | 2 g1 | 4 g0 | 6");
}
END_TEST

START_TEST(gpus_are_told_apart_by_uuid)
{
    load(two_sockets, 2);
    show_gpu(0, 0x10);
    show_gpu(1, 0x11);
    expect_layout(1, "0 g0 | 4 g0");

    /* The far GPU is better than leaving the other rank with none. */
    load(two_sockets, 2);
    show_gpu(0, 0x10);
    show_gpu(0, 0xa0);
    show_gpu(1, 0x10);
    expect_layout(1, "0 g1 | 4 g0");
}
END_TEST

START_TEST(a_bad_description_is_refused)
{
    setenv("HWLOC_SYNTHETIC", "sockets:many", 1);
    ck_assert(!hd_topology_load(&topology, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "sockets:many"));
}
END_TEST

static void expect_affinity(const hd_cpus expected)
{
    hd_cpus actual;
    ck_assert_int_eq(sched_getaffinity(0, sizeof actual, (cpu_set_t *)actual), 0);
    ck_assert_mem_eq(actual, expected, sizeof actual);
}

START_TEST(only_binding_on_the_real_machine_moves_the_thread)
{
    hd_cpus before, one = {0}, all = {0};
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, (cpu_set_t *)before), 0);
    unsetenv("HWLOC_PLUGINS_PATH");
    load(two_sockets, 1);
    hd_topology_bind(topology, 0);
    load(NULL, 1);
    expect_affinity(before);
    ck_assert_ptr_null(getenv("HWLOC_PLUGINS_PATH"));

    const hd_share *share = share_of(0, 0);
    for (size_t thread = 0; thread < share->thread_count; thread++)
        hd_cpus_add(all, share->cpus[thread]);
    hd_cpus_add(one, share->cpus[0]);
    hd_topology_bind(topology, share->cpus[0]);
    expect_affinity(one);
    hd_topology_bind_near(topology, share, NULL);
    expect_affinity(all);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("topology");
    TCase *cases = tcase_create("shares");
    tcase_add_checked_fixture(cases, NULL, unload);
    tcase_add_checked_fixture(cases, NULL, scratch_remove);
    tcase_add_test(cases, one_thread_on_each_core);
    tcase_add_test(cases, extra_threads_use_siblings_and_then_wrap);
    tcase_add_test(cases, ranks_get_runs_of_neighbours);
    tcase_add_test(cases, claims_are_respected);
    tcase_add_test(cases, more_ranks_than_cores);
    tcase_add_loop_test(cases, random_claims_cover_without_overlap, 0, 18);
    tcase_add_test(cases, each_host_is_shared_by_its_own_ranks);
    tcase_add_test(cases, a_rank_that_cannot_tell_follows_one_that_can);
    tcase_add_test(cases, a_quota_caps_only_the_default);
    tcase_add_test(cases, gpus_go_to_near_ranks);
    tcase_add_test(cases, gpus_are_told_apart_by_uuid);
    tcase_add_test(cases, a_bad_description_is_refused);
    tcase_add_test(cases, only_binding_on_the_real_machine_moves_the_thread);
    suite_add_tcase(suite, cases);
    return suite;
}
