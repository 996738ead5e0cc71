/* qr and lu. */
#include "tests/ops/harness.h"

/* Empty, square, wide, and tall enough for three levels; the last ones have blocked panels. */
static const struct {
    int64_t rows, columns;
    int tile;
} sizes[] = {{0, 0, 4},   {0, 3, 2},   {70, 0, 2},    {1, 1, 4},     {1, 7, 3},  {7, 1, 3},
             {4, 4, 1},   {13, 13, 4}, {12, 12, 4},   {6, 15, 4},    {15, 6, 4}, {41, 5, 2},
             {330, 5, 3}, {97, 6, 64}, {110, 99, 96}, {90, 130, 128}};

static tensor factor_of(const char *op, tensor a, int tile, const char *name)
{
    begin(tile);
    heddle_kernel(graph, "f", op, 1, (heddle_array[]){put(a)});
    return get(heddle_find(graph, name));
}

static tensor identity(heddle_dtype dtype, int64_t n)
{
    const tensor eye = zeros(dtype, matrix(n, n));
    for (int64_t i = 0; i < n; i++)
        *at(eye, i, i) = 1;
    return eye;
}

/* These properties leave only one Q and R, where A has full rank. */
static void check_qr(tensor a, int tile, double size)
{
    const tensor q = factor_of("qr", a, tile, "f.q"), r = factor_of("qr", a, tile, "f.r");
    const int64_t shorter = HD_MIN(a.shape.dim[0], a.shape.dim[1]);
    /* Equal entries round the same way, so their errors add up. */
    expect_close(plain_product(q, true, q), identity(a.dtype, shorter), 512 * epsilon(a.dtype));
    expect_close(plain_product(q, false, r), a, 128 * size * epsilon(a.dtype));
    for (int64_t i = 0; i < shorter; i++)
        for (int64_t j = 0; j <= i; j++)
            if (j < i ? *at(r, i, j) != 0 : *at(r, i, j) < 0)
                ck_abort_msg("R holds %g in row %d, column %d", *at(r, i, j), (int)i, (int)j);
}

START_TEST(qr_gives_orthogonal_and_triangular_factors)
{
    for (size_t s = 0; s < HD_COUNT(sizes); s++)
        check_qr(sample(DTYPE, matrix(sizes[s].rows, sizes[s].columns)), sizes[s].tile, 1);
}
END_TEST

START_TEST(qr_takes_any_rank_and_any_size_of_entry)
{
    const double huge = DTYPE == HEDDLE_F32 ? 0x1p100 : 0x1p900;
    const tensor a = zeros(DTYPE, matrix(90, 9));
    check_qr(a, 4, 1);
    for (int64_t i = 0; i < a.size; i++)
        a.values[i] = i % 9 != 2;
    check_qr(a, 4, sqrt(90));
    for (int tiny = 0; tiny < 2; tiny++) {
        const tensor b = sample(DTYPE, a.shape);
        for (int64_t i = 0; i < b.size; i++)
            b.values[i] *= tiny ? 1 / huge : huge;
        check_qr(b, 4, tiny ? 1 / huge : huge);
    }
}
END_TEST

static void swap_rows(tensor a, int64_t i, int64_t k)
{
    for (int64_t j = 0; j < a.shape.dim[1]; j++) {
        const double moved = *at(a, i, j);
        *at(a, i, j) = *at(a, k, j);
        *at(a, k, j) = moved;
    }
}

/* Plain elimination in place, which gives P. */
static tensor eliminate(tensor a)
{
    const int64_t rows = a.shape.dim[0], columns = a.shape.dim[1];
    const tensor turned_p = identity(a.dtype, rows);
    for (int64_t k = 0; k < HD_MIN(rows, columns); k++) {
        int64_t pivot = k;
        for (int64_t i = k; i < rows; i++)
            pivot = fabs(*at(a, i, k)) > fabs(*at(a, pivot, k)) ? i : pivot;
        swap_rows(a, k, pivot);
        swap_rows(turned_p, k, pivot);
        for (int64_t i = k + 1; i < rows; i++) {
            *at(a, i, k) /= *at(a, k, k);
            for (int64_t j = k + 1; j < columns; j++)
                *at(a, i, j) -= *at(a, i, k) * *at(a, k, j);
        }
    }
    return plain_product(turned_p, true, identity(a.dtype, rows));
}

START_TEST(lu_matches_plain_elimination)
{
    for (size_t s = 0; s < HD_COUNT(sizes); s++) {
        const int64_t rows = HD_MIN(sizes[s].rows, 110), columns = sizes[s].columns;
        const int64_t shorter = HD_MIN(rows, columns);
        const tensor a = sample(DTYPE, matrix(rows, columns));
        const tensor p = factor_of("lu", a, sizes[s].tile, "f.p");
        const tensor l = factor_of("lu", a, sizes[s].tile, "f.l");
        const tensor u = factor_of("lu", a, sizes[s].tile, "f.u");
        const double tolerance = (double)(4 * shorter) * epsilon(DTYPE);
        expect_close(plain_product(p, false, plain_product(l, false, u)), a, tolerance);
        expect_close(p, eliminate(a), 0);
        const tensor lower = zeros(DTYPE, matrix(rows, shorter));
        const tensor upper = zeros(DTYPE, matrix(shorter, columns));
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < columns; j++) {
                *(i > j ? at(lower, i, j) : at(upper, i, j)) = *at(a, i, j);
                if (i == j)
                    *at(lower, i, j) = 1;
            }
        expect_close(l, lower, 64 * tolerance);
        expect_close(u, upper, 64 * tolerance);
    }
}
END_TEST

START_TEST(lu_factors_a_singular_matrix)
{
    const tensor a = sample(DTYPE, matrix(11, 11));
    for (int64_t i = 0; i < 11; i++)
        *at(a, i, 0) = *at(a, i, 5) = 0;
    const tensor lu =
        plain_product(factor_of("lu", a, 4, "f.l"), false, factor_of("lu", a, 4, "f.u"));
    expect_close(plain_product(factor_of("lu", a, 4, "f.p"), false, lu), a, 32 * epsilon(DTYPE));
}
END_TEST

START_TEST(factors_refuse_what_is_not_a_finite_matrix)
{
    static const char *const ops[] = {"qr", "lu"};
    const tensor a = sample(DTYPE, matrix(80, 7));
    for (size_t i = 0; i < 2 * HD_COUNT(ops); i++) {
        *at(a, 66, 5) = i % 2 ? NAN : -INFINITY;
        begin(4);
        unary(ops[i / 2], put(a));
        expect_failure(HEDDLE_FAILED, "holds NaN or infinity in row 67, column 6 ");
        begin(4);
        unary(ops[i / 2], put(zeros(DTYPE, vector(3))));
        expect_failure(HEDDLE_INVALID, "A must be a matrix, but its shape is (3");
    }
}
END_TEST

void add_factor_tests(Suite *suite)
{
    TCase *group = add_group(suite, "factors");
    add_for_dtypes(group, qr_gives_orthogonal_and_triangular_factors);
    add_for_dtypes(group, qr_takes_any_rank_and_any_size_of_entry);
    add_for_dtypes(group, lu_matches_plain_elimination);
    add_for_dtypes(group, lu_factors_a_singular_matrix);
    add_for_dtypes(group, factors_refuse_what_is_not_a_finite_matrix);
}
