/* eigh and svd, against the properties that define them. */
#include "tests/ops/harness.h"

/* An op's results are consecutive arrays. */
enum { VALUES = 0, VECTORS = 1, U = 0, S = 1, VT = 2 };

static tensor transposed(tensor m)
{
    const tensor turned = zeros(m.dtype, matrix(m.shape.dim[1], m.shape.dim[0]));
    for (int64_t i = 0; i < m.size; i++)
        *at(turned, i % m.shape.dim[1], i / m.shape.dim[1]) = m.values[i];
    return turned;
}

/* a diag(scales) transpose(b), where `scales` may be NULL. */
static tensor scaled_product(tensor a, const double *scales, tensor b)
{
    const int64_t inner = a.shape.dim[1];
    const tensor product = zeros(a.dtype, matrix(a.shape.dim[0], b.shape.dim[0]));
    for (int64_t i = 0; i < product.size; i++) {
        const double *x = at(a, i / b.shape.dim[0], 0), *y = at(b, i % b.shape.dim[0], 0);
        for (int64_t k = 0; k < inner; k++)
            product.values[i] += x[k] * (scales ? scales[k] : 1) * y[k];
    }
    return product;
}

static double tolerance_for(tensor m)
{
    return 20 * epsilon(m.dtype) * (double)(m.shape.dim[0] + m.shape.dim[1]);
}

static void expect_orthonormal_rows(tensor m)
{
    const int64_t count = m.shape.dim[0];
    const tensor identity = zeros(m.dtype, matrix(count, count));
    for (int64_t i = 0; i < count; i++)
        *at(identity, i, i) = 1;
    expect_close(scaled_product(m, NULL, m), identity, tolerance_for(m));
}

static void expect_oriented_rows(tensor m)
{
    for (int64_t i = 0; i < m.shape.dim[0]; i++) {
        double least = 0, most = 0;
        for (int64_t j = 0; j < m.shape.dim[1]; j++) {
            least = fmin(least, *at(m, i, j));
            most = fmax(most, *at(m, i, j));
        }
        ck_assert_double_ge(most, -least);
    }
}

static tensor symmetric(heddle_dtype dtype, int64_t n)
{
    const tensor a = sample(dtype, matrix(n, n));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            *at(a, j, i) = *at(a, i, j);
    return a;
}

static void expect_eigh(tensor a, int tile)
{
    begin(tile);
    const heddle_array eigh = unary("eigh", put(a));
    const tensor values = get(eigh + VALUES), vectors = get(eigh + VECTORS);
    ck_assert(values.shape.ndim == 1 && values.size == a.shape.dim[0] && values.dtype == a.dtype);
    for (int64_t i = 1; i < values.size; i++)
        ck_assert_double_le(values.values[i - 1], values.values[i]);
    expect_close(scaled_product(vectors, values.values, vectors), a, tolerance_for(a));
    expect_orthonormal_rows(vectors);
    expect_oriented_rows(transposed(vectors));
}

static void expect_svd(tensor a, int tile)
{
    begin(tile);
    const heddle_array svd = unary("svd", put(a));
    const tensor u = get(svd + U), s = get(svd + S), vt = get(svd + VT);
    ck_assert(s.shape.ndim == 1 && s.size == HD_MIN(a.shape.dim[0], a.shape.dim[1]));
    for (int64_t i = 0; i < s.size; i++)
        ck_assert_double_ge(s.values[i], i + 1 < s.size ? s.values[i + 1] : 0);
    expect_close(scaled_product(u, s.values, transposed(vt)), a, tolerance_for(a));
    expect_orthonormal_rows(transposed(u));
    expect_orthonormal_rows(vt);
    expect_oriented_rows(vt);
}

START_TEST(eigh_diagonalises)
{
    static const int64_t orders[] = {0, 1, 2, 7, 33};
    for (size_t i = 0; i < HD_COUNT(orders); i++)
        expect_eigh(symmetric(DTYPE, orders[i]), 5);
    expect_eigh(symmetric(DTYPE, 70), 100);
    expect_eigh(zeros(DTYPE, matrix(9, 9)), 4);
}
END_TEST

START_TEST(svd_decomposes_any_shape)
{
    static const int64_t shapes[][2] = {{0, 0},   {0, 3},    {4, 0},   {1, 1},
                                        {1, 9},   {9, 1},    {20, 20}, {23, 19},
                                        {19, 23}, {150, 11}, {6, 400}, {70, 40}};
    for (size_t i = 0; i < HD_COUNT(shapes); i++)
        expect_svd(sample(DTYPE, matrix(shapes[i][0], shapes[i][1])), i % 2 ? 7 : 32);
    const tensor deficient = sample(DTYPE, matrix(40, 6));
    for (int64_t i = 0; i < 40; i++) {
        *at(deficient, i, 1) = 0;
        *at(deficient, i, 4) = *at(deficient, i, 2);
    }
    expect_svd(deficient, 5);
    expect_svd(zeros(DTYPE, matrix(12, 3)), 5);
}
END_TEST

static void expect_refusal(const char *op, tensor a, heddle_status status, const char *text)
{
    begin(4);
    unary(op, put(a));
    expect_failure(status, text);
}

START_TEST(bad_matrices_are_errors)
{
    const tensor a = symmetric(DTYPE, 10), tall = sample(DTYPE, matrix(30, 3));
    *at(a, 8, 2) += 0.5;
    expect_refusal("eigh", a, HEDDLE_FAILED, "not symmetric: row 9, column 3");
    *at(a, 8, 2) = NAN;
    expect_refusal("eigh", a, HEDDLE_FAILED, "NaN or infinity in row 9, column 3");
    *at(a, 8, 2) = *at(tall, 20, 1) = -INFINITY;
    expect_refusal("svd", a, HEDDLE_FAILED, "NaN or infinity in row 9, column 3");
    expect_refusal("svd", tall, HEDDLE_FAILED, "NaN or infinity in row 21, column 2");
    expect_refusal("eigh", tall, HEDDLE_INVALID, "must be a square matrix");
    expect_refusal("svd", sample(DTYPE, vector(3)), HEDDLE_INVALID, "must be a matrix");
    for (int64_t i = 0; i < a.size; i++)
        a.values[i] = DTYPE == HEDDLE_F32 ? 1e38F : 1e308;
    expect_refusal("eigh", a, HEDDLE_FAILED, "overflows");
    expect_refusal("svd", a, HEDDLE_FAILED, "overflows");
}
END_TEST

void add_spectral_tests(Suite *suite)
{
    TCase *group = add_group(suite, "spectral");
    add_for_dtypes(group, eigh_diagonalises);
    add_for_dtypes(group, svd_decomposes_any_shape);
    add_for_dtypes(group, bad_matrices_are_errors);
}
