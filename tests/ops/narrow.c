/* f16, bf16 and f8e4m3: rounding, promotion, and the ops that compute on them. */
#include <stdlib.h>
#include <string.h>

#include "tests/ops/harness.h"

static heddle_array cast(heddle_array a, heddle_dtype dtype)
{
    const heddle_array result = unary("cast", a);
    heddle_set_text(graph, result, "dtype", dtype_name(dtype));
    return result;
}

static tensor rounded_tensor(heddle_dtype dtype, tensor a)
{
    const tensor result = zeros(dtype, a.shape);
    for (int64_t i = 0; i < a.size; i++)
        result.values[i] = rounded(dtype, a.values[i]);
    return result;
}

static void expect_same(tensor got, tensor expected)
{
    expect_close(got, expected, 0);
    for (int64_t i = 0; i < got.size; i++)
        if (got.values[i] == 0 && !signbit(got.values[i]) != !signbit(expected.values[i]))
            ck_abort_msg("zero %lld has the wrong sign", (long long)i);
}

static int64_t code_count(heddle_dtype dtype)
{
    return dtype == HEDDLE_F8E4M3 ? 1 << 8 : 1 << 16;
}

START_TEST(every_bit_pattern_converts_to_every_type)
{
    static uint16_t halves[1 << 16];
    static uint8_t bytes[1 << 8];
    const tensor all = zeros(DTYPE, vector(code_count(DTYPE)));
    for (unsigned bits = 0; bits < all.size; bits++) {
        halves[bits] = (uint16_t)bits;
        bytes[bits % 256] = (uint8_t)bits;
        all.values[bits] = narrow_value(DTYPE, bits);
    }
    for (heddle_dtype to = HEDDLE_F64; to <= HEDDLE_F8E4M3; to++) {
        begin(150);
        const void *data = DTYPE == HEDDLE_F8E4M3 ? (void *)bytes : (void *)halves;
        const heddle_array input = heddle_input(graph, NULL, data, DTYPE, 1, all.shape.dim);
        expect_same(get(cast(input, to)), rounded_tensor(to, all));
    }
}
END_TEST

/* An f64 just beside a tie would be moved onto it by rounding to f32 first. */
START_TEST(ties_go_to_even_and_their_neighbours_do_not)
{
    static const double extremes[] = {INFINITY, -INFINITY,  NAN,   1e300,    -1e-300, 1e-45,
                                      3.4e38,   0x1.ffp127, 65520, 65519.99, 464,     480};
    const int64_t ties = code_count(DTYPE) / 2 - 1, extra = HD_COUNT(extremes);
    for (heddle_dtype from = HEDDLE_F64; from <= HEDDLE_F32; from++) {
        const tensor a = zeros(from, vector(3 * ties + extra));
        for (int64_t i = 0; i < 3 * ties; i++) {
            const unsigned bits = (unsigned)(i / 3);
            const double tie = (narrow_value(DTYPE, bits) + narrow_value(DTYPE, bits + 1)) / 2;
            const double nudged = tie * (1 + (double)(i % 3 - 1) * epsilon(from));
            a.values[i] = rounded(from, bits % 5 ? nudged : -nudged);
        }
        for (int64_t i = 0; i < extra; i++)
            a.values[3 * ties + i] = rounded(from, extremes[i]);
        begin(150);
        expect_same(get(cast(put(a), DTYPE)), rounded_tensor(DTYPE, a));
    }
}
END_TEST

START_TEST(columns_are_converted_as_they_are_joined)
{
    const tensor a = sample(DTYPE, matrix(700, 3)), b = sample(HEDDLE_F32, matrix(700, 1));
    const tensor expected = zeros(HEDDLE_F32, matrix(700, 4));
    for (int64_t i = 0; i < expected.size; i++)
        expected.values[i] = i % 4 < 3 ? *at(a, i / 4, i % 4) : b.values[i / 4];
    begin(64);
    const heddle_array joined = binary("concat", put(a), put(b));
    heddle_set_number(graph, joined, "axis", 1);
    expect_close(get(joined), expected, 0);
}
END_TEST

START_TEST(types_promote_to_the_narrowest_that_holds_both)
{
    static const heddle_dtype promoted[][5] = {
        [HEDDLE_F16] = {HEDDLE_F64, HEDDLE_F32, HEDDLE_F16, HEDDLE_F32, HEDDLE_F16},
        [HEDDLE_BF16] = {HEDDLE_F64, HEDDLE_F32, HEDDLE_F32, HEDDLE_BF16, HEDDLE_BF16},
        [HEDDLE_F8E4M3] = {HEDDLE_F64, HEDDLE_F32, HEDDLE_F16, HEDDLE_BF16, HEDDLE_F8E4M3}};
    for (heddle_dtype other = HEDDLE_F64; other <= HEDDLE_F8E4M3; other++) {
        const tensor a = sample(DTYPE, matrix(7, 9)), b = sample(other, vector(9));
        const tensor sum = zeros(promoted[DTYPE][other], a.shape);
        for (int64_t i = 0; i < a.size; i++)
            sum.values[i] = rounded(sum.dtype, a.values[i] + b.values[i % 9]);
        begin(4);
        expect_close(get(binary("add", put(a), put(b))), sum, 0);
    }
}
END_TEST

START_TEST(each_kernel_of_a_chain_rounds_and_so_does_a_constant)
{
    const tensor a = sample(DTYPE, matrix(13, 11)), b = sample(DTYPE, a.shape);
    const tensor expected = zeros(DTYPE, a.shape);
    for (int64_t i = 0; i < a.size; i++) {
        const double product = rounded(DTYPE, a.values[i] * b.values[i]);
        const double scaled = rounded(DTYPE, product * rounded(DTYPE, 3.3));
        expected.values[i] = rounded(DTYPE, scaled + a.values[i]);
    }
    begin(5);
    const heddle_array x = put(a), product = binary("mul", x, put(b));
    expect_close(get(binary("add", binary("mul", product, heddle_constant(graph, 3.3)), x)),
                 expected, 0);
}
END_TEST

START_TEST(generators_round_what_f64_gives)
{
    begin(30);
    const shape of = matrix(3, 700);
    expect_close(get(random_array(DTYPE, of, "normal", 4)),
                 rounded_tensor(DTYPE, get(random_array(HEDDLE_F64, of, "normal", 4))), 0);
    expect_close(get(square_array("spd", DTYPE, 33)),
                 rounded_tensor(DTYPE, get(square_array("spd", HEDDLE_F64, 33))), 0);
    const tensor wide = get(random_array(HEDDLE_F64, of, "uniform", 4));
    const tensor narrow = get(random_array(DTYPE, of, "uniform", 4));
    for (int64_t i = 0; i < wide.size; i++)
        if (!(narrow.values[i] <= wide.values[i] &&
              wide.values[i] < narrow.values[i] + epsilon(DTYPE) / 2))
            ck_abort_msg("%g became %g", wide.values[i], narrow.values[i]);
}
END_TEST

START_TEST(factorisations_give_what_they_do_in_f32)
{
    begin(8);
    const heddle_array a = square_array("spd", DTYPE, 21), wide = cast(a, HEDDLE_F32);
    expect_close(get(unary("cholesky", a)), get(unary("cholesky", wide)), 0);
    expect_close(get(spd_solution(a, a)), get(spd_solution(wide, wide)), 0);
    expect_close(get(unary("xtwx", a)), get(unary("xtwx", wide)), 0);
}
END_TEST

START_TEST(other_ops_compute_in_f32_and_round_once)
{
    const shape image = {4, {1, 2, 7, 6}}, filters = {4, {3, 2, 3, 3}};
    const struct {
        const char *op;
        size_t count;
        shape in[3];
        heddle_dtype result;
    } cases[] = {{"conv2d", 2, {image, filters}, DTYPE},
                 {"attention", 3, {image, image, image}, DTYPE},
                 {"cdist", 2, {matrix(9, 5), matrix(7, 5)}, HEDDLE_F32},
                 {"qr", 1, {matrix(19, 3)}, HEDDLE_F32}};
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        begin(4);
        heddle_array in[3], wide[3];
        for (size_t j = 0; j < cases[i].count; j++) {
            in[j] = put(sample(DTYPE, cases[i].in[j]));
            wide[j] = cast(in[j], HEDDLE_F32);
        }
        const tensor exact = get(heddle_kernel(graph, NULL, cases[i].op, cases[i].count, wide));
        expect_close(get(heddle_kernel(graph, NULL, cases[i].op, cases[i].count, in)),
                     rounded_tensor(cases[i].result, exact), 0);
    }
}
END_TEST

/* Entry (i, j) of matrix `batch`, as it is after any transposition. */
static double entry(tensor m, int64_t batch, int64_t i, int64_t j, bool transposed)
{
    const int64_t rows = m.shape.dim[1], columns = m.shape.dim[2];
    const int64_t offset = transposed ? j * columns + i : i * columns + j;
    return m.values[batch % m.shape.dim[0] * rows * columns + offset];
}

static tensor product_of(tensor a, tensor b, bool trans_a, bool trans_b)
{
    const int64_t rows = a.shape.dim[1 + trans_a], columns = b.shape.dim[2 - trans_b];
    const int64_t batches = HD_MAX(a.shape.dim[0], b.shape.dim[0]);
    const tensor c = zeros(HEDDLE_F32, (shape){3, {batches, rows, columns}});
    for (int64_t i = 0; i < c.size; i++)
        for (int64_t k = 0; k < a.shape.dim[2 - trans_a]; k++)
            c.values[i] += entry(a, i / columns / rows, i / columns % rows, k, trans_a) *
                           entry(b, i / columns / rows, k, i % columns, trans_b);
    return c;
}

/* What each term may add to the error of a sum. A GPU's fp8 units keep fewer bits than an f32. */
static double error_per_term(heddle_dtype dtype)
{
    const char *device = getenv("HEDDLE_DEVICE");
    return dtype == HEDDLE_F8E4M3 && device && strcmp(device, "gpu") == 0 ? 0x1p-13 : 0x1p-22;
}

START_TEST(matmul_sums_in_f32)
{
    /* Some suit the GPU's fp8 units, which want multiples of 16, and some do not. */
    static const struct {
        int64_t a_batch, b_batch, rows, inner, columns;
        int tile;
    } cases[] = {{1, 1, 32, 48, 16, 64}, {1, 1, 35, 37, 19, 16}, {3, 1, 16, 16, 32, 64},
                 {4, 4, 3, 5, 2, 7},     {1, 1, 2, 900, 3, 4},   {1, 1, 3, 0, 4, 4},
                 {1, 2, 9, 7, 1, 4}};
    for (size_t i = 0; i < 4 * HD_COUNT(cases); i++) {
        const bool trans_a = i & 1, trans_b = i & 2;
        const __typeof__(cases[0]) c = cases[i / 4];
        const tensor a = sample(
            DTYPE, (shape){3, {c.a_batch, trans_a ? c.inner : c.rows, trans_a ? c.rows : c.inner}});
        const tensor b = sample(
            DTYPE,
            (shape){3, {c.b_batch, trans_b ? c.columns : c.inner, trans_b ? c.inner : c.columns}});
        begin(c.tile);
        const heddle_array product = binary("matmul", put(a), put(b));
        heddle_set_number(graph, product, "trans_a", trans_a);
        heddle_set_number(graph, product, "trans_b", trans_b);
        expect_close(get(product), product_of(a, b, trans_a, trans_b),
                     (double)c.inner * error_per_term(DTYPE));
    }
}
END_TEST

START_TEST(matmul_takes_vectors_mixed_types_and_its_own_transpose)
{
    const double tolerance = 32 * error_per_term(DTYPE);
    begin(16);
    const heddle_array a = put(sample(DTYPE, matrix(37, 32))), wide = cast(a, HEDDLE_F32);
    for (heddle_dtype other = HEDDLE_F64; other <= HEDDLE_F8E4M3; other++) {
        const heddle_array v = put(sample(other, vector(32)));
        expect_close(get(binary("matmul", a, v)), get(binary("matmul", wide, v)), tolerance);
    }
    const heddle_array grams[] = {binary("matmul", a, a), binary("matmul", wide, wide)};
    heddle_set_number(graph, grams[0], "trans_b", 1);
    heddle_set_number(graph, grams[1], "trans_b", 1);
    const tensor gram = get(grams[0]);
    expect_close(gram, get(grams[1]), tolerance);
    expect_close(gram, get(unary("transpose", grams[0])), 0);
}
END_TEST

START_TEST(a_chain_may_follow_a_narrow_matmul)
{
    const tensor a = sample(DTYPE, (shape){3, {1, 21, 32}});
    const tensor b = sample(DTYPE, (shape){3, {1, 32, 20}}), bias = sample(DTYPE, vector(20));
    const tensor expected = product_of(a, b, false, false);
    for (int64_t i = 0; i < expected.size; i++)
        expected.values[i] += bias.values[i % 20];
    begin(16);
    expect_close(get(binary("add", binary("matmul", put(a), put(b)), put(bias))), expected,
                 33 * error_per_term(DTYPE));
}
END_TEST

void add_narrow_tests(Suite *suite)
{
    TCase *group = add_group(suite, "narrow");
    add_for_narrow_dtypes(group, every_bit_pattern_converts_to_every_type);
    add_for_narrow_dtypes(group, ties_go_to_even_and_their_neighbours_do_not);
    add_for_narrow_dtypes(group, columns_are_converted_as_they_are_joined);
    add_for_narrow_dtypes(group, types_promote_to_the_narrowest_that_holds_both);
    add_for_narrow_dtypes(group, each_kernel_of_a_chain_rounds_and_so_does_a_constant);
    add_for_narrow_dtypes(group, generators_round_what_f64_gives);
    add_for_narrow_dtypes(group, factorisations_give_what_they_do_in_f32);
    add_for_narrow_dtypes(group, other_ops_compute_in_f32_and_round_once);
    add_for_narrow_dtypes(group, matmul_sums_in_f32);
    add_for_narrow_dtypes(group, a_chain_may_follow_a_narrow_matmul);
    add_for_narrow_dtypes(group, matmul_takes_vectors_mixed_types_and_its_own_transpose);
}
