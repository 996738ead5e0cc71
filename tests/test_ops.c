/* The conformance suite: every op against plain loops, on the executor that HEDDLE_DEVICE picks.
 * Each family's tests are in tests/ops/. */
#include <stdlib.h>
#include <string.h>

#include "ops/formulas.h"
#include "tests/ops/harness.h"

/* Partial sums, a factorisation, substitutions and a product, in tiles of uneven sizes. */
static tensor long_computation(heddle_dtype dtype, int threads)
{
    use_threads(threads);
    begin(19);
    const heddle_array x = random_array(dtype, matrix(3001, 50), "normal", 1);
    const heddle_array w = random_array(dtype, vector(3001), "uniform", 2);
    const heddle_array gram = binary("xtwx", x, w);
    const heddle_array solution =
        spd_solution(gram, random_array(dtype, matrix(50, 50), "normal", 3));
    const heddle_array whitened =
        binary("solve_triangular", unary("cholesky", gram), binary("matmul", w, x));
    return get(binary("matmul", solution, whitened));
}

START_TEST(any_number_of_threads_gives_the_same_bits)
{
    const tensor alone = long_computation(DTYPE, 1);
    ck_assert(isnormal(alone.values[0]));
    for (int threads = 2; threads <= 5; threads++)
        expect_close(long_computation(DTYPE, threads), alone, 0);
}
END_TEST

START_TEST(the_series_behind_normal_draws_match_libm)
{
    for (int i = 0; i <= 1000; i++) {
        const double x = exp(-0.037 * i), angle = (i / 1000.0 - 0.5) * M_PI;
        ck_assert_double_le(fabs(hd_series_log(x) - log(x)), 4 * DBL_EPSILON * fabs(log(x)));
        ck_assert_double_le(fabs(hd_series_sin(angle) - sin(angle)), 4 * DBL_EPSILON);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ops");
    add_generator_tests(suite);
    add_spectral_tests(suite);
    add_shape_tests(suite);
    add_narrow_tests(suite);
    add_elementwise_tests(suite);
    add_fusion_tests(suite);
    add_product_tests(suite);
    add_distance_tests(suite);
    add_convolution_tests(suite);
    add_attention_tests(suite);
    add_direct_tests(suite);
    add_solver_tests(suite);
    add_factor_tests(suite);
    add_system_tests(suite);
    add_coverage_tests(suite);
    /* These compare heddle with itself, so they come too late to count as an op's case. */
    add_random_graph_tests(suite);
    tcase_add_test(add_group(suite, "formulas"), the_series_behind_normal_draws_match_libm);
    /* Only CPU runs promise the same bits. */
    const char *device = getenv("HEDDLE_DEVICE");
    if (!device || strcmp(device, "gpu") != 0)
        add_for_dtypes(add_group(suite, "bits"), any_number_of_threads_gives_the_same_bits);
    return suite;
}
