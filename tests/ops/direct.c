/* The CPU's own loops for products, at each vector width: an op reaches only the widest. */
#include <stdlib.h>

#include "ops/direct.h"
#include "tests/ops/harness.h"

/* Small whole numbers, so that every sum is exact. A NaN follows each row. */
static hd_matrix spaced(heddle_dtype dtype, int64_t rows, int64_t columns, bool transposed)
{
    const int64_t length = transposed ? rows : columns, lines = transposed ? columns : rows;
    void *data = zeros(dtype, matrix(lines, length + 1)).values;
    for (int64_t i = 0; i < lines * (length + 1); i++)
        hd_store(dtype == HEDDLE_F32, data, i,
                 i % (length + 1) == length ? NAN : (double)(lrand48() % 7 - 3));
    return (hd_matrix){data, rows, columns, length + 1, dtype, transposed};
}

static void check_product(heddle_dtype dtype, int bits, const int64_t *sides, int variant)
{
    const int64_t m = sides[0], k = sides[1], n = sides[2];
    const hd_matrix w = spaced(dtype, 1, k, false);
    const hd_direct_product p = {spaced(dtype, m, n, false),
                                 spaced(dtype, m, k, variant & 1),
                                 spaced(dtype, k, n, variant & 2),
                                 .alpha = -2,
                                 .add = variant & 4,
                                 .lower = variant & 8,
                                 .weights = variant & 16 ? w.data : NULL};
    const tensor expected = zeros(dtype, matrix(m, n));
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            double sum = 0;
            for (int64_t l = 0; l < k; l++)
                sum += hd_matrix_entry(p.a, i, l) * hd_matrix_entry(p.b, l, j) *
                       (p.weights ? hd_matrix_entry(w, 0, l) : 1);
            *at(expected, i, j) = -2 * sum + (p.add ? hd_matrix_entry(p.c, i, j) : 0);
        }
    if (!hd_multiply_directly_with(&p, bits))
        return;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j <= n; j++) {
            const double got = hd_matrix_entry(p.c, i, j);
            if (j == n ? !isnan(got) : got != *at(expected, i, j) && !(p.lower && j > i))
                ck_abort_msg("%d bits, %d × %d × %d, variant %d: (%d, %d) is %g", bits, (int)m,
                             (int)k, (int)n, variant, (int)i, (int)j, got);
        }
}

START_TEST(every_block_of_every_width_is_exact)
{
    static const int64_t beyond_panels[][3] = {{13, 131, 63}, {390, 2, 70}, {70, 3, 70}};
    for (int bits = 256; bits <= 512; bits *= 2)
        for (int variant = 0; variant < 32; variant++) {
            for (int64_t n = 1; n <= 66; n++)
                check_product(DTYPE, bits, (const int64_t[]){1 + (n + variant) % 15, 3, n},
                              variant);
            for (size_t i = 0; i < HD_COUNT(beyond_panels); i++)
                check_product(DTYPE, bits, beyond_panels[i], variant);
        }
}
END_TEST

START_TEST(a_pass_with_a_vector_is_exact)
{
    static const int64_t sides[][2] = {{1, 1103}, {1103, 1}, {7, 611}, {611, 7}, {39, 64}};
    for (int bits = 256; bits <= 512; bits *= 2)
        for (size_t i = 0; i < HD_COUNT(sides); i++)
            for (int variant = 0; variant < 8; variant++) {
                const int64_t m = sides[i][0], k = sides[i][1];
                check_product(DTYPE, bits, (const int64_t[]){1, k, m}, variant);
                check_product(DTYPE, bits, (const int64_t[]){m, k, 1}, variant);
            }
}
END_TEST

START_TEST(deep_panels_are_exact)
{
    static const int64_t sides[][3] = {{131, 139, 149}, {134, 523, 130}};
    static const int variants[] = {0, 2, 4, 6, 14, 20};
    for (size_t i = 0; i < HD_COUNT(sides); i++)
        for (size_t v = 0; v < HD_COUNT(variants); v++)
            check_product(DTYPE, 512, sides[i], variants[v]);
}
END_TEST

/* B is T X for a whole X, and T has ones and twos on its diagonal, so every step is exact. */
static void check_system(heddle_dtype dtype, int64_t n, int64_t sides, int variant)
{
    const bool lower = variant & 1;
    const hd_matrix t = spaced(dtype, n, n, variant & 2), x = spaced(dtype, n, sides, false);
    const hd_matrix b = spaced(dtype, n, sides, variant & 4);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t l = lower ? i : 0; l <= (lower ? n - 1 : i); l++)
            hd_store(dtype == HEDDLE_F32, hd_matrix_at(t, i, l), 0,
                     l == i ? (double)(1 + i % 2) : NAN);
        for (int64_t j = 0; j < sides; j++) {
            double sum = 0;
            for (int64_t l = lower ? 0 : i; l <= (lower ? i : n - 1); l++)
                sum += hd_matrix_entry(t, i, l) * hd_matrix_entry(x, l, j);
            hd_store(dtype == HEDDLE_F32, hd_matrix_at(b, i, j), 0, sum);
        }
    }
    hd_matrix_solve_by(t, lower, b, variant & 8);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < sides; j++)
            if (hd_matrix_entry(b, i, j) != hd_matrix_entry(x, i, j))
                ck_abort_msg("%d × %d, variant %d: (%d, %d) is %g", (int)n, (int)sides, variant,
                             (int)i, (int)j, hd_matrix_entry(b, i, j));
}

START_TEST(triangular_systems_are_exact)
{
    static const int64_t sizes[][2] = {{1, 2}, {5, 3}, {6, 64}, {47, 67}, {131, 33}, {517, 9}};
    for (size_t i = 0; i < HD_COUNT(sizes); i++)
        for (int variant = 0; variant < 16; variant++)
            check_system(DTYPE, sizes[i][0], sizes[i][1], variant);
}
END_TEST

void add_direct_tests(Suite *suite)
{
    TCase *group = add_group(suite, "direct");
    add_for_dtypes(group, every_block_of_every_width_is_exact);
    add_for_dtypes(group, deep_panels_are_exact);
    add_for_dtypes(group, triangular_systems_are_exact);
    add_for_dtypes(group, a_pass_with_a_vector_is_exact);
}
