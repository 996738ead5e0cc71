/* Random graphs, several at once, with replays, failures, cancelling and tight memory. Each run
 * that succeeds must give the bits of the same graph on one thread.
 *
 * STRESS_FIRST and STRESS_COUNT choose the seeds. ranks_api.sh runs it on several ranks. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { LARGEST = 40, INPUTS = 2, OUTPUTS = 2, MOST_KERNELS = 12, GRAPHS = 3, RUNS = 4 };

typedef double matrix[LARGEST * LARGEST];

/* One graph in one context. The first input is fixed, and the second changes from run to run. */
typedef struct job {
    heddle_graph *graph;
    heddle_future *future;
    matrix inputs[INPUTS], outputs[OUTPUTS];
} job;

static unsigned dice;

static int roll(int sides)
{
    return rand_r(&dice) / 16 % sides;
}

static void configure(heddle *which, const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    ck_assert(heddle_configure(which, name, text) == HEDDLE_OK);
}

static void fill(double *values, unsigned seed)
{
    for (int i = 0; i < LARGEST * LARGEST; i++)
        values[i] = (double)rand_r(&seed) / RAND_MAX - 0.5;
}

static heddle_array add_input(double *values, int64_t n)
{
    heddle_layout layout = {values, HEDDLE_F64, 2, {n, n}, .rank = roll(2) ? HEDDLE_ALL_RANKS : 0};
    layout.transposed = roll(2);
    layout.triangle = roll(4) ? HEDDLE_WHOLE : HEDDLE_LOWER;
    return heddle_input_from(graph, NULL, &layout);
}

static heddle_array shifted_gram(heddle_array a, double shift)
{
    return KERNEL(NULL, "add_diag", KERNEL(NULL, "xtwx", a), heddle_constant(graph, shift));
}

static heddle_array add_kernel(heddle_array a, heddle_array b, int64_t n)
{
    switch (roll(10)) {
    case 0:
        return KERNEL(NULL, "matmul", a, b);
    case 1:
        return KERNEL(NULL, "transpose", a);
    case 2:
        return KERNEL(NULL, "cholesky", shifted_gram(a, roll(8) ? 1 : -1e9));
    case 3:
        return KERNEL(NULL, "solve", shifted_gram(a, 1), b);
    case 4:
        return KERNEL(NULL, "sub", a, KERNEL(NULL, "mean", b));
    case 5:
        return KERNEL(NULL, "softmax", a);
    case 6:
        return KERNEL(NULL, "mul", a, add_random(NULL, n, n, roll(9)));
    case 7:
        return KERNEL(NULL, "add", a, KERNEL(NULL, "sum", add_spin(NULL, roll(2000), b)));
    default:
        return KERNEL(NULL, "tanh", KERNEL(NULL, "add", a, b));
    }
}

static void build(job *made, heddle *owner, unsigned seed, int64_t n)
{
    static const char *const priorities[] = {"low", "high", "critical"};
    heddle_graph *const before = graph;
    dice = seed;
    graph = made->graph = heddle_graph_create(owner);
    heddle_array arrays[INPUTS + MOST_KERNELS];
    int count = 0;
    for (; count < INPUTS; count++)
        arrays[count] = add_input(made->inputs[count], n);
    for (const int end = INPUTS + 1 + roll(MOST_KERNELS); count < end; count++) {
        const heddle_array a = arrays[roll(count)], b = arrays[roll(count)];
        arrays[count] = add_kernel(a, b, n);
        if (roll(5) == 0)
            heddle_after(graph, arrays[count], arrays[roll(count)]);
        if (roll(8) == 0)
            heddle_set_text(graph, arrays[count], "priority", priorities[roll(3)]);
    }
    for (int i = 0; i < OUTPUTS; i++)
        heddle_output(graph, arrays[i ? roll(count) : count - 1], made->outputs[i],
                      (size_t)(n * n) * sizeof(double));
    made->future = heddle_future_of(graph, arrays[roll(count)]);
    if (roll(3))
        heddle_keep_plan(graph, (size_t)roll(2), arrays);
    fill(made->inputs[0], seed);
    graph = before;
}

/* Gives whether that may make the run fail. */
static bool disturb(const job *victim)
{
    const int how = roll(12), pause_us = roll(2) ? roll(3000) : 0;
    const bool is_mine = roll(heddle_ranks(context)) == heddle_rank(context);
    heddle_metrics metrics;
    if (is_mine) {
        heddle_future_met(victim->future, pause_us * 1e-6);
        heddle_measure(victim->graph, &metrics);
        heddle_observe(context, false);
    }
    if (is_mine && how == 0)
        heddle_cancel(victim->graph);
    return how == 0;
}

static void judge(job *tested, job *expected, bool was_cancelled, int seed)
{
    const heddle_status status = heddle_wait(tested->graph);
    if (status != HEDDLE_OK && was_cancelled)
        return;
    ck_assert_msg(status == heddle_run(expected->graph), "seed %d: status %d: %s", seed, status,
                  status ? heddle_error(context) : "no failure");
    ck_assert_msg(status != HEDDLE_INVALID, "seed %d: %s", seed, heddle_error(context));
    if (status != HEDDLE_OK)
        return;
    ck_assert(heddle_future_met(tested->future, 0));
    ck_assert_msg(heddle_rank(context) > 0 ||
                      memcmp((const char *)tested->outputs, (const char *)expected->outputs,
                             sizeof tested->outputs) == 0,
                  "seed %d: the results differ", seed);
}

static void run_together(job *tested, job *expected, int count, int seed)
{
    bool is_submitted[GRAPHS], was_cancelled[GRAPHS];
    for (int i = 0; i < count; i++) {
        const unsigned values = (unsigned)roll(1000);
        fill(tested[i].inputs[1], values);
        fill(expected[i].inputs[1], values);
        is_submitted[i] = heddle_submit(tested[i].graph, (heddle_priority)roll(4)) == HEDDLE_OK;
        ck_assert_msg(is_submitted[i] || strstr(heddle_error(context), "does not fit in memory"),
                      "seed %d: %s", seed, heddle_error(context));
    }
    for (int i = 0; i < count; i++)
        was_cancelled[i] = disturb(&tested[i]);
    for (int i = 0, first = roll(count); i < count; i++) {
        const int next = (first + i) % count;
        if (is_submitted[next])
            judge(&tested[next], &expected[next], was_cancelled[next], seed);
    }
}

START_TEST(runs_end_with_the_bits_of_one_thread)
{
    static job tested[GRAPHS], expected[GRAPHS];
    memset(tested, 0, sizeof tested);
    memset(expected, 0, sizeof expected);
    dice = (unsigned)_i * 2654435761U;
    const int n = 1 + roll(LARGEST), tile = n / (1 + roll(6)) + 1, count = 1 + roll(GRAPHS);
    heddle *alone = heddle_create();
    configure(alone, "threads", 1);
    configure(alone, "tile", tile);
    ck_assert(heddle_start_on(alone, HEDDLE_ALONE) == HEDDLE_OK);
    configure(context, "threads", 1 + roll(3));
    configure(context, "tile", tile);
    heddle_configure(context, "keep-going", roll(4) ? "false" : "true");
    if (roll(2))
        configure(context, "memory", (n * n * (2 + roll(8)) + 8 * tile * tile) * 8);
    for (int i = 0; i < count; i++) {
        const unsigned seed = (unsigned)rand_r(&dice);
        build(&tested[i], context, seed, n);
        build(&expected[i], alone, seed, n);
    }
    for (int run = 0; run < RUNS; run++)
        run_together(tested, expected, count, _i);
    for (int i = 0; i < count; i++) {
        heddle_graph_destroy(tested[i].graph);
        heddle_graph_destroy(expected[i].graph);
    }
    heddle_destroy(alone);
}
END_TEST

static int from_environment(const char *name, int fallback)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

Suite *test_suite(void)
{
    const int first = from_environment("STRESS_FIRST", 0);
    Suite *suite = suite_create("stress");
    tcase_add_loop_test(graph_case(suite, "runs"), runs_end_with_the_bits_of_one_thread, first,
                        first + from_environment("STRESS_COUNT", 20));
    return suite;
}
