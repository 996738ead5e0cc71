/* cdist. */
#include "tests/ops/harness.h"

static tensor distances(tensor a, tensor b, bool squared)
{
    const tensor d = zeros(a.dtype, matrix(a.shape.dim[0], b.shape.dim[0]));
    for (int64_t i = 0; i < a.shape.dim[0]; i++)
        for (int64_t j = 0; j < b.shape.dim[0]; j++) {
            double sum = 0;
            for (int64_t k = 0; k < a.shape.dim[1]; k++)
                sum += pow(*at(a, i, k) - *at(b, j, k), 2);
            *at(d, i, j) = squared ? sum : sqrt(sum);
        }
    return d;
}

START_TEST(cdist_follows_scipy)
{
    static const struct {
        int64_t m, n, coordinates;
        int tile;
    } cases[] = {{1, 1, 1, 4}, {3, 2, 4, 1}, {13, 10, 3, 4},    {5, 6, 23, 4}, {0, 3, 2, 4},
                 {3, 0, 2, 4}, {5, 6, 0, 4}, {7, 150, 70, 256}, {50, 1, 2, 8}};
    for (size_t c = 0; c < HD_COUNT(cases); c++)
        for (int squared = 0; squared < 2; squared++) {
            const tensor a = sample(DTYPE, matrix(cases[c].m, cases[c].coordinates));
            const tensor b = sample(DTYPE, matrix(cases[c].n, cases[c].coordinates));
            begin(cases[c].tile);
            const heddle_array d = binary("cdist", put(a), put(b));
            if (squared)
                heddle_set_text(graph, d, "metric", "sqeuclidean");
            expect_close(get(d), distances(a, b, squared),
                         16 * epsilon(DTYPE) * (double)cases[c].coordinates);
        }
}
END_TEST

START_TEST(cdist_keeps_near_points_apart_far_from_the_origin)
{
    const tensor a = sample(DTYPE, matrix(21, 9));
    for (int64_t i = 0; i < a.size; i++)
        a.values[i] = rounded(DTYPE, a.values[i] + 1e-2 / epsilon(DTYPE));
    begin(8);
    const heddle_array points = put(a);
    const tensor d = get(binary("cdist", points, points));
    expect_close(d, distances(a, a, false), 32 * epsilon(DTYPE));
    for (int64_t i = 0; i < 21; i++)
        for (int64_t j = 0; j <= i; j++)
            ck_assert(*at(d, i, j) == (i == j ? 0 : *at(d, j, i)));
}
END_TEST

START_TEST(points_that_do_not_fit_are_refused)
{
    const shape others[] = {matrix(3, 4), vector(2)};
    for (size_t i = 0; i < HD_COUNT(others); i++) {
        begin(4);
        binary("cdist", put(zeros(HEDDLE_F64, matrix(3, 2))), put(zeros(HEDDLE_F64, others[i])));
        expect_failure(HEDDLE_INVALID, "the same number of columns");
    }
}
END_TEST

void add_distance_tests(Suite *suite)
{
    TCase *group = add_group(suite, "distances");
    add_for_dtypes(group, cdist_follows_scipy);
    add_for_dtypes(group, cdist_keeps_near_points_apart_far_from_the_origin);
    tcase_add_test(group, points_that_do_not_fit_are_refused);
}
