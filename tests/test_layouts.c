/* Arrays in the program's memory: strides, ranks, triangles and in place. ranks_mpi.sh runs it on
 * several ranks. */
#include <math.h>
#include <string.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { ROWS = 13, COLUMNS = 9, LEADING = 17, UNTOUCHED = -7 };

static int last_rank(void)
{
    expect_ok(heddle_start(context));
    return heddle_ranks(context) - 1;
}

static void fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static heddle_array doubled(heddle_array array)
{
    return KERNEL(NULL, "add", array, array);
}

START_TEST(a_column_major_matrix_goes_from_one_rank_to_all_as_f32)
{
    const int holder = last_rank();
    double in[COLUMNS][LEADING];
    float out[ROWS][LEADING];
    for (int i = 0; i < LEADING * COLUMNS; i++)
        in[i / LEADING][i % LEADING] = i;
    for (int i = 0; i < LEADING * ROWS; i++)
        out[i / LEADING][i % LEADING] = UNTOUCHED;
    heddle_configure(context, "tile", "4");
    const heddle_layout from = {heddle_rank(context) == holder ? in : NULL,
                                HEDDLE_F64,
                                2,
                                {ROWS, COLUMNS},
                                {1, LEADING},
                                .rank = holder};
    const heddle_layout to = {
        out, HEDDLE_F32, 2, {ROWS, COLUMNS}, {LEADING, 1}, .rank = HEDDLE_ALL_RANKS};
    heddle_output_to(graph, doubled(heddle_input_from(graph, "A", &from)), &to);
    expect_ok(heddle_run(graph));
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < LEADING; j++)
            ck_assert(out[i][j] == (j < COLUMNS ? 2 * in[j][i] : UNTOUCHED));
}
END_TEST

START_TEST(any_strides_serve_any_number_of_axes)
{
    const int holder = last_rank();
    double in[2 * 5], out[3][5][2], scalar = 0;
    for (int i = 0; i < 2 * 5; i++)
        in[i] = i;
    fill(&out[0][0][0], sizeof out / sizeof ***out, UNTOUCHED);
    heddle_configure(context, "tile", "2");
    /* One axis runs backwards, and one repeats. */
    const heddle_layout from = {&in[4],    HEDDLE_F64, 3,
                                {2, 5, 3}, {5, -1, 0}, .rank = HEDDLE_ALL_RANKS};
    heddle_output_to(graph, heddle_input_from(graph, NULL, &from),
                     &(heddle_layout){out, HEDDLE_F64, 3, {2, 5, 3}, {1, 2, 10}, .rank = holder});
    heddle_output_to(graph,
                     doubled(heddle_input_from(graph, NULL, &(heddle_layout){.data = &in[3]})),
                     &(heddle_layout){&scalar, .rank = HEDDLE_ALL_RANKS});
    heddle_output_to(graph, heddle_input_from(graph, NULL, &(heddle_layout){.ndim = 2, {0, 3}}),
                     &(heddle_layout){.ndim = 2, {0, 3}, .rank = holder});
    expect_ok(heddle_run(graph));
    ck_assert(scalar == 6);
    for (int i = 0; i < 2 * 5 * 3; i++)
        ck_assert(out[i % 3][i / 3 % 5][i / 15] ==
                  (heddle_rank(context) == holder ? in[4 + 5 * (i / 15) - i / 3 % 5] : UNTOUCHED));
}
END_TEST

START_TEST(tiles_are_written_in_place_only_where_they_belong)
{
    enum { LENGTH = 1000 };
    const int holder = last_rank();
    double in[LENGTH], held[LENGTH], shared[LENGTH];
    heddle_configure(context, "tile", "2");
    const heddle_array twice =
        doubled(heddle_input(graph, "x", in, HEDDLE_F64, 1, (int64_t[]){LENGTH}));
    heddle_output_to(graph, twice,
                     &(heddle_layout){shared, HEDDLE_F64, 1, {LENGTH}, .rank = HEDDLE_ALL_RANKS});
    heddle_output_to(graph, twice, &(heddle_layout){held, HEDDLE_F64, 1, {LENGTH}, .rank = holder});
    heddle_keep_plan(graph, 0, NULL);
    for (int run = 0; run < 3; run++) {
        for (int i = 0; i < LENGTH; i++)
            in[i] = i + run, held[i] = shared[i] = UNTOUCHED;
        expect_ok(heddle_run(graph));
        for (int i = 0; i < LENGTH; i++)
            ck_assert(in[i] == i + run && shared[i] == 2 * in[i] &&
                      held[i] == (heddle_rank(context) == holder ? shared[i] : UNTOUCHED));
    }
}
END_TEST

START_TEST(a_triangle_stands_for_a_symmetric_matrix)
{
    const heddle_triangle triangle = (heddle_triangle)_i;
    double half[ROWS][ROWS], whole[ROWS][ROWS], other_half[ROWS][ROWS];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++)
            half[i][j] = (triangle == HEDDLE_LOWER ? i >= j : i <= j) ? (i + 1.0) * (j + 1) : NAN;
    fill(&other_half[0][0], (size_t)ROWS * ROWS, UNTOUCHED);
    heddle_configure(context, "tile", "5");
    heddle_layout layout = {
        half, HEDDLE_F64, 2, {ROWS, ROWS}, .rank = HEDDLE_ALL_RANKS, .triangle = triangle};
    const heddle_array a = heddle_input_from(graph, "A", &layout);
    layout.data = other_half;
    layout.triangle = triangle == HEDDLE_LOWER ? HEDDLE_UPPER : HEDDLE_LOWER;
    heddle_output_to(graph, a, &layout);
    layout.data = whole;
    layout.triangle = HEDDLE_WHOLE;
    heddle_output_to(graph, a, &layout);
    expect_ok(heddle_run(graph));
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++) {
            ck_assert(whole[i][j] == (i + 1.0) * (j + 1));
            ck_assert(other_half[i][j] == (isnan(half[j][i]) ? UNTOUCHED : whole[i][j]));
        }
}
END_TEST

START_TEST(an_output_may_overwrite_an_input_run_after_run)
{
    enum { N = 40, RUNS = 3 };
    static double square[N][N], shift[N][N];
    double x[N];
    for (int i = 0; i < N * N; i++)
        square[i / N][i % N] = x[i % N] = i;
    for (int i = 0; i < N; i++)
        shift[i][(i + 1) % N] = 1;
    heddle_configure(context, "tile", "3");
    heddle_layout layout = {square, HEDDLE_F64, 2, {N, N}, .rank = HEDDLE_ALL_RANKS};
    const heddle_array a = heddle_input_from(graph, "A", &layout);
    layout.transposed = true;
    heddle_output_to(graph, a, &layout);
    const heddle_array fixed = heddle_input_from(
        graph, "P", &(heddle_layout){shift, HEDDLE_F64, 2, {N, N}, .rank = last_rank()});
    const heddle_array vector = heddle_input(graph, "x", x, HEDDLE_F64, 1, (int64_t[]){N});
    heddle_output_to(graph, KERNEL(NULL, "matmul", fixed, vector),
                     &(heddle_layout){x, HEDDLE_F64, 1, {N}, .rank = HEDDLE_ALL_RANKS});
    heddle_keep_plan(graph, 1, &fixed);
    for (int run = 0; run < RUNS; run++)
        expect_ok(heddle_run(graph));
    for (int i = 0; i < N * N; i++)
        ck_assert(square[i % N][i / N] == i);
    for (int i = 0; i < N; i++)
        ck_assert(x[i] == N * (N - 1) + (i + RUNS) % N);
}
END_TEST

static void expect_refusal(const heddle_layout *in, const heddle_layout *out, const char *text)
{
    new_graph();
    const heddle_array array = heddle_input_from(graph, "A", in);
    if (out)
        heddle_output_to(graph, array, out);
    expect_failure(heddle_run(graph), HEDDLE_INVALID, text);
}

START_TEST(a_bad_layout_is_refused_on_all_ranks)
{
    double data[6] = {0};
    const int last = last_rank();
    const heddle_layout good = {data, .ndim = 2, {2, 3}};
    expect_refusal(NULL, NULL, "a layout cannot be NULL");
    expect_refusal(&(heddle_layout){.rank = last}, NULL,
                   "input \"A\": its data cannot be NULL on rank");
    expect_refusal(&(heddle_layout){data, .rank = last + 1}, NULL, "but the last rank is");
    expect_refusal(&(heddle_layout){data, .rank = -2}, NULL, "-2 is not a rank");
    expect_refusal(&(heddle_layout){data, .transposed = true}, NULL, "only a matrix");
    expect_refusal(&(heddle_layout){data, .ndim = 2, {2, 3}, .triangle = HEDDLE_LOWER}, NULL,
                   "symmetric");
    expect_refusal(&(heddle_layout){data, .ndim = 1, {2}, {INT64_MIN}}, NULL, "is too large");
    expect_refusal(&(heddle_layout){data, .descriptor = (int[9]){1, -1, 2, 3}}, NULL,
                   "no rank is in");
    expect_refusal(&good, &(heddle_layout){data, .ndim = 2, {3, 2}}, "but its layout has (3, 2)");
    expect_refusal(&good, &(heddle_layout){data, .ndim = 2, {2, 3}, {2, 1}},
                   "keep its elements apart");
    if (last > 0)
        expect_refusal(&(heddle_layout){data, .rank = heddle_rank(context)}, NULL,
                       "differs from rank 0's");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("layouts");
    TCase *tests = graph_case(suite, "layouts");
    tcase_add_test(tests, a_column_major_matrix_goes_from_one_rank_to_all_as_f32);
    tcase_add_test(tests, any_strides_serve_any_number_of_axes);
    tcase_add_loop_test(tests, a_triangle_stands_for_a_symmetric_matrix, HEDDLE_LOWER,
                        HEDDLE_UPPER + 1);
    tcase_add_test(tests, tiles_are_written_in_place_only_where_they_belong);
    tcase_add_test(tests, an_output_may_overwrite_an_input_run_after_run);
    tcase_add_test(tests, a_bad_layout_is_refused_on_all_ranks);
    return suite;
}
