/* eigh at a size where it keeps all of a rank's cores, or on several ranks is a gang launch. */
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { N = 1003 };

static double matrix[N][N];

/* min(i, j) + 1, whose eigenvalues are known. */
static heddle_array add_eigh(const char *id, heddle_dtype dtype)
{
    for (int i = 0; i < N * N; i++)
        matrix[i / N][i % N] = HD_MIN(i / N, i % N) + 1;
    expect_ok(heddle_start(context));
    heddle_configure(context, "threads", heddle_ranks(context) > 1 ? "1" : "2");
    const heddle_array cast =
        KERNEL(NULL, "cast", heddle_input(graph, NULL, matrix, HEDDLE_F64, 2, (int64_t[]){N, N}));
    heddle_set_text(graph, cast, "dtype", dtype == HEDDLE_F32 ? "f32" : "f64");
    return KERNEL(id, "eigh", cast);
}

static void want_values(heddle_array eigh, double *values)
{
    values[0] = NAN;
    heddle_output_to(graph, eigh,
                     &(heddle_layout){values, .ndim = 1, {N}, .rank = HEDDLE_ALL_RANKS});
}

static void expect_values(const double *values, double tolerance)
{
    for (int i = 0; i < N; i++) {
        const double sine = sin((2 * (N - i) - 1) * M_PI / (4 * N + 2));
        ck_assert_double_eq_tol(values[i], 1 / (4 * sine * sine), tolerance);
    }
}

START_TEST(it_finds_the_known_spectrum)
{
    static double vectors[N][N], images[N][N];
    double values[N];
    const double tolerance = (_i == HEDDLE_F32 ? 1e-6 : 1e-14) * N * N;
    const int threads = openblas_get_num_threads();
    const heddle_array eigh = add_eigh("E", (heddle_dtype)_i);
    heddle_configure(context, "tile", _i == HEDDLE_F32 ? "20" : "100");
    want_values(eigh, values);
    heddle_output_to(graph, eigh + 1,
                     &(heddle_layout){vectors, .ndim = 2, {N, N}, .transposed = true});
    expect_ok(heddle_run(graph));
    ck_assert_int_eq(openblas_get_num_threads(), threads);
    expect_values(values, tolerance);
    if (heddle_rank(context) > 0)
        return;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, *vectors, N, *matrix, N, 0,
                *images, N);
    for (int i = 0; i < N; i++) {
        cblas_daxpy(N, -values[i], vectors[i], 1, images[i], 1);
        ck_assert_double_lt(cblas_dnrm2(N, images[i], 1), tolerance);
        ck_assert_double_eq_tol(cblas_dnrm2(N, vectors[i], 1), 1, tolerance / N);
        ck_assert_double_gt(vectors[i][cblas_idamax(N, vectors[i], 1)], 0);
    }
}
END_TEST

START_TEST(a_failure_before_it_ends_the_run_or_only_what_depends_on_it)
{
    double values[N];
    heddle_configure(context, "keep-going", _i ? "true" : "false");
    static double broken[N][N];
    broken[N - 1][3] = NAN;
    KERNEL("bad", "eigh", heddle_input(graph, NULL, broken, HEDDLE_F64, 2, (int64_t[]){N, N}));
    want_values(add_eigh("good", HEDDLE_F64), values);
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "kernel \"bad\" (eigh): the matrix holds NaN");
    if (_i)
        expect_values(values, 1e-8);
}
END_TEST

START_TEST(one_rank_cancels_it_at_any_moment)
{
    double values[N];
    const heddle_array eigh = add_eigh("E", HEDDLE_F64);
    want_values(eigh, values);
    add_spin("behind", 1e9, eigh);
    for (int round = 0; round < 5; round++) {
        expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
        if (heddle_rank(context) == round % heddle_ranks(context)) {
            hd_sleep(round * round * 2e-3);
            heddle_cancel(graph);
        }
        expect_failure(heddle_wait(graph), HEDDLE_FAILED, "cancelled");
    }
    new_graph();
    want_values(add_eigh("E", HEDDLE_F64), values);
    expect_ok(heddle_run(graph));
    expect_values(values, 1e-8);
}
END_TEST

START_TEST(two_graphs_or_two_contexts_take_turns)
{
    double first_values[N], second_values[N];
    heddle *first_context = context;
    heddle_graph *first = graph;
    want_values(add_eigh("E", HEDDLE_F64), first_values);
    context = _i ? heddle_create() : context;
    graph = heddle_graph_create(context);
    want_values(add_eigh("E", HEDDLE_F64), second_values);
    expect_ok(heddle_submit(first, HEDDLE_NORMAL));
    expect_ok(heddle_run(graph));
    expect_ok(heddle_wait(first));
    expect_values(first_values, 1e-8);
    expect_values(second_values, 1e-8);
    heddle_graph_destroy(first);
    if (_i)
        heddle_destroy(first_context);
}
END_TEST

/* Through MPI's profiling interface: only the members of a gang make this call. */
static atomic_int gangs;

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    gangs++;
    return PMPI_Iallreduce(in, out, count, type, op, comm, request);
}

START_TEST(several_ranks_form_a_gang)
{
    gangs = 0;
    add_eigh("E", HEDDLE_F32);
    expect_ok(heddle_run(graph));
    ck_assert_int_eq(gangs, heddle_ranks(context) > 1 && *HD_SCALAPACK_FILE);
}
END_TEST

START_TEST(it_may_form_while_only_some_ranks_have_begun_to_start_a_context)
{
    double values[N];
    gangs = 0;
    want_values(add_eigh("E", HEDDLE_F64), values);
    expect_ok(heddle_submit(graph, HEDDLE_NORMAL));
    for (bool is_late = heddle_rank(context) > 0; is_late;) {
        is_late = gangs == 0;
        is_late &= !heddle_ended(graph, 0.1);
    }
    heddle *other = heddle_create();
    ck_assert(heddle_start(other) == HEDDLE_OK);
    heddle_destroy(other);
    expect_ok(heddle_wait(graph));
    expect_values(values, 1e-8);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gang");
    TCase *tests = graph_case(suite, "results");
    tcase_add_test(tests, several_ranks_form_a_gang);
    tcase_add_loop_test(tests, it_finds_the_known_spectrum, HEDDLE_F64, HEDDLE_F32 + 1);
    tests = graph_case(suite, "trouble");
    tcase_add_loop_test(tests, a_failure_before_it_ends_the_run_or_only_what_depends_on_it, 0, 2);
    tcase_add_test(tests, one_rank_cancels_it_at_any_moment);
    tcase_add_loop_test(tests, two_graphs_or_two_contexts_take_turns, 0, 2);
    tcase_add_test(tests, it_may_form_while_only_some_ranks_have_begun_to_start_a_context);
    return suite;
}
