/* General solve, lstsq, and what all solvers make of a matrix that is nearly singular. */
#include "tests/ops/harness.h"

static tensor rounded_all(tensor a)
{
    for (int64_t i = 0; i < a.size; i++)
        a.values[i] = rounded(a.dtype, a.values[i]);
    return a;
}

static tensor as_vector(tensor column)
{
    column.shape.ndim = 1;
    return column;
}

/* Well conditioned, but its large entries are far from the diagonal. */
static tensor needing_pivots(heddle_dtype dtype, int64_t rows, int64_t columns)
{
    const tensor a = sample(dtype, matrix(rows, columns));
    for (int64_t j = 0; j < columns; j++) {
        *at(a, j, j) = 0;
        *at(a, (j + columns / 2) % columns, j) = (double)columns + 1;
    }
    return a;
}

static heddle_array least_squares(tensor x, tensor y, tensor w)
{
    return heddle_kernel(graph, NULL, "lstsq", 3, (heddle_array[]){put(x), put(y), put(w)});
}

START_TEST(solve_pivots_across_tiles)
{
    static const int cases[][3] = {{0, 2, 4},  {1, 1, 4},  {5, 1, 1},   {13, 0, 4},
                                   {13, 9, 4}, {12, 1, 4}, {150, 3, 64}};
    for (size_t c = 0; c < HD_COUNT(cases); c++) {
        const int64_t n = cases[c][0], sides = cases[c][1];
        const tensor a = needing_pivots(DTYPE, n, n), x = sample(DTYPE, matrix(n, sides));
        const tensor b = rounded_all(plain_product(a, false, x));
        begin(cases[c][2]);
        expect_close(get(binary("solve", put(a), put(sides == 1 ? as_vector(b) : b))),
                     sides == 1 ? as_vector(x) : x, 32 * epsilon(DTYPE));
    }
}
END_TEST

/* The weighted residual of the minimum is orthogonal to X's columns. */
static void check_minimum(tensor x, tensor y, tensor w, tensor beta)
{
    const int64_t rows = x.shape.dim[0], sides = y.shape.dim[1];
    ck_assert_int_eq(beta.shape.dim[0], x.shape.dim[1]);
    beta.shape = matrix(x.shape.dim[1], sides);
    const tensor residual = plain_product(x, false, beta);
    for (int64_t i = 0; i < residual.size; i++)
        residual.values[i] = w.values[i / sides] * (y.values[i] - residual.values[i]);
    expect_close(plain_product(x, true, residual), zeros(x.dtype, beta.shape),
                 (double)(16 * rows * beta.shape.dim[0]) * epsilon(x.dtype));
}

START_TEST(lstsq_finds_the_weighted_minimum)
{
    static const int cases[][4] = {
        {0, 0, 1, 4},   {40, 0, 2, 2},  {1, 1, 1, 4},  {9, 9, 1, 4},     {50, 4, 0, 4},
        {350, 5, 1, 3}, {131, 8, 7, 4}, {70, 1, 9, 2}, {900, 95, 2, 64}, {120, 50, 40, 128}};
    for (size_t c = 0; c < HD_COUNT(cases); c++) {
        const int64_t rows = cases[c][0], sides = cases[c][2];
        const tensor x = needing_pivots(DTYPE, rows, cases[c][1]);
        const tensor y = sample(DTYPE, matrix(rows, sides)), w = sample(DTYPE, vector(rows));
        const tensor given = sides == 1 ? as_vector(y) : y;
        for (int64_t i = 0; i < rows; i++)
            w.values[i] = i == 33 ? 0 : rounded(DTYPE, w.values[i] + 2);
        begin(cases[c][3]);
        const tensor beta = get(least_squares(x, given, w));
        ck_assert_uint_eq(beta.shape.ndim, given.shape.ndim);
        check_minimum(x, y, w, beta);
        for (int64_t i = 0; i < rows; i++)
            w.values[i] = 1;
        begin(cases[c][3]);
        check_minimum(x, y, w, get(binary("lstsq", put(x), put(given))));
    }
}
END_TEST

START_TEST(lstsq_refuses_bad_data)
{
    const tensor x = sample(DTYPE, matrix(60, 5)), y = sample(DTYPE, vector(60));
    const tensor w = zeros(DTYPE, vector(60));
    begin(4);
    least_squares(x, y, w);
    expect_failure(HEDDLE_FAILED, "rank-deficient");
    y.values[51] = NAN;
    begin(4);
    binary("lstsq", put(x), put(y));
    expect_failure(HEDDLE_FAILED, "y holds NaN or infinity in row 52 ");
    w.values[44] = -1;
    begin(4);
    least_squares(x, y, w);
    expect_failure(HEDDLE_FAILED, "the weight in row 45 (counting from 1) is negative");
    begin(4);
    least_squares(x, y, x);
    expect_failure(HEDDLE_INVALID, "w must be a vector");
    begin(4);
    binary("lstsq", put(x), put(zeros(DTYPE, vector(59))));
    expect_failure(HEDDLE_INVALID, "as many rows as X");
    begin(4);
    binary("lstsq", put(zeros(DTYPE, matrix(60, 61))), put(y));
    expect_failure(HEDDLE_INVALID, "fewer rows than columns");
}
END_TEST

/* Rounding leaves about half of these Gram matrices positive definite. */
START_TEST(a_dependent_column_is_never_solved)
{
    int definite = 0;
    for (int64_t n = 3; n < 23; n++) {
        const tensor x = sample(DTYPE, matrix(4 * n, n));
        for (int64_t i = 0; i < 4 * n; i++)
            *at(x, i, n - 1) = rounded(DTYPE, 1e6 * (*at(x, i, 0) / 3 - *at(x, i, n / 2)));
        const tensor square = {matrix(n, n), DTYPE, n * n, x.values};
        const tensor b = rounded_all(plain_product(square, false, sample(DTYPE, matrix(n, 1))));
        begin(8);
        binary("lstsq", put(x), put(sample(DTYPE, vector(4 * n))));
        expect_failure(HEDDLE_FAILED, "X is rank-deficient to working precision");
        begin(8);
        binary("solve", put(square), put(b));
        expect_failure(HEDDLE_FAILED, "singular to working precision");
        begin(8);
        unary("cholesky", unary("xtwx", put(x)));
        const bool factors = heddle_run(graph) == HEDDLE_OK;
        begin(8);
        spd_solution(unary("xtwx", put(x)), put(b));
        expect_failure(HEDDLE_FAILED, "singular");
        definite += factors;
    }
    ck_assert_int_gt(definite, 0);
}
END_TEST

/* Its diagonal is all ones, and its inverse has entries of 2^58. */
START_TEST(a_singular_triangle_needs_no_small_pivot)
{
    const tensor t = zeros(DTYPE, matrix(60, 60)), b = sample(DTYPE, vector(60));
    for (int64_t i = 0; i < 60; i++)
        for (int64_t j = 0; j <= i; j++)
            *at(t, i, j) = i == j ? 1 : -1;
    for (int form = 0; form < 3; form++) {
        begin(16);
        const heddle_array x = binary(form == 2 ? "solve" : "solve_triangular", put(t), put(b));
        if (form == 1)
            heddle_set_number(graph, x, "trans", true);
        expect_failure(HEDDLE_FAILED, "singular to working precision");
    }
}
END_TEST

static double unit(heddle_dtype dtype, int64_t i)
{
    return ldexp(1, (int)(i * 7 % 5 - 2) * (dtype == HEDDLE_F32 ? 12 : 50));
}

/* Solves a system with its rows or its columns in wildly different units. */
static void check_units(const char *op, tensor model, bool rows, bool columns, bool trans)
{
    const int64_t n = model.shape.dim[0];
    const tensor x = sample(model.dtype, matrix(n, 1)), a = zeros(model.dtype, model.shape);
    const tensor b = rounded_all(plain_product(model, trans, x));
    for (int64_t i = 0; i < n; i++) {
        b.values[i] *= rows ? unit(a.dtype, i) : 1;
        for (int64_t j = 0; j < n; j++)
            *at(a, i, j) = *at(model, i, j) * ((trans ? columns : rows) ? unit(a.dtype, i) : 1) *
                           ((trans ? rows : columns) ? unit(a.dtype, j) : 1);
    }
    begin(4);
    const heddle_array solving = op ? binary(op, put(a), put(b)) : spd_solution(put(a), put(b));
    if (trans)
        heddle_set_number(graph, solving, "trans", true);
    const tensor got = get(solving);
    for (int64_t i = 0; columns && i < n; i++)
        got.values[i] *= unit(a.dtype, i);
    expect_close(got, x, 4096 * epsilon(a.dtype));
}

START_TEST(different_units_are_no_reason_to_refuse)
{
    const tensor a = sample(DTYPE, matrix(10, 10)), t = zeros(DTYPE, a.shape);
    for (int64_t i = 0; i < 10; i++)
        for (int64_t j = 0; j <= i; j++)
            *at(t, i, j) = *at(a, j, i) = *at(a, i, j) = i == j ? 10 : *at(a, i, j);
    check_units("lstsq", a, false, true, false);
    check_units(NULL, a, true, true, false);
    for (int form = 1; form < 4; form++)
        check_units("solve", a, form & 1, form & 2, false);
    for (int form = 0; form < 4; form++)
        check_units("solve_triangular", t, form & 1, !(form & 1), form & 2);
}
END_TEST

START_TEST(a_matrix_that_is_not_finite_is_not_solved)
{
    const tensor a = needing_pivots(DTYPE, 10, 10), b = sample(DTYPE, vector(10));
    static const char *const ops[] = {"solve", "solve_triangular", "lstsq"};
    for (size_t i = 0; i < 2 * HD_COUNT(ops); i++) {
        *at(a, 8, 2) = i % 2 ? NAN : INFINITY;
        begin(4);
        binary(ops[i / 2], put(a), put(b));
        expect_failure(HEDDLE_FAILED, "holds NaN or infinity in row 9, column 3 ");
    }
}
END_TEST

void add_system_tests(Suite *suite)
{
    TCase *group = add_group(suite, "systems");
    add_for_dtypes(group, solve_pivots_across_tiles);
    add_for_dtypes(group, lstsq_finds_the_weighted_minimum);
    add_for_dtypes(group, lstsq_refuses_bad_data);
    add_for_dtypes(group, a_dependent_column_is_never_solved);
    add_for_dtypes(group, a_singular_triangle_needs_no_small_pivot);
    add_for_dtypes(group, different_units_are_no_reason_to_refuse);
    add_for_dtypes(group, a_matrix_that_is_not_finite_is_not_solved);
}
