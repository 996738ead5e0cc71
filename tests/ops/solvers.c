/* cholesky, solve_triangular and solve. */
#include "tests/ops/harness.h"

static const struct {
    int64_t n;
    int tile;
} sizes[] = {{0, 4}, {1, 4}, {4, 1}, {9, 4}, {12, 4}, {5, 64}, {150, 80}};

/* Right-hand sides: a vector, then matrices of this many columns. */
static const int64_t widths[] = {-1, 0, 1, 6};

static shape right_side(int64_t n, size_t kind)
{
    return widths[kind] < 0 ? vector(n) : matrix(n, widths[kind]);
}

/* Symmetric, with a diagonal from 1 to 3 that dominates: it and its triangles are well
 * conditioned, so results may be compared entry by entry. */
static tensor positive_definite(heddle_dtype dtype, int64_t n)
{
    const tensor a = sample(dtype, matrix(n, n));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++)
            *at(a, i, j) = *at(a, j, i) = rounded(dtype, *at(a, i, j) / (double)n);
        *at(a, i, i) = rounded(dtype, *at(a, i, i) + 2);
    }
    return a;
}

static double tolerance(heddle_dtype dtype)
{
    return 32 * epsilon(dtype);
}

static tensor factored(tensor a)
{
    const tensor l = zeros(a.dtype, a.shape);
    for (int64_t i = 0; i < a.shape.dim[0]; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double rest = *at(a, i, j);
            for (int64_t k = 0; k < j; k++)
                rest -= *at(l, i, k) * *at(l, j, k);
            *at(l, i, j) = i == j ? sqrt(rest) : rest / *at(l, j, j);
        }
    }
    return l;
}

static tensor substituted(tensor t, bool lower, bool trans, tensor b)
{
    const int64_t n = t.shape.dim[0];
    const bool forward = lower != trans;
    const tensor x = zeros(b.dtype, b.shape);
    for (int64_t column = 0; column * n < b.size; column++) {
        for (int64_t count = 0; count < n; count++) {
            const int64_t i = forward ? count : n - 1 - count;
            double rest = *at(b, i, column);
            for (int64_t k = forward ? 0 : i + 1; k < (forward ? i : n); k++)
                rest -= *(trans ? at(t, k, i) : at(t, i, k)) * *at(x, k, column);
            *at(x, i, column) = rest / *at(t, i, i);
        }
    }
    return x;
}

static tensor solved(tensor a, tensor b)
{
    const tensor l = factored(a);
    return substituted(l, true, true, substituted(l, true, false, b));
}

START_TEST(cholesky_gives_the_lower_factor)
{
    for (size_t s = 0; s < HD_COUNT(sizes); s++) {
        const tensor a = positive_definite(DTYPE, sizes[s].n);
        begin(sizes[s].tile);
        const tensor l = get(unary("cholesky", put(a)));
        expect_close(l, factored(a), tolerance(DTYPE));
        for (int64_t i = 0; i < l.size; i++)
            if (i % sizes[s].n > i / sizes[s].n && l.values[i] != 0)
                ck_abort_msg("element %d, above the diagonal, is not zero", (int)i);
    }
}
END_TEST

START_TEST(cholesky_spares_a_matrix_that_others_read)
{
    begin(4);
    const tensor a = get(square_array("spd", DTYPE, 11)), expected = factored(a);
    for (int64_t i = 0; i < a.size; i++)
        expected.values[i] += a.values[i];
    begin(4);
    const heddle_array made =
        binary("mul", square_array("spd", DTYPE, 11), heddle_constant(graph, 1));
    expect_close(get(binary("add", unary("cholesky", made), made)), expected, tolerance(DTYPE));
}
END_TEST

static void check_triangular(heddle_dtype dtype, int tile, shape sides, bool lower, bool trans)
{
    const int64_t n = sides.dim[0];
    const tensor t = positive_definite(dtype, n), b = sample(dtype, sides);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            *(lower ? at(t, j, i) : at(t, i, j)) = NAN;
    begin(tile);
    const heddle_array x = binary("solve_triangular", put(t), put(b));
    heddle_set_number(graph, x, "lower", lower);
    heddle_set_number(graph, x, "trans", trans);
    expect_close(get(x), substituted(t, lower, trans, b), tolerance(dtype));
}

START_TEST(solve_triangular_reads_only_its_triangle)
{
    for (size_t s = 0; s < HD_COUNT(sizes); s++)
        for (size_t w = 0; w < HD_COUNT(widths); w++)
            for (int form = 0; form < 4; form++)
                check_triangular(DTYPE, sizes[s].tile, right_side(sizes[s].n, w), form & 1,
                                 form & 2);
    check_triangular(DTYPE, 8, matrix(3, 50), true, false);
}
END_TEST

START_TEST(solve_gives_the_solution)
{
    for (size_t s = 0; s < HD_COUNT(sizes); s++) {
        const tensor a = positive_definite(DTYPE, sizes[s].n);
        for (size_t w = 0; w < HD_COUNT(widths); w++) {
            const tensor b = sample(DTYPE, right_side(sizes[s].n, w));
            begin(sizes[s].tile);
            expect_close(get(spd_solution(put(a), put(b))), solved(a, b), tolerance(DTYPE));
        }
    }
}
END_TEST

START_TEST(solve_promotes)
{
    const tensor a = positive_definite(HEDDLE_F32, 9), b = sample(HEDDLE_F64, vector(9));
    begin(4);
    expect_close(get(spd_solution(put(a), put(b))), solved(a, b), tolerance(HEDDLE_F64));
}
END_TEST

START_TEST(a_regression_recovers_its_coefficients)
{
    const tensor beta = sample(DTYPE, vector(7));
    begin(4);
    const heddle_array x = random_array(DTYPE, matrix(400, 7), "normal", 1);
    const heddle_array w = random_array(DTYPE, vector(400), "uniform", 2);
    const heddle_array moments =
        binary("matmul", binary("mul", w, binary("matmul", x, put(beta))), x);
    expect_close(get(spd_solution(binary("xtwx", x, w), moments)), beta, tolerance(DTYPE));
}
END_TEST

/* The same refusal from both ops and for any tile. */
static void expect_refusal(tensor a, const char *message)
{
    static const int tiles[] = {7, 36, 128};
    for (size_t t = 0; t < HD_COUNT(tiles); t++) {
        begin(tiles[t]);
        unary("cholesky", put(a));
        expect_failure(HEDDLE_FAILED, message);
    }
    begin(16);
    spd_solution(put(a), put(sample(a.dtype, vector(a.shape.dim[0]))));
    expect_failure(HEDDLE_FAILED, message);
}

START_TEST(a_bad_pivot_is_named_by_its_row)
{
    const tensor a = positive_definite(DTYPE, 45);
    *at(a, 36, 36) = *at(a, 40, 40) = -1;
    expect_refusal(a, "the matrix is not positive definite: the pivot in row 37 (counting from 1) "
                      "is not positive");
    expect_refusal(zeros(DTYPE, matrix(9, 9)), "the pivot in row 1 ");
}
END_TEST

/* A result of xtwx is not checked beforehand, so here the factorisation must notice. */
START_TEST(a_pivot_that_is_not_finite_fails)
{
    static const double faults[] = {NAN, INFINITY};
    for (size_t f = 0; f < HD_COUNT(faults); f++) {
        const tensor x = sample(DTYPE, matrix(30, 10));
        *at(x, 4, 6) = faults[f];
        begin(4);
        unary("cholesky", unary("xtwx", put(x)));
        expect_failure(HEDDLE_FAILED, "the pivot in row 7 ");
    }
}
END_TEST

START_TEST(an_unsymmetric_matrix_is_refused_before_its_pivots)
{
    const tensor a = positive_definite(DTYPE, 80);
    *at(a, 0, 0) = -1;
    *at(a, 70, 40) = 0.25;
    *at(a, 40, 70) = 0.125;
    expect_refusal(a, "the matrix is not symmetric: row ");
    begin(16);
    unary("cholesky", put(a));
    expect_failure(
        HEDDLE_FAILED,
        "row 71, column 41 (counting from 1) holds 0.25, but row 41, column 71 holds 0.125");
}
END_TEST

START_TEST(symmetry_is_judged_beside_the_diagonal)
{
    const double limit = DTYPE == HEDDLE_F32 ? 1e-4 : 1e-6;
    const tensor a = zeros(DTYPE, matrix(20, 20));
    for (int64_t i = 0; i < 20; i++)
        *at(a, i, i) = i == 17 ? 0x1p30 : 0x1p-10;
    *at(a, 2, 17) = 0.9 * limit * 0x1p10;
    begin(7);
    expect_close(get(unary("cholesky", put(a))), factored(a), 0);
    *at(a, 2, 17) = 1.1 * limit * 0x1p10;
    expect_refusal(a, "not symmetric");
}
END_TEST

START_TEST(nan_and_infinity_are_refused_by_name)
{
    tensor a = positive_definite(DTYPE, 20);
    *at(a, 3, 15) = NAN;
    expect_refusal(a, "row 4, column 16 (counting from 1) holds NaN");
    a = positive_definite(DTYPE, 20);
    *at(a, 9, 9) = INFINITY;
    expect_refusal(a, "row 10, column 10 (counting from 1) holds infinity");
}
END_TEST

START_TEST(a_zero_on_the_diagonal_is_singular)
{
    const tensor t = positive_definite(DTYPE, 11);
    *at(t, 6, 6) = 0;
    for (size_t w = 0; w < HD_COUNT(widths); w++) {
        begin(4);
        binary("solve_triangular", put(t), put(sample(DTYPE, right_side(11, w))));
        expect_failure(HEDDLE_FAILED,
                       "singular: the diagonal entry in row 7 (counting from 1) is zero");
    }
}
END_TEST

START_TEST(systems_that_do_not_fit_are_refused)
{
    const tensor a = positive_definite(HEDDLE_F64, 3);
    begin(4);
    unary("cholesky", put(zeros(HEDDLE_F64, matrix(3, 4))));
    expect_failure(HEDDLE_INVALID, "A must be a square matrix, but its shape is (3, 4)");
    begin(4);
    binary("solve_triangular", put(a), put(zeros(HEDDLE_F64, matrix(4, 3))));
    expect_failure(HEDDLE_INVALID, "as many rows as T");
}
END_TEST

void add_solver_tests(Suite *suite)
{
    TCase *group = add_group(suite, "solvers");
    add_for_dtypes(group, cholesky_gives_the_lower_factor);
    add_for_dtypes(group, cholesky_spares_a_matrix_that_others_read);
    add_for_dtypes(group, solve_triangular_reads_only_its_triangle);
    add_for_dtypes(group, solve_gives_the_solution);
    tcase_add_test(group, solve_promotes);
    add_for_dtypes(group, a_regression_recovers_its_coefficients);
    add_for_dtypes(group, a_bad_pivot_is_named_by_its_row);
    add_for_dtypes(group, a_pivot_that_is_not_finite_fails);
    add_for_dtypes(group, an_unsymmetric_matrix_is_refused_before_its_pivots);
    add_for_dtypes(group, symmetry_is_judged_beside_the_diagonal);
    add_for_dtypes(group, nan_and_infinity_are_refused_by_name);
    add_for_dtypes(group, a_zero_on_the_diagonal_is_singular);
    tcase_add_test(group, systems_that_do_not_fit_are_refused);
}
