/* Building, checking and running graphs through heddle.h. */
#include <stdio.h>
#include <string.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

static void expect_order(const char *expected)
{
    char order[200] = "";
    heddle_array_info info;
    expect_ok(heddle_check(graph));
    for (size_t i = 0, used = 0; heddle_describe_array(graph, i, &info); i++)
        used += (size_t)snprintf(order + used, sizeof order - used, "%s%s", i ? " " : "", info.id);
    ck_assert_str_eq(order, expected);
}

START_TEST(the_smallest_ready_id_comes_first)
{
    static const char *const ids[] = {"k10", "b", "k9", "10", "9", "k009x"};
    for (size_t i = 0; i < 6; i++)
        add_spin(ids[i], 0, -1);
    expect_order("9 10 b k9 k009x k10");
    heddle_after(graph, heddle_find(graph, "9"), heddle_find(graph, "k9"));
    expect_order("10 b k9 9 k009x k10");
}
END_TEST

START_TEST(a_cycle_is_spelt_out)
{
    const heddle_array a = add_spin("a", 0, add_spin("before", 0, -1));
    const heddle_array c = add_spin("c", 0, add_spin("b", 0, a));
    add_spin("behind", 0, c);
    heddle_after(graph, a, c);
    expect_failure(heddle_run(graph), HEDDLE_INVALID, ": a -> c -> b -> a");
    new_graph();
    const heddle_array self = add_spin("self", 0, -1);
    heddle_after(graph, self, self);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, ": self -> self");
}
END_TEST

START_TEST(a_graph_keeps_its_first_failure)
{
    add_spin("twice", 0, -1);
    ck_assert_int_lt(add_spin("twice", 0, -1), 0);
    heddle_kernel(graph, "other", "no_such_op", 0, NULL);
    expect_failure(heddle_run(graph), HEDDLE_INVALID, "duplicate id \"twice\"");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    KERNEL("L", "cholesky", 7);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "7 is not an array");
    new_graph();
    heddle_set_number(graph, add_spd("A", 4), "sead", 1);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "did you mean \"seed\"?");
    new_graph();
    heddle_kernel(graph, "A", "spd", 0, NULL);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "kernel \"A\" (spd): needs \"n\"");
    new_graph();
    add_spd("A", 1e9);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "kernel \"A\" (spd)");
    new_graph();
    double small[3];
    heddle_output(graph, add_spd("A", 2), small, sizeof small);
    expect_failure(heddle_run(graph), HEDDLE_INVALID, "needs 32 bytes");
    expect_failure(heddle_configure(context, "tile", "0"), HEDDLE_INVALID, "tile: must be");
    expect_failure(heddle_configure(context, "threads", "3"), HEDDLE_INVALID, "cannot change");
}
END_TEST

START_TEST(a_graph_runs_again_on_new_values_and_after_a_failure)
{
    double a[4] = {4, 2, 2, -10};
    double l[4] = {0};
    heddle_configure(context, "tile", "1");
    heddle_output(
        graph,
        KERNEL("L", "cholesky", heddle_input(graph, "A", a, HEDDLE_F64, 2, (int64_t[]){2, 2})), l,
        sizeof l);
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "row 2");
    a[3] = 10;
    expect_ok(heddle_run(graph));
    ck_assert(l[0] == 2 && l[1] == 0 && l[2] == 1 && l[3] == 3);
    ck_assert(a[0] == 4 && a[1] == 2 && a[2] == 2 && a[3] == 10);
}
END_TEST

START_TEST(an_empty_graph_runs)
{
    expect_ok(heddle_run(graph));
    ck_assert_ptr_nonnull(strstr(heddle_summary(graph), "ran 0 launches"));
}
END_TEST

START_TEST(an_interruption_fails_one_run)
{
    const heddle_array spin = add_spin("long", 1e9, -1);
    heddle_interrupt(context, true);
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "interrupted");
    heddle_set_number(graph, spin, "us", 1);
    expect_ok(heddle_run(graph));
}
END_TEST

START_TEST(long_chains_and_wide_joins_run)
{
    enum { COUNT = 100000 };
    static heddle_array leaves[COUNT];
    heddle_configure(context, "threads", "4");
    heddle_array last = -1;
    for (int i = 0; i < COUNT; i++)
        leaves[i] = add_spin(NULL, 0, last = add_spin(NULL, 0, last));
    heddle_kernel(graph, "join", "spin", COUNT, leaves);
    expect_ok(heddle_run(graph));
    ck_assert_ptr_nonnull(strstr(heddle_summary(graph), "ran 200001 launches"));
}
END_TEST

START_TEST(a_job_that_cannot_fit_is_refused)
{
    heddle_configure(context, "memory", "8M");
    KERNEL("L", "cholesky", add_spd("A", 8192));
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "does not fit in memory");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("api");
    TCase *tests = graph_case(suite, "graphs");
    tcase_add_test(tests, the_smallest_ready_id_comes_first);
    tcase_add_test(tests, a_cycle_is_spelt_out);
    tcase_add_test(tests, a_graph_keeps_its_first_failure);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, a_graph_runs_again_on_new_values_and_after_a_failure);
    tcase_add_test(tests, an_empty_graph_runs);
    tcase_add_test(tests, an_interruption_fails_one_run);
    tcase_add_test(tests, long_chains_and_wide_joins_run);
    tcase_add_test(tests, a_job_that_cannot_fit_is_refused);
    return suite;
}
