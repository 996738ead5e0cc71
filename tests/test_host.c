/* heddle as a guest in an MPI program, which starts MPI at the thread level that HOST_LEVEL names,
 * or else not at all. */
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { NOT_STARTED = -1, N = 120 };

static int level = NOT_STARTED, rank, ranks;
static pthread_t program;
static atomic_bool between_calls;
static atomic_int polls, trespasses;

/* Through MPI's profiling interface: every round of heddle's progress makes this call. */
int MPI_Testsome(int count, MPI_Request requests[], int *ended, int indices[],
                 MPI_Status statuses[])
{
    polls++;
    if (level != NOT_STARTED && !pthread_equal(pthread_self(), program))
        trespasses +=
            level < MPI_THREAD_SERIALIZED || (level == MPI_THREAD_SERIALIZED && between_calls);
    return PMPI_Testsome(count, requests, ended, indices, statuses);
}

typedef struct solving {
    heddle *context;
    heddle_graph *graph;
    double ones[N], x[N];
} solving;

/* Submits A x = A 1, for x on all ranks. */
static void start_solving(solving *s, int communicator)
{
    *s = (solving){.context = context = heddle_create()};
    for (int i = 0; i < N; i++)
        s->ones[i] = 1;
    heddle_configure(context, "tile", "16");
    expect_ok(heddle_start_on(context, communicator));
    s->graph = graph = heddle_graph_create(context);
    const heddle_array a = add_spd("A", N);
    const heddle_array ones = heddle_input(graph, NULL, s->ones, HEDDLE_F64, 1, (int64_t[]){N});
    const heddle_array x = KERNEL("x", "solve", a, KERNEL("b", "matmul", a, ones));
    heddle_set_text(graph, x, "assume", "spd");
    heddle_output_to(graph, x, &(heddle_layout){s->x, .ndim = 1, {N}, .rank = HEDDLE_ALL_RANKS});
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
}

static void finish_solving(solving *s)
{
    context = s->context;
    expect_ok(heddle_wait(s->graph));
    for (int i = 0; i < N; i++)
        ck_assert_double_eq_tol(s->x[i], 1, 1e-12);
    heddle_graph_destroy(s->graph);
    heddle_destroy(s->context);
    ck_assert_int_eq(trespasses, 0);
}

typedef struct state {
    struct sigaction actions[NSIG];
    sigset_t blocked;
    cpu_set_t cpus;
    int blas_threads;
} state;

static void observe(state *now)
{
    memset(now, 0, sizeof *now);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &now->actions[number]);
    pthread_sigmask(SIG_BLOCK, NULL, &now->blocked);
    sched_getaffinity(0, sizeof now->cpus, &now->cpus);
    now->blas_threads = openblas_get_num_threads();
}

static void expect_state(const state *before)
{
    state now;
    observe(&now);
    for (int number = 1; number <= SIGSYS; number++) {
        ck_assert_msg(now.actions[number].sa_handler == before->actions[number].sa_handler,
                      "the handler of signal %d has changed", number);
        ck_assert_int_eq(sigismember(&now.blocked, number), sigismember(&before->blocked, number));
    }
    ck_assert(CPU_EQUAL(&now.cpus, &before->cpus));
    ck_assert_int_eq(now.blas_threads, before->blas_threads);
}

START_TEST(alone_it_leaves_mpi_be)
{
    int started = 0;
    solving s;
    start_solving(&s, HEDDLE_ALONE);
    ck_assert_int_eq(heddle_ranks(context), 1);
    finish_solving(&s);
    MPI_Initialized(&started);
    ck_assert_int_eq(started, level != NOT_STARTED);
    ck_assert_int_eq(polls, 0);
}
END_TEST

START_TEST(contexts_follow_one_another_and_leave_the_process_as_it_was)
{
    state before;
    openblas_set_num_threads(3);
    observe(&before);
    for (int round = 0; round < 2; round++) {
        solving s;
        start_solving(&s, HEDDLE_AS_LAUNCHED);
        ck_assert(heddle_ended(graph, INFINITY));
        expect_state(&before);
        finish_solving(&s);
        expect_state(&before);
    }
    ck_assert_int_gt(polls, 0);
    openblas_set_num_threads(1);
}
END_TEST

START_TEST(contexts_run_side_by_side)
{
    solving first, second, own;
    start_solving(&first, HEDDLE_AS_LAUNCHED);
    start_solving(&second, HEDDLE_AS_LAUNCHED);
    start_solving(&own, HEDDLE_ALONE);
    finish_solving(&first);
    finish_solving(&own);
    finish_solving(&second);
}
END_TEST

START_TEST(the_program_talks_on_its_communicator_during_a_run)
{
    MPI_Comm group;
    MPI_Request request;
    MPI_Errhandler handler;
    int size, own, got = -1, done = 0, sum = 0, level_after;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, -rank, &group);
    MPI_Comm_size(group, &size);
    MPI_Comm_rank(group, &own);
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, group, &request);
    solving s;
    start_solving(&s, MPI_Comm_c2f(group));
    ck_assert(heddle_ranks(context) == size && heddle_rank(context) == own);
    for (int round = 0; round < 5; round++) {
        between_calls = true;
        MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        hd_sleep(2e-3);
        between_calls = false;
        ck_assert_int_eq(sum, ranks);
        heddle_ended(graph, 1e-4);
    }
    finish_solving(&s);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    ck_assert_msg(!done, "the program received a message of heddle's");
    MPI_Send(&own, 1, MPI_INT, own, 0, group);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ck_assert_int_eq(got, own);
    MPI_Comm_get_errhandler(group, &handler);
    MPI_Query_thread(&level_after);
    ck_assert(handler == MPI_ERRORS_ARE_FATAL && level_after == level);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&group);
}
END_TEST

START_TEST(a_communicator_that_is_none_is_refused)
{
    context = heddle_create();
    expect_failure(heddle_start_on(context, MPI_Comm_c2f(MPI_COMM_NULL)), HEDDLE_INVALID,
                   "not a communicator");
    expect_ok(heddle_start_on(context, HEDDLE_ALONE));
    expect_failure(heddle_start_on(context, HEDDLE_ALONE), HEDDLE_INVALID, "already started");
    heddle_destroy(context);
}
END_TEST

static void end_mpi(void)
{
    MPI_Finalize();
}

Suite *test_suite(void)
{
    static const struct {
        const char *name;
        int level;
    } levels[] = {{"single", MPI_THREAD_SINGLE},
                  {"funneled", MPI_THREAD_FUNNELED},
                  {"serialized", MPI_THREAD_SERIALIZED},
                  {"multiple", MPI_THREAD_MULTIPLE}};
    const char *name = getenv("HOST_LEVEL");
    program = pthread_self();
    for (size_t i = 0; name && i < sizeof levels / sizeof *levels; i++)
        if (strcmp(name, levels[i].name) == 0)
            MPI_Init_thread(NULL, NULL, levels[i].level, &level);

    Suite *suite = suite_create("host");
    TCase *tests = tcase_create("host");
    suite_add_tcase(suite, tests);
    tcase_add_test(tests, alone_it_leaves_mpi_be);
    tcase_add_test(tests, contexts_follow_one_another_and_leave_the_process_as_it_was);
    tcase_add_test(tests, contexts_run_side_by_side);
    if (level != NOT_STARTED) {
        atexit(end_mpi);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        tcase_add_test(tests, the_program_talks_on_its_communicator_during_a_run);
        tcase_add_test(tests, a_communicator_that_is_none_is_refused);
    }
    return suite;
}
