/* Every formula and reduction against plain loops, and random fused graphs against unfused ones. */
#include <stdlib.h>

#include "tests/ops/harness.h"

static const char *const unaries[] = {"neg",     "abs",  "sin", "cos", "tanh", "relu",
                                      "sigmoid", "gelu", "exp", "log", "sqrt", "isnan"};
static const char *const binaries[] = {"add", "sub", "mul",  "maximum", "minimum",
                                       "div", "pow", "less", "greater", "equal"};

START_TEST(formulas_match_libm)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 0, 2, -3, 1000, -1000};
    const tensor a = sample(DTYPE, vector(75)), b = sample(DTYPE, vector(75));
    for (int i = 0; i < 64; i++)
        a.values[i] = odd[i / 8], b.values[i] = odd[i % 8];
    for (size_t f = 0; f < HD_COUNT(unaries) + HD_COUNT(binaries); f++) {
        begin(6);
        const tensor got =
            get(f < HD_COUNT(unaries) ? unary(unaries[f], put(a))
                                      : binary(binaries[f - HD_COUNT(unaries)], put(a), put(b)));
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
                                  x<y, x>
                                      y,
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

START_TEST(softmax_and_a_layer_match_plain_loops)
{
    const tensor a = sample(DTYPE, matrix(9, 11)), w = sample(DTYPE, matrix(11, 6));
    const tensor bias = sample(DTYPE, vector(6)), layer = plain_product(a, false, w);
    const tensor shares = zeros(DTYPE, a.shape);
    for (int64_t i = 0; i < layer.size; i++)
        layer.values[i] = fmax(layer.values[i] + bias.values[i % 6], 0);
    for (int64_t i = 0; i < a.size; i++)
        shares.values[i] = exp(a.values[i]);
    const tensor sums = plain_reduction(shares, 0, matrix(9, 1));
    for (int64_t i = 0; i < a.size; i++)
        shares.values[i] /= sums.values[i / 11];
    begin(4);
    expect_close(get(unary("softmax", put(a))), shares, 8 * epsilon(DTYPE));
    begin(4);
    const heddle_array in[] = {put(a), put(w), put(bias)};
    expect_close(get(heddle_kernel(graph, NULL, "fused_matmul_add_relu", 3, in)), layer,
                 64 * epsilon(DTYPE));
}
END_TEST

/* Only ops that are continuous and keep values small, so that rounding stays small too. */
static tensor random_graph(int seed, const tensor *inputs, int tile, bool fuse)
{
    unsigned short state[3] = {7, (unsigned short)seed, 0};
    use_fusion(fuse);
    begin(tile);
    heddle_array made[64] = {put(inputs[0])};
    const heddle_array small[] = {put(inputs[1]), put(inputs[2]), heddle_constant(graph, 0.3)};
    const int count = 2 + (int)(nrand48(state) % 40);
    for (int i = 1; i < count; i++) {
        const heddle_array last = made[i - 1], any = made[nrand48(state) % i];
        const long kind = nrand48(state) % 8, pick = nrand48(state);
        if (kind < 3)
            made[i] = unary(unaries[pick % 8], last);
        else if (kind < 6)
            made[i] = binary(binaries[pick % 5], last, kind == 3 ? any : small[pick % 3]);
        else if (kind == 6)
            made[i] = unary("tanh", binary(pick % 2 ? "matmul" : "cdist", last, any));
        else
            made[i] = binary("sub", last, unary("mean", unary("sin", any)));
    }
    return get(made[count - 1]);
}

START_TEST(random_graphs_match_their_unfused_selves)
{
    const tensor inputs[] = {sample(HEDDLE_F64, matrix(9, 9)), sample(HEDDLE_F64, vector(9)),
                             sample(HEDDLE_F32, matrix(9, 1))};
    for (int seed = 0; seed < 30; seed++)
        expect_close(random_graph(seed, inputs, 4 + seed % 6, true),
                     random_graph(seed, inputs, 64, false), 1e-9);
}
END_TEST

void add_fusion_tests(Suite *suite)
{
    TCase *group = add_group(suite, "fusion");
    add_for_dtypes(group, formulas_match_libm);
    add_for_dtypes(group, reductions_take_any_axes);
    add_for_dtypes(group, softmax_and_a_layer_match_plain_loops);
    tcase_add_test(group, random_graphs_match_their_unfused_selves);
}
