#include "tests/support/graphs.h"

#include <string.h>

heddle *context;
heddle_graph *graph;

void new_graph(void)
{
    heddle_graph_destroy(graph);
    graph = heddle_graph_create(context);
    ck_assert_ptr_nonnull(graph);
}

static void set_up(void)
{
    context = heddle_create();
    new_graph();
}

static void tear_down(void)
{
    heddle_graph_destroy(graph);
    heddle_destroy(context);
    graph = NULL;
}

TCase *graph_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    suite_add_tcase(suite, tests);
    return tests;
}

heddle_array add_spin(const char *id, double us, heddle_array input)
{
    const heddle_array spin = heddle_kernel(graph, id, "spin", input >= 0, &input);
    heddle_set_number(graph, spin, "us", us);
    return spin;
}

heddle_array add_spd(const char *id, double n)
{
    const heddle_array spd = heddle_kernel(graph, id, "spd", 0, NULL);
    heddle_set_number(graph, spd, "n", n);
    return spd;
}

heddle_array add_random(const char *id, int64_t rows, int64_t columns, double seed)
{
    const heddle_array random = heddle_kernel(graph, id, "random", 0, NULL);
    heddle_set_list(graph, random, "shape", 2, (int64_t[]){rows, columns});
    heddle_set_number(graph, random, "seed", seed);
    return random;
}

void expect_failure(heddle_status got, heddle_status expected, const char *text)
{
    ck_assert_msg(got == expected && strstr(heddle_error(context), text),
                  "status %d with \"%s\", instead of %d with \"%s\"", got, heddle_error(context),
                  expected, text);
}

void expect_ok(heddle_status got)
{
    ck_assert_msg(got == HEDDLE_OK, "%s", heddle_error(context));
}
