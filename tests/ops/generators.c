/* random, spd, eye, fill and spin. */
#include "tests/ops/harness.h"

static const shape shapes[] = {{0, {0}},    {1, {1}},     {1, {37}},      {2, {13, 7}},
                               {2, {0, 5}}, {2, {40, 1}}, {3, {5, 2, 3}}, {4, {2, 3, 9, 5}}};
static const int tiles[] = {1, 4, 64};
static const char *const distributions[] = {"uniform", "normal"};

static tensor drawn(heddle_dtype dtype, shape of, const char *dist, int seed, int tile)
{
    begin(tile);
    return get(random_array(dtype, of, dist, seed));
}

START_TEST(random_depends_on_seed_and_index_alone)
{
    for (size_t d = 0; d < HD_COUNT(distributions); d++) {
        const tensor stream = drawn(DTYPE, vector(1000), distributions[d], 7, 64);
        for (size_t s = 0; s < HD_COUNT(shapes); s++) {
            tensor expected = zeros(DTYPE, shapes[s]);
            expected.values = stream.values;
            for (size_t t = 0; t < HD_COUNT(tiles); t++)
                expect_close(drawn(DTYPE, shapes[s], distributions[d], 7, tiles[t]), expected, 0);
        }
    }
}
END_TEST

static double uniform_cdf(double x)
{
    return x;
}

static double normal_cdf(double x)
{
    return erfc(-x / sqrt(2)) / 2;
}

enum { DRAWS = 200000, BINS = 100 };

/* Pearson's statistic has mean 99 and deviation 14 for draws from the distribution. */
static double misfit(tensor draws, double (*cdf)(double))
{
    double counts[BINS] = {0}, statistic = 0;
    for (int64_t i = 0; i < DRAWS; i++) {
        const double quantile = cdf(draws.values[i]);
        if (!(quantile >= 0 && quantile < 1))
            ck_abort_msg("%g is out of range", draws.values[i]);
        counts[(int)(quantile * BINS)]++;
    }
    const double expected = (double)DRAWS / BINS;
    for (int bin = 0; bin < BINS; bin++)
        statistic += (counts[bin] - expected) * (counts[bin] - expected) / expected;
    return statistic;
}

static double mean_product(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum / (double)count;
}

START_TEST(random_has_its_distribution)
{
    ck_assert_double_lt(misfit(drawn(DTYPE, vector(DRAWS), "uniform", 0, 100), uniform_cdf), 170);
    const tensor normal = drawn(DTYPE, vector(DRAWS), "normal", 0, 100);
    const tensor other = drawn(DTYPE, vector(DRAWS), "normal", 1, 100);
    const double noise = 5 / sqrt(DRAWS);
    ck_assert_double_lt(misfit(normal, normal_cdf), 170);
    ck_assert_double_eq_tol(mean_product(normal.values, normal.values, DRAWS), 1, 2 * noise);
    ck_assert_double_eq_tol(mean_product(normal.values, normal.values + 1, DRAWS - 1), 0, noise);
    ck_assert_double_eq_tol(mean_product(normal.values, other.values, DRAWS), 0, noise);
}
END_TEST

START_TEST(spd_is_dense_symmetric_and_dominant)
{
    enum { N = 23 };
    begin(64);
    const tensor a = get(square_array("spd", DTYPE, N));
    for (int64_t i = 0; i < N; i++) {
        double others = 0;
        for (int64_t j = 0; j < N; j++) {
            ck_assert(*at(a, i, j) == *at(a, j, i) && *at(a, i, j) != 0);
            others += i == j ? 0 : fabs(*at(a, i, j));
        }
        ck_assert_double_ge(*at(a, i, i), 2 * others);
    }
    begin(5);
    expect_close(get(square_array("spd", DTYPE, N)), a, 0);
    begin(5);
    const heddle_array reseeded = square_array("spd", DTYPE, N);
    heddle_set_number(graph, reseeded, "seed", 1);
    ck_assert(*at(get(reseeded), 1, 0) != *at(a, 1, 0));
}
END_TEST

START_TEST(eye_is_the_identity)
{
    static const int64_t sizes[] = {0, 1, 10};
    for (size_t s = 0; s < HD_COUNT(sizes); s++) {
        const tensor expected = zeros(DTYPE, matrix(sizes[s], sizes[s]));
        for (int64_t i = 0; i < sizes[s]; i++)
            *at(expected, i, i) = 1;
        for (size_t t = 0; t < HD_COUNT(tiles); t++) {
            begin(tiles[t]);
            expect_close(get(square_array("eye", DTYPE, sizes[s])), expected, 0);
        }
    }
}
END_TEST

START_TEST(fill_repeats_its_value)
{
    for (size_t s = 0; s < HD_COUNT(shapes); s++) {
        const tensor expected = zeros(DTYPE, shapes[s]);
        for (int64_t i = 0; i < expected.size; i++)
            expected.values[i] = rounded(DTYPE, -0.1);
        begin(4);
        const heddle_array filled = heddle_kernel(graph, NULL, "fill", 0, NULL);
        heddle_set_list(graph, filled, "shape", shapes[s].ndim, shapes[s].dim);
        heddle_set_number(graph, filled, "value", -0.1);
        heddle_set_text(graph, filled, "dtype", dtype_name(DTYPE));
        expect_close(get(filled), expected, 0);
    }
}
END_TEST

START_TEST(spin_gives_zeros_whatever_it_reads)
{
    static const int64_t bytes[] = {0, 1, 8, 9, 4000}, lengths[] = {0, 1, 1, 2, 500};
    for (size_t b = 0; b < HD_COUNT(bytes); b++) {
        begin(3);
        const heddle_array first = heddle_kernel(graph, NULL, "spin", 0, NULL);
        heddle_set_number(graph, first, "us", 50);
        const heddle_array last = binary("spin", first, put(sample(HEDDLE_F32, matrix(10, 10))));
        heddle_set_number(graph, last, "bytes", (double)bytes[b]);
        expect_close(get(last), zeros(HEDDLE_F64, vector(lengths[b])), 0);
    }
}
END_TEST

static heddle_array spin_on_cpu(double us)
{
    const heddle_array spin = heddle_kernel(graph, NULL, "spin", 0, NULL);
    heddle_set_number(graph, spin, "us", us);
    heddle_set_text(graph, spin, "device", "cpu");
    return spin;
}

/* The long spin would outlast the test's time limit. The short one gives it time to start. */
START_TEST(spin_ends_when_the_run_fails)
{
    use_threads(2);
    begin(4);
    spin_on_cpu(3.6e9);
    const heddle_array failing = unary("cholesky", put(zeros(HEDDLE_F64, matrix(2, 2))));
    heddle_after(graph, failing, spin_on_cpu(2e4));
    expect_failure(HEDDLE_FAILED, "not positive definite");
}
END_TEST

START_TEST(bad_generators_are_refused)
{
    begin(4);
    random_array(HEDDLE_F64, matrix(1 << 30, 1 << 30), "uniform", 0);
    expect_failure(HEDDLE_INVALID, "elements");
    begin(4);
    heddle_kernel(graph, NULL, "fill", 0, NULL);
    expect_failure(HEDDLE_INVALID, "shape");
    begin(4);
    heddle_kernel(graph, NULL, "randon", 0, NULL);
    expect_failure(HEDDLE_INVALID, "unknown op \"randon\"; did you mean \"random\"?");
}
END_TEST

void add_generator_tests(Suite *suite)
{
    TCase *group = add_group(suite, "generators");
    add_for_dtypes(group, random_depends_on_seed_and_index_alone);
    add_for_dtypes(group, random_has_its_distribution);
    add_for_dtypes(group, spd_is_dense_symmetric_and_dominant);
    add_for_all_dtypes(group, eye_is_the_identity);
    add_for_all_dtypes(group, fill_repeats_its_value);
    tcase_add_test(group, spin_gives_zeros_whatever_it_reads);
    tcase_add_test(group, spin_ends_when_the_run_fails);
    tcase_add_test(group, bad_generators_are_refused);
}
