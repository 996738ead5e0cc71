/* matmul and xtwx. */
#include "tests/ops/harness.h"

/* (rows × inner) times (inner × columns), with batch axes in front. */
typedef struct product {
    int64_t rows, inner, columns;
    int tile;
    shape a_batch, b_batch, batch;
} product;

/* A vector stands where a matrix would have this many rows or columns. */
enum { VECTOR = -1 };

static const product products[] = {
    {1, 1, 1, .tile = 4},
    {3, 4, 2, .tile = 1},
    {13, 10, 11, .tile = 4},
    {70, 45, 52, .tile = 64},
    {131, 140, 135, .tile = 256},
    {40, 50, VECTOR, 128, {1, {3}}, {0, {0}}, {1, {3}}},
    {1, 9, 7, .tile = 4},
    {7, 1, 9, .tile = 4},
    {9, 7, 1, .tile = 4},
    {50, 2, 3, .tile = 8},
    {0, 6, 5, .tile = 4},
    {6, 0, 5, .tile = 4},
    {6, 5, 0, .tile = 4},
    {VECTOR, 9, 7, .tile = 4},
    {9, 7, VECTOR, .tile = 4},
    {VECTOR, 0, VECTOR, .tile = 4},
    /* In bands of whole rows. */
    {37, 11, VECTOR, .tile = 4},
    {VECTOR, 37, 11, .tile = 4},
    {70, 45, 2, .tile = 32},
    {2, 70, 45, .tile = 32},
    {9, 0, VECTOR, .tile = 4},
    /* Long enough to be cut into parts. */
    {VECTOR, 301, VECTOR, .tile = 4},
    {3, 203, VECTOR, .tile = 4},
    {6, 150, 5, .tile = 4},
    {2, 90, 2, 4, {1, {3}}, {0, {0}}, {1, {3}}},
    {5, 6, 7, 4, {1, {3}}, {1, {3}}, {1, {3}}},
    {2, 3, 2, 6, {2, {5, 1}}, {1, {3}}, {2, {5, 3}}},
    {VECTOR, 5, 6, 4, {0, {0}}, {1, {3}}, {1, {3}}},
    {5, 3, VECTOR, 8, {2, {2, 7}}, {0, {0}}, {2, {2, 7}}},
    {2, 3, 2, 4, {1, {0}}, {1, {1}}, {1, {0}}},
    {1, 40, 2, 3, {4, {2, 1, 1, 2}}, {2, {2, 1}}, {4, {2, 1, 2, 2}}},
};

static shape with_axes(shape batch, int64_t first, int64_t second, bool swapped)
{
    const int64_t axes[] = {swapped ? second : first, swapped ? first : second};
    for (int i = 0; i < 2; i++)
        if (axes[i] != VECTOR)
            batch.dim[batch.ndim++] = axes[i];
    return batch;
}

static tensor multiplied(const product *p, tensor a, bool trans_a, tensor b, bool trans_b)
{
    const int64_t m = p->rows == VECTOR ? 1 : p->rows, n = p->columns == VECTOR ? 1 : p->columns;
    const int64_t k = p->inner;
    const tensor c = zeros(a.dtype == b.dtype ? a.dtype : HEDDLE_F64,
                           with_axes(p->batch, p->rows, p->columns, false));
    for (int64_t index = 0; index < c.size; index++) {
        const int64_t batch = index / (m * n), i = index / n % m, j = index % n;
        const double *left = a.values + broadcast_index(p->a_batch, p->batch, batch) * m * k;
        const double *right = b.values + broadcast_index(p->b_batch, p->batch, batch) * k * n;
        for (int64_t l = 0; l < k; l++)
            c.values[index] +=
                left[trans_a ? l * m + i : i * k + l] * right[trans_b ? j * k + l : l * n + j];
    }
    return c;
}

/* For a sum of this many terms of size at most 1. */
static double sum_tolerance(heddle_dtype dtype, int64_t terms)
{
    return 8 * epsilon(dtype) * (double)terms;
}

static heddle_array matmul(heddle_array a, bool trans_a, heddle_array b, bool trans_b)
{
    const heddle_array c = binary("matmul", a, b);
    heddle_set_number(graph, c, "trans_a", trans_a);
    heddle_set_number(graph, c, "trans_b", trans_b);
    return c;
}

static void check_matmul(const product *p, heddle_dtype a_dtype, bool trans_a, heddle_dtype b_dtype,
                         bool trans_b)
{
    const tensor a = sample(a_dtype, with_axes(p->a_batch, p->rows, p->inner, trans_a));
    const tensor b = sample(b_dtype, with_axes(p->b_batch, p->inner, p->columns, trans_b));
    const tensor expected = multiplied(p, a, trans_a, b, trans_b);
    begin(p->tile);
    expect_close(get(matmul(put(a), trans_a, put(b), trans_b)), expected,
                 sum_tolerance(expected.dtype, p->inner));
}

START_TEST(matmul_follows_numpy)
{
    for (size_t p = 0; p < HD_COUNT(products); p++)
        for (int transposed = 0; transposed < 4; transposed++)
            check_matmul(&products[p], DTYPE, transposed & 1, DTYPE, transposed & 2);
}
END_TEST

START_TEST(matmul_promotes)
{
    const product p = {9, 6, 5, .tile = 4};
    check_matmul(&p, HEDDLE_F32, false, HEDDLE_F64, true);
    check_matmul(&p, HEDDLE_F64, true, HEDDLE_F32, false);
}
END_TEST

static void expect_symmetric(tensor got, tensor expected, int64_t terms)
{
    expect_close(got, expected, sum_tolerance(got.dtype, terms));
    for (int64_t i = 0; i < got.shape.dim[0]; i++)
        for (int64_t j = 0; j < i; j++)
            if (*at(got, i, j) != *at(got, j, i))
                ck_abort_msg("not exactly symmetric at (%d, %d)", (int)i, (int)j);
}

START_TEST(matmul_of_an_array_with_itself)
{
    const product p = {10, 10, 10, .tile = 4};
    const tensor a = sample(DTYPE, matrix(10, 10));
    for (int transposed = 0; transposed < 4; transposed++) {
        const bool trans_a = transposed & 1, trans_b = transposed & 2;
        begin(p.tile);
        const heddle_array x = put(a);
        const tensor got = get(matmul(x, trans_a, x, trans_b));
        const tensor expected = multiplied(&p, a, trans_a, a, trans_b);
        if (trans_a != trans_b)
            expect_symmetric(got, expected, p.inner);
        else
            expect_close(got, expected, sum_tolerance(DTYPE, p.inner));
    }
}
END_TEST

START_TEST(matmul_retiles_a_computed_input)
{
    const product first = {40, 9, 2, .tile = 8}, second = {2, 40, 11, .tile = 8};
    const tensor a = sample(DTYPE, matrix(40, 9)), b = sample(DTYPE, matrix(9, 2));
    const tensor c = sample(DTYPE, matrix(40, 11)), ab = multiplied(&first, a, false, b, false);
    begin(8);
    expect_close(get(matmul(matmul(put(a), false, put(b), false), true, put(c), false)),
                 multiplied(&second, ab, true, c, false), sum_tolerance(DTYPE, a.size));
}
END_TEST

START_TEST(matmul_takes_a_wide_matrix_in_the_tiles_that_it_has)
{
    const product square = {21, 9, 21, .tile = 8}, thin = {21, 21, VECTOR, .tile = 8};
    const tensor a = sample(DTYPE, matrix(21, 9)), b = sample(DTYPE, matrix(9, 21));
    const tensor x = sample(DTYPE, vector(21)), ab = multiplied(&square, a, false, b, false);
    for (int transposed = 0; transposed < 2; transposed++) {
        begin(8);
        expect_close(get(matmul(matmul(put(a), false, put(b), false), transposed, put(x), false)),
                     multiplied(&thin, ab, transposed, x, false), sum_tolerance(DTYPE, a.size));
    }
}
END_TEST

START_TEST(xtwx_is_exactly_symmetric_for_any_weights)
{
    static const struct {
        int64_t rows, columns;
        int tile;
    } cases[] = {{1, 1, 4},       {5, 3, 1},      {0, 3, 2},       {4, 0, 2},       {77, 1, 4},
                 {23, 10, 4},     {3, 9, 4},      {301, 3, 4},     {250, 7, 4},     {50, 16, 32},
                 {3000, 20, 512}, {40, 270, 512}, {140, 170, 160}, {300, 130, 512}, {600, 70, 64}};
    for (size_t c = 0; c < HD_COUNT(cases); c++) {
        const int64_t rows = cases[c].rows, columns = cases[c].columns;
        const product p = {columns, rows, columns, .tile = cases[c].tile};
        const tensor x = sample(DTYPE, matrix(rows, columns)), w = sample(DTYPE, vector(rows));
        const tensor scaled = zeros(DTYPE, x.shape);
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < columns; j++)
                *at(scaled, i, j) = *at(x, i, j) * w.values[i];
        begin(p.tile);
        expect_symmetric(get(binary("xtwx", put(x), put(w))),
                         multiplied(&p, x, true, scaled, false), rows);
        begin(p.tile);
        expect_symmetric(get(unary("xtwx", put(x))), multiplied(&p, x, true, x, false), rows);
    }
}
END_TEST

START_TEST(products_that_do_not_fit_are_refused)
{
    static const struct {
        const char *op;
        shape a, b;
        const char *message;
    } cases[] = {
        {"matmul",
         {2, {3, 4}},
         {2, {5, 2}},
         "(3, 4) and (5, 2) do not fit: the inner lengths are 4 and 5"},
        {"matmul", {3, {2, 3, 3}}, {3, {4, 3, 3}}, "batch axes"},
        {"matmul", {1, {3}}, {0, {0}}, "B is a scalar"},
        {"xtwx", {1, {3}}, {1, {3}}, "X must be a matrix"},
        {"xtwx", {2, {3, 2}}, {1, {2}}, "a weight for each row of X"},
    };
    for (size_t c = 0; c < HD_COUNT(cases); c++) {
        begin(4);
        binary(cases[c].op, put(zeros(HEDDLE_F64, cases[c].a)), put(zeros(HEDDLE_F64, cases[c].b)));
        expect_failure(HEDDLE_INVALID, cases[c].message);
    }
}
END_TEST

void add_product_tests(Suite *suite)
{
    TCase *group = add_group(suite, "products");
    add_for_dtypes(group, matmul_follows_numpy);
    tcase_add_test(group, matmul_promotes);
    add_for_dtypes(group, matmul_of_an_array_with_itself);
    add_for_dtypes(group, matmul_retiles_a_computed_input);
    add_for_dtypes(group, matmul_takes_a_wide_matrix_in_the_tiles_that_it_has);
    add_for_dtypes(group, xtwx_is_exactly_symmetric_for_any_weights);
    tcase_add_test(group, products_that_do_not_fit_are_refused);
}
