/* Submitting, futures, cancelling, replay and keep-going. ranks_api.sh runs it on several ranks. */
#include <math.h>
#include <string.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { N = 96 };

static bool is_root(void)
{
    return heddle_rank(context) == 0;
}

static heddle_array add_vector(const char *id, const double *values)
{
    return heddle_input(graph, id, values, HEDDLE_F64, 1, (int64_t[]){N});
}

START_TEST(a_future_is_met_while_the_run_goes_on)
{
    double x[N];
    double twice[N] = {0};
    for (int i = 0; i < N; i++)
        x[i] = i;
    heddle_configure(context, "threads", "2");
    heddle_configure(context, "tile", "3");
    const heddle_array sum = KERNEL("sum", "add", add_vector("x", x), add_vector("again", x));
    heddle_output(graph, sum, twice, sizeof twice);
    heddle_future *soon = heddle_future_of(graph, sum);
    heddle_future *never =
        heddle_future_of(graph, add_spin("behind", 0, add_spin("long", 1e9, -1)));
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    ck_assert(heddle_future_met(soon, INFINITY));
    for (int i = 0; is_root() && i < N; i++)
        ck_assert(twice[i] == 2 * i);
    ck_assert(!heddle_future_met(never, 0.01));
    expect_failure(heddle_submit(graph, HEDDLE_NORMAL), HEDDLE_INVALID, "already submitted");
    if (heddle_rank(context) == heddle_ranks(context) - 1) {
        ck_assert(!heddle_ended(graph, 0) && !heddle_idle(context));
        heddle_cancel(graph);
    }
    ck_assert(!heddle_future_met(never, INFINITY));
    ck_assert(heddle_idle(context));
    expect_failure(heddle_wait(graph), HEDDLE_FAILED, "cancelled");
    expect_failure(heddle_wait(graph), HEDDLE_INVALID, "not submitted");
}
END_TEST

START_TEST(a_later_graph_with_a_higher_priority_overtakes)
{
    heddle_configure(context, "threads", "1");
    for (int i = 0; i < 100000; i++)
        add_spin(NULL, 2000, -1);
    heddle_graph *background = graph;
    expect_ok(heddle_submit(background, HEDDLE_NORMAL));
    graph = heddle_graph_create(context);
    for (heddle_array i = 0, last = -1; i < 20; i++)
        last = add_spin(NULL, 1000, last);
    expect_ok(heddle_submit(graph, HEDDLE_HIGH));
    expect_ok(heddle_wait(graph));
    ck_assert(!heddle_ended(background, 0));
    expect_ok(heddle_start(context)); /* no rank cancels before all have looked */
    heddle_graph_destroy(background);
    ck_assert(heddle_idle(context));
}
END_TEST

/* It keeps one thread busy until it is cancelled. */
static heddle_graph *submit_endless_graph(heddle_priority priority)
{
    heddle_graph *const before = graph, *const endless = heddle_graph_create(context);
    graph = endless;
    add_spin("endless", 1e9, -1);
    graph = before;
    expect_ok(heddle_submit(endless, priority));
    return endless;
}

START_TEST(a_run_ends_though_its_thread_goes_on_to_a_long_launch)
{
    ck_assert(heddle_start_on(context, HEDDLE_ALONE) == HEDDLE_OK);
    heddle_configure(context, "threads", "1");
    /* The last launches are so short that their thread does not pump after them. */
    heddle_array last = add_spin(NULL, 50000, -1);
    for (int i = 0; i < 2; i++)
        last = add_spin(NULL, 0, last);
    for (int run = 0; run < 3; run++) {
        expect_ok(heddle_submit(graph, HEDDLE_HIGH));
        heddle_graph *endless = submit_endless_graph(HEDDLE_LOW);
        ck_assert(heddle_ended(graph, 20));
        expect_ok(heddle_wait(graph));
        heddle_graph_destroy(endless);
    }
}
END_TEST

START_TEST(cancelling_does_not_wait_for_other_graphs)
{
    heddle_configure(context, "threads", "1");
    heddle_graph *endless = submit_endless_graph(HEDDLE_HIGH);
    for (heddle_array i = 0, last = -1; i < 100; i++)
        last = add_spin(NULL, 1e9, i % 10 ? last : -1);
    expect_ok(heddle_submit(graph, HEDDLE_LOW));
    heddle_cancel(graph);
    ck_assert(heddle_ended(graph, 20));
    expect_failure(heddle_wait(graph), HEDDLE_FAILED, "cancelled");
    heddle_graph_destroy(endless);
}
END_TEST

START_TEST(an_interruption_too_late_for_one_run_fails_the_next)
{
    add_spin(NULL, 0, -1);
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    ck_assert(heddle_ended(graph, INFINITY));
    heddle_interrupt(context, false);
    expect_ok(heddle_wait(graph));
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "interrupted");
    expect_ok(heddle_run(graph));
}
END_TEST

START_TEST(waiting_for_all_gives_the_first_failure)
{
    heddle_graph *graphs[3];
    double results[3] = {0};
    const double values[3] = {4, -1, 9};
    for (int i = 0; i < 3; i++) {
        const heddle_array a =
            heddle_input(graph, "A", &values[i], HEDDLE_F64, 2, (int64_t[]){1, 1});
        heddle_output(graph, KERNEL("L", "cholesky", a), &results[i], sizeof(double));
        expect_ok(heddle_submit(graphs[i] = graph, HEDDLE_NORMAL));
        graph = heddle_graph_create(context);
    }
    expect_failure(heddle_wait_all(context), HEDDLE_FAILED, "not positive definite");
    ck_assert(!is_root() || (results[0] == 2 && results[2] == 3));
    for (int i = 0; i < 3; i++)
        heddle_graph_destroy(graphs[i]);
}
END_TEST

START_TEST(a_replay_reads_new_inputs_and_keeps_fixed_ones)
{
    static double a[N][N];
    double x[N] = {0};
    double y[N] = {0};
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[j][i] = i + 1;
    heddle_configure(context, "tile", "16");
    /* Column-major, so that its tiles are copies: packed ones are used where they lie. */
    const heddle_array matrix = heddle_input_from(
        graph, "A", &(heddle_layout){a, HEDDLE_F64, 2, {N, N}, {1, N}, .rank = HEDDLE_ALL_RANKS});
    heddle_output(graph, KERNEL("y", "matmul", matrix, add_vector("x", x)), y, sizeof y);
    heddle_keep_plan(graph, 1, &matrix);
    for (int run = 1; run <= 3; run++) {
        for (int j = 0; j < N; j++)
            x[j] = run;
        expect_ok(heddle_run(graph));
        for (int i = 0; is_root() && i < N; i++)
            ck_assert_double_eq(y[i], (i + 1.0) * N * run);
        /* Against the contract, to show that it is not read again. */
        memset(a, 0, sizeof a);
    }
    heddle_configure(context, "tile", "32");
    expect_ok(heddle_run(graph));
    ck_assert(!is_root() || y[N - 1] == 0);
}
END_TEST

START_TEST(a_replay_that_fails_can_run_again)
{
    static double a[N][N];
    static double l[N][N];
    heddle_configure(context, "tile", "16");
    const heddle_array matrix = heddle_input(graph, "A", a, HEDDLE_F64, 2, (int64_t[]){N, N});
    heddle_output(graph, KERNEL("L", "cholesky", matrix), l, sizeof l);
    heddle_keep_plan(graph, 0, NULL);
    for (int run = 1; run <= 12; run++) {
        for (int i = 0; i < N; i++)
            a[i][i] = run % 4 == 0 && i == 50 ? -1 : run * run;
        if (run % 4 == 0) {
            expect_failure(heddle_run(graph), HEDDLE_FAILED, "row 51");
            continue;
        }
        expect_ok(heddle_run(graph));
        ck_assert(!is_root() || (l[N - 1][N - 1] == run && a[0][0] == run * run));
    }
}
END_TEST

START_TEST(keep_going_runs_what_does_not_depend_on_a_failure)
{
    heddle_configure(context, "keep-going", "true");
    heddle_configure(context, "tile", "8");
    const heddle_array a = add_spd("A", 64);
    const heddle_array bad =
        KERNEL("bad", "cholesky", KERNEL("B", "mul", a, heddle_constant(graph, -1)));
    const heddle_array good = KERNEL("good", "cholesky", a);
    heddle_after(graph, good, add_spin("delay", 20000, -1));
    const heddle_array later = add_spin("later", 0, -1);
    heddle_after(graph, later, bad);
    heddle_future *futures[] = {heddle_future_of(graph, good), heddle_future_of(graph, later),
                                heddle_future_of(graph, KERNEL("reader", "add", bad, good))};
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "kernel \"bad\"");
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(heddle_future_met(futures[i], 0), i == 0);
}
END_TEST

START_TEST(a_borrowed_input_is_never_written)
{
    static double x[N * N];
    static double y[N * N];
    for (int i = 0; i < N * N; i++)
        x[i] = i;
    heddle_configure(context, "tile", "32");
    const heddle_array in = heddle_input(graph, "x", x, HEDDLE_F64, 1, (int64_t[]){(int64_t)N * N});
    heddle_output(graph, KERNEL("y", "mul", in, heddle_constant(graph, 3)), y, sizeof y);
    expect_ok(heddle_run(graph));
    for (int i = 0; i < N * N; i += 97)
        ck_assert(x[i] == i && (!is_root() || y[i] == 3 * i));
}
END_TEST

START_TEST(progress_counts_work_and_not_launches)
{
    heddle_metrics now;
    ck_assert(!heddle_measure(graph, &now));
    const heddle_array first = add_spin("first", 1000, -1);
    add_spin("long", 1e9, first);
    heddle_future *started = heddle_future_of(graph, first);
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    ck_assert(heddle_future_met(started, INFINITY) || !is_root()); /* rank 0 may cancel first */
    ck_assert(heddle_measure(graph, &now) == is_root());
    while (is_root() && now.launches == 0 && !heddle_ended(graph, 1e-3))
        heddle_measure(graph, &now);
    if (is_root()) {
        ck_assert_double_eq_tol(now.done, 1e-6, 1e-7);
        ck_assert(now.launches == 1 && now.left_s > now.elapsed_s && now.elapsed_s >= 1e-3);
        heddle_cancel(graph);
    }
    expect_failure(heddle_wait(graph), HEDDLE_FAILED, "cancelled");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("async");
    TCase *tests = graph_case(suite, "runs");
    tcase_add_test(tests, a_future_is_met_while_the_run_goes_on);
    tcase_add_test(tests, a_later_graph_with_a_higher_priority_overtakes);
    tcase_add_test(tests, a_run_ends_though_its_thread_goes_on_to_a_long_launch);
    tcase_add_test(tests, cancelling_does_not_wait_for_other_graphs);
    tcase_add_test(tests, an_interruption_too_late_for_one_run_fails_the_next);
    tcase_add_test(tests, waiting_for_all_gives_the_first_failure);
    tcase_add_test(tests, a_replay_reads_new_inputs_and_keeps_fixed_ones);
    tcase_add_test(tests, a_replay_that_fails_can_run_again);
    tcase_add_test(tests, keep_going_runs_what_does_not_depend_on_a_failure);
    tcase_add_test(tests, a_borrowed_input_is_never_written);
    tcase_add_test(tests, progress_counts_work_and_not_launches);
    return suite;
}
