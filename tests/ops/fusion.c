/* Every formula, reduction and fused pattern against plain loops. */
#include <stdlib.h>

#include "tests/ops/harness.h"

static const char *const unaries[] = {"neg",     "abs",  "sin", "cos", "tanh", "relu",
                                      "sigmoid", "gelu", "exp", "log", "sqrt", "isnan"};
static const char *const binaries[] = {"add", "sub", "mul",  "maximum", "minimum",
                                       "div", "pow", "less", "greater", "equal"};

static heddle_array formula(size_t index, tensor a, tensor b)
{
    return index < HD_COUNT(unaries) ? unary(unaries[index], put(a))
                                     : binary(binaries[index - HD_COUNT(unaries)], put(a), put(b));
}

START_TEST(formulas_match_libm)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 0, 2, -3, 1000, -1000};
    const tensor a = sample(DTYPE, vector(75)), b = sample(DTYPE, vector(75));
    for (int i = 0; i < 64; i++)
        a.values[i] = odd[i / 8], b.values[i] = odd[i % 8];
    for (size_t f = 0; f < HD_COUNT(unaries) + HD_COUNT(binaries); f++) {
        begin(6);
        const tensor got = get(formula(f, a, b));
        for (int64_t i = 0; i < a.size; i++) {
            const double x = a.values[i], y = b.values[i], nan = isnan(x) || isnan(y) ? NAN : 0;
            const double all[] = {-x,
                                  fabs(x),
                                  sin(x),
                                  cos(x),
                                  tanh(x),
                                  x < 0 ? 0 : x,
                                  1 / (1 + exp(-x)),
                                  x * (1 + erf(x / sqrt(2))) / 2,
                                  exp(x),
                                  log(x),
                                  sqrt(x),
                                  isnan(x) != 0,
                                  x + y,
                                  x - y,
                                  x * y,
                                  fmax(x, y) + nan,
                                  fmin(x, y) + nan,
                                  x / y,
                                  pow(x, y),
                                  isless(x, y),
                                  isgreater(x, y),
                                  x == y};
            const double want = rounded(DTYPE, all[f]), have = got.values[i];
            ck_assert_msg(have == want || (isnan(have) && isnan(want)) ||
                              (isfinite(want) &&
                               fabs(have - want) <= 8 * epsilon(DTYPE) * fmax(fabs(want), 1)),
                          "formula %zu of %g and %g is %g, not %g", f, x, y, have, want);
        }
    }
}
END_TEST

static tensor plain_reduction(tensor a, int kind, shape kept)
{
    const tensor total = zeros(a.dtype, kept);
    long double *wide = calloc((size_t)total.size, sizeof *wide);
    ck_assert_ptr_nonnull(wide);
    for (int64_t i = 0; i < total.size; i++)
        wide[i] = (const double[]){0, 0, -INFINITY, INFINITY, 1}[kind];
    for (int64_t i = 0; i < a.size; i++) {
        const int64_t to = broadcast_index(kept, a.shape, i);
        const long double t = wide[to], x = a.values[i];
        const long double share = (long double)total.size / (long double)a.size;
        wide[to] =
            (const long double[]){t + x, t + x * share, fmaxl(t, x), fminl(t, x), t * x}[kind];
        total.values[to] = (double)wide[to];
    }
    free(wide);
    return total;
}

START_TEST(reductions_take_any_axes)
{
    static const char *const ops[] = {"sum", "mean", "max", "min", "prod"};
    static const shape shapes[] = {{3, {5, 7, 3}}, {3, {3, 19, 531}}};
    for (int c = 0; c < 2 * 8 * 5; c++) {
        const tensor a = sample(DTYPE, shapes[c / 40]);
        shape kept = a.shape;
        int64_t axes[3];
        size_t count = 0;
        for (int axis = 0; axis < 3; axis++)
            if (c >> axis & 1)
                kept.dim[axis] = 1, axes[count++] = axis - 3 * (c % 3 == 0);
        begin(c < 40 ? 2 : c % 3 ? 1000 : 40);
        const heddle_array total = unary(ops[c % 5], put(a));
        heddle_set_list(graph, total, "axis", count, axes);
        heddle_set_number(graph, total, "keepdims", 1);
        expect_close(get(total), plain_reduction(a, c % 5, kept),
                     DTYPE == HEDDLE_F32 ? 2e-4 : 1e-11);
    }
    begin(4);
    ck_assert(get(unary("prod", put(zeros(DTYPE, matrix(0, 3))))).values[0] == 1);
    begin(4);
    ck_assert(isnan(get(unary("mean", put(zeros(DTYPE, vector(0))))).values[0]));
    begin(4);
    unary("max", put(zeros(DTYPE, vector(0))));
    expect_failure(HEDDLE_INVALID, "empty axis");
}
END_TEST

START_TEST(softmax_matches_plain_loops)
{
    for (int axis = 0; axis < 3; axis++) {
        const tensor a = sample(DTYPE, (shape){3, {3, 9, 11}}), shares = zeros(DTYPE, a.shape);
        shape kept = a.shape;
        kept.dim[axis] = 1;
        /* The exponentials of these would overflow. */
        for (int64_t i = 0; i < a.size; i++) {
            a.values[i] = i == 5 ? -INFINITY : rounded(DTYPE, a.values[i] + 1000);
            shares.values[i] = exp(a.values[i] - 1000);
        }
        const tensor sums = plain_reduction(shares, 0, kept);
        for (int64_t i = 0; i < a.size; i++)
            shares.values[i] /= sums.values[broadcast_index(kept, a.shape, i)];
        begin(4);
        const heddle_array y = unary("softmax", put(a));
        expect_close(get(axis == 2 ? y : with_number(y, "axis", axis)), shares, 8 * epsilon(DTYPE));
    }
}
END_TEST

START_TEST(a_value_does_not_depend_on_its_place_in_a_tile)
{
    enum { PERIOD = 7 };
    const tensor a = sample(DTYPE, vector(PERIOD * 151L)), b = sample(DTYPE, a.shape);
    for (int64_t i = 0; i < a.size; i++) {
        a.values[i] = i < PERIOD ? ldexp(a.values[i], (int)i) : a.values[i - PERIOD];
        b.values[i] = b.values[i % PERIOD];
    }
    for (size_t f = 0; f < HD_COUNT(unaries) + HD_COUNT(binaries); f++) {
        begin(29);
        const tensor got = get(formula(f, a, b)), repeated = zeros(DTYPE, a.shape);
        for (int64_t i = 0; i < a.size; i++)
            repeated.values[i] = got.values[i % PERIOD];
        expect_close(got, repeated, 0);
    }
}
END_TEST

START_TEST(where_picks_by_any_condition)
{
    const tensor condition = sample(HEDDLE_F64, (shape){3, {5, 1, 7}});
    const tensor a = sample(DTYPE, matrix(6, 1)), b = sample(DTYPE, vector(7));
    const tensor picked = zeros(DTYPE, (shape){3, {5, 6, 7}});
    /* As in NumPy, NaN is true; so is a number that only the condition's own dtype can hold. */
    for (int64_t i = 0; i < condition.size; i++)
        condition.values[i] = (const double[]){0, -0.0, NAN, 1e-300, -2, 0}[i % 6];
    a.values[1] = b.values[2] = NAN;
    for (int64_t i = 0; i < picked.size; i++)
        picked.values[i] = condition.values[broadcast_index(condition.shape, picked.shape, i)] != 0
                               ? a.values[i / 7 % 6]
                               : b.values[i % 7];
    begin(3);
    expect_close(get(ternary("where", put(condition), put(a), put(b))), picked, 0);
}
END_TEST

/* The op `name` is `outer` of `inner`, of a product where there are three inputs. Written as
 * separate kernels it takes as many launches, and more without fusion. */
static void check_pattern(const char *name, const char *inner, const char *outer, const tensor *in,
                          size_t count, tensor expected)
{
    enum { NAMED, SEPARATE, UNFUSED, WAYS };
    uint64_t launches[WAYS];
    for (int way = NAMED; way < WAYS; way++) {
        use_fusion(way != UNFUSED);
        begin(4);
        const heddle_array x[] = {put(in[0]), put(in[1]), count > 2 ? put(in[2]) : -1};
        const heddle_array y = way == NAMED ? heddle_kernel(graph, NULL, name, count, x)
                               : count > 2
                                   ? unary(outer, binary(inner, binary("matmul", x[0], x[1]), x[2]))
                                   : unary(outer, binary(inner, x[0], x[1]));
        expect_close(get(y), expected, 64 * epsilon(expected.dtype));
        launches[way] = count_launches();
    }
    ck_assert_uint_eq(launches[SEPARATE], launches[NAMED]);
    ck_assert(launches[NAMED] < launches[UNFUSED] || launches[UNFUSED] == 0);
}

START_TEST(named_patterns_match_plain_loops_however_they_are_written)
{
    const tensor in[] = {sample(DTYPE, matrix(9, 11)), sample(DTYPE, vector(11))};
    const tensor gate = zeros(DTYPE, in[0].shape), ramp = zeros(DTYPE, in[0].shape);
    for (int64_t i = 0; i < gate.size; i++) {
        gate.values[i] = 1 / (1 + exp(-(in[0].values[i] + in[1].values[i % 11])));
        ramp.values[i] = fmax(in[0].values[i] * in[1].values[i % 11], 0);
    }
    check_pattern("fused_add_sigmoid", "add", "sigmoid", in, 2, gate);
    check_pattern("fused_mul_relu", "mul", "relu", in, 2, ramp);
}
END_TEST

START_TEST(a_layer_takes_any_addend_that_broadcasts)
{
    static const struct {
        int64_t columns;
        shape addend, both;
    } cases[] = {{6, {1, {6}}, {2, {9, 6}}},         {6, {0, {0}}, {2, {9, 6}}},
                 {6, {2, {9, 1}}, {2, {9, 6}}},      {6, {2, {9, 6}}, {2, {9, 6}}},
                 {1, {1, {7}}, {2, {9, 7}}},         {6, {3, {1, 1, 6}}, {3, {1, 9, 6}}},
                 {6, {3, {5, 9, 1}}, {3, {5, 9, 6}}}};
    for (size_t c = 0; c < HD_COUNT(cases); c++) {
        const tensor in[] = {sample(DTYPE, matrix(9, 11)),
                             sample(DTYPE, matrix(11, cases[c].columns)),
                             sample(DTYPE, cases[c].addend)};
        const tensor product = plain_product(in[0], false, in[1]);
        const tensor layer = zeros(DTYPE, cases[c].both);
        for (int64_t i = 0; i < layer.size; i++)
            layer.values[i] = fmax(product.values[broadcast_index(product.shape, layer.shape, i)] +
                                       in[2].values[broadcast_index(in[2].shape, layer.shape, i)],
                                   0);
        check_pattern("fused_matmul_add_relu", "add", "relu", in, 3, layer);
    }
    begin(4);
    const heddle_array square = put(zeros(DTYPE, matrix(3, 3)));
    ternary("fused_matmul_add_relu", square, square, put(zeros(DTYPE, vector(2))));
    expect_failure(HEDDLE_INVALID, "cannot be broadcast with the product's shape (3, 3)");
}
END_TEST

void add_fusion_tests(Suite *suite)
{
    TCase *group = add_group(suite, "fusion");
    add_for_dtypes(group, formulas_match_libm);
    add_for_dtypes(group, a_value_does_not_depend_on_its_place_in_a_tile);
    add_for_all_dtypes(group, where_picks_by_any_condition);
    add_for_dtypes(group, reductions_take_any_axes);
    add_for_dtypes(group, softmax_matches_plain_loops);
    add_for_dtypes(group, named_patterns_match_plain_loops_however_they_are_written);
    add_for_dtypes(group, a_layer_takes_any_addend_that_broadcasts);
}
