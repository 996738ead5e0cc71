/* What a program can ask about a graph, before, during and after its run. */
#include <math.h>
#include <string.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

START_TEST(a_dependency_that_makes_a_cycle_is_refused_at_once)
{
    const heddle_array a = add_spin("a", 0, -1), b = add_spin("b", 0, a), c = add_spin("c", 0, -1);
    const heddle_array d = add_spin("d", 0, -1);
    expect_ok(heddle_after(graph, a, c));
    expect_ok(heddle_after(graph, c, d));
    expect_ok(heddle_after(graph, b, d));
    expect_failure(heddle_after(graph, d, _i ? d : b), HEDDLE_INVALID,
                   _i ? "d -> d" : "a -> c -> d -> b -> a");
    expect_failure(heddle_run(graph), HEDDLE_INVALID, "a cycle");
}
END_TEST

START_TEST(usage_shows_what_runs_now)
{
    heddle_configure(context, "threads", "2");
    heddle_configure(context, "memory", "64M");
    ck_assert_uint_eq(heddle_observe(context, false).cores, 0);
    heddle_set_number(graph, add_spin("long", 1e9, -1), "bytes", 16 << 20);
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    heddle_usage now = {0};
    while (now.active_cores == 0 && !heddle_ended(graph, 1e-3))
        now = heddle_observe(context, false);
    ck_assert(now.cores == 2 && now.active_cores == 1 && now.cpu_utilization == 0.5);
    ck_assert(now.pending_cpu == 1 && now.pending_gpu == 0 && now.queued == 0);
    ck_assert_double_eq_tol(now.memory_utilization, 0.25, 1e-3);

    heddle_graph *first = graph;
    graph = heddle_graph_create(context);
    for (int i = 0; i < 1000; i++)
        add_spin(NULL, 1e9, -1);
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    while (now.active_cores < 2 && !heddle_ended(graph, 1e-3))
        now = heddle_observe(context, false);
    ck_assert(now.queued > 900 && now.queued + now.pending_cpu == 1001);

    heddle_cancel(graph);
    heddle_cancel(first);
    expect_failure(heddle_wait_all(context), HEDDLE_FAILED, "cancelled");
    heddle_graph_destroy(first);
    now = heddle_observe(context, false);
    ck_assert(now.queued + now.pending_cpu + now.active_cores == 0 && now.memory_utilization == 0);
}
END_TEST

static bool succeed_if_told(heddle_call *call)
{
    *(double *)call->out->data = 0;
    return call->params[0] != 0;
}

START_TEST(statistics_add_up_until_they_are_reset)
{
    heddle_configure(context, "keep-going", "true");
    heddle_define(context,
                  &(heddle_op){"moody", .params = {{"ok", 1, NULL}}, .cpu = succeed_if_told});
    for (int i = 0; i < 4; i++)
        heddle_set_number(graph, heddle_kernel(graph, NULL, "moody", 0, NULL), "ok", i);
    add_spin(NULL, 1000, add_spin(NULL, 1000, -1));
    for (int run = 0; run < 2; run++)
        expect_failure(heddle_run(graph), HEDDLE_FAILED, "its function failed");
    const heddle_usage usage = heddle_observe(context, true);
    ck_assert(usage.op_count == 2 && usage.sent_bytes == 0);
    ck_assert(usage.prediction_accuracy > 0 && usage.prediction_accuracy <= 1);
    const bool spin_first = strcmp(usage.ops[0].op, "spin") == 0;
    const heddle_op_statistics spin = usage.ops[!spin_first], moody = usage.ops[spin_first];
    ck_assert(moody.cpu_launches == 8 && moody.failed == 2 && moody.success_rate == 0.75);
    ck_assert(spin.cpu_launches == 4 && spin.success_rate == 1 && spin.cpu_s >= 4e-3);
    ck_assert(spin.bytes == 2 * 3 * 8);
    ck_assert_double_eq_tol(spin.gb_per_s * spin.cpu_s, 48e-9, 1e-15);
    ck_assert_uint_eq(heddle_observe(context, false).op_count, 0);
}
END_TEST

START_TEST(a_kernel_is_described_without_running)
{
    const heddle_array a = add_spin("a", 1e9, -1), b = add_spin("b", 1e9, -1);
    const heddle_array c = KERNEL("c", "spin", b, heddle_constant(graph, 1), b);
    heddle_after(graph, c, a);
    heddle_set_text(graph, c, "device", "gpu");
    heddle_set_number(graph, c, "work_groups", 100);
    heddle_set_number(graph, c, "threads_per_group", 250);
    heddle_kernel_info info;
    expect_ok(heddle_describe_kernel(graph, c, 10, 64, &info));
    ck_assert(info.dependency_count == 2 && info.dependencies[0] == a && info.dependencies[1] == b);
    ck_assert(info.warps == 800 && info.active_warps == 640 && info.stalled_warps == 160);
    ck_assert(info.occupancy == 1 && info.warp_utilization == 0.8);
    expect_failure(heddle_describe_kernel(graph, c, 10, 4, &info), HEDDLE_INVALID, "needs 8 warps");
    expect_failure(heddle_describe_kernel(graph, 99, 0, 0, &info), HEDDLE_INVALID, "not an array");

    /* gpu_plugin.sh runs this on the CUDA double too. */
    const char *topology = NULL;
    expect_ok(heddle_topology(context, true, &topology));
    const bool has_gpu = strstr(topology, "\"uuid\"") != NULL;
    expect_ok(heddle_describe_kernel(graph, c, 0, 0, &info));
    ck_assert_str_eq(info.device, has_gpu ? "gpu" : "cpu");
    ck_assert_uint_eq(info.warps, has_gpu ? 800 : 0);
    heddle_configure(context, "device", "cpu");
    expect_ok(heddle_describe_kernel(graph, c, 0, 0, &info));
    ck_assert_str_eq(info.device, "cpu");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("queries");
    TCase *tests = graph_case(suite, "all");
    tcase_add_loop_test(tests, a_dependency_that_makes_a_cycle_is_refused_at_once, 0, 2);
    tcase_add_test(tests, usage_shows_what_runs_now);
    tcase_add_test(tests, statistics_add_up_until_they_are_reset);
    tcase_add_test(graph_case(suite, "kernels"), a_kernel_is_described_without_running);
    return suite;
}
