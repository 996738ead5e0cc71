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

Suite *test_suite(void)
{
    Suite *suite = suite_create("queries");
    TCase *tests = graph_case(suite, "all");
    tcase_add_loop_test(tests, a_dependency_that_makes_a_cycle_is_refused_at_once, 0, 2);
    return suite;
}
