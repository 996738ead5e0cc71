/* attention. */
#include "tests/ops/harness.h"

typedef struct sizes {
    int64_t batch, heads, shared_heads, queries, keys, dim, value_dim;
    int tile;
} sizes;

typedef struct problem {
    sizes of;
    tensor q, k, v;
    double scale;
    bool causal;
} problem;

static problem sample_problem(heddle_dtype dtype, sizes s, bool causal)
{
    return (problem){s,
                     sample(dtype, (shape){4, {s.batch, s.heads, s.queries, s.dim}}),
                     sample(dtype, (shape){4, {s.batch, s.shared_heads, s.keys, s.dim}}),
                     sample(dtype, (shape){4, {s.batch, s.shared_heads, s.keys, s.value_dim}}),
                     NAN,
                     causal};
}

static tensor attended(const problem *p)
{
    const sizes s = p->of;
    const tensor y = zeros(p->q.dtype, (shape){4, {s.batch, s.heads, s.queries, s.value_dim}});
    double *scores = zeros(HEDDLE_F64, vector(s.keys)).values;
    for (int64_t query = 0; query < s.batch * s.heads * s.queries; query++) {
        const int64_t first = query / s.queries / (s.heads / s.shared_heads) * s.keys;
        const int64_t seen = p->causal ? HD_MIN(query % s.queries + 1, s.keys) : s.keys;
        double largest = -INFINITY, sum = 0;
        for (int64_t key = 0; key < seen; key++) {
            scores[key] = 0;
            for (int64_t i = 0; i < s.dim; i++)
                scores[key] += p->q.values[query * s.dim + i] *
                               p->k.values[(first + key) * s.dim + i] *
                               (isnan(p->scale) ? 1 / sqrt((double)s.dim) : p->scale);
            largest = fmax(largest, scores[key]);
        }
        for (int64_t key = 0; key < seen; key++)
            sum += scores[key] = exp(scores[key] - largest);
        for (int64_t key = 0; key < seen; key++)
            for (int64_t i = 0; i < s.value_dim; i++)
                y.values[query * s.value_dim + i] +=
                    scores[key] / sum * p->v.values[(first + key) * s.value_dim + i];
    }
    return y;
}

static heddle_array attention(const problem *p)
{
    begin(p->of.tile);
    const heddle_array y = heddle_kernel(graph, NULL, "attention", 3,
                                         (const heddle_array[]){put(p->q), put(p->k), put(p->v)});
    heddle_set_number(graph, y, "causal", p->causal);
    if (!isnan(p->scale))
        heddle_set_number(graph, y, "scale", p->scale);
    return y;
}

START_TEST(attention_follows_its_formula)
{
    static const sizes cases[] = {
        {1, 1, 1, 1, 1, 1, 1, 4},     {2, 2, 2, 9, 9, 3, 3, 4},    {1, 2, 1, 3, 4, 2, 2, 1},
        {2, 6, 2, 5, 23, 2, 3, 4},    {1, 4, 2, 23, 6, 5, 2, 4},   {5, 6, 3, 3, 4, 2, 2, 6},
        {5, 4, 2, 3, 2, 2, 2, 8},     {1, 2, 1, 1, 300, 8, 8, 32}, {1, 2, 1, 135, 140, 4, 5, 256},
        {1, 1, 1, 90, 90, 20, 7, 40}, {0, 2, 1, 3, 3, 2, 2, 4},    {1, 0, 2, 3, 3, 2, 2, 4},
        {1, 2, 1, 0, 9, 2, 2, 4},     {1, 2, 1, 5, 0, 2, 2, 4},    {1, 2, 1, 5, 6, 0, 2, 4},
        {1, 2, 1, 5, 9, 2, 0, 4},
    };
    for (size_t i = 0; i < 2 * HD_COUNT(cases); i++) {
        const problem p = sample_problem(DTYPE, cases[i / 2], i % 2);
        expect_close(get(attention(&p)), attended(&p), 16 * epsilon(DTYPE));
    }
}
END_TEST

START_TEST(attention_takes_any_scale_without_overflow)
{
    static const double scales[] = {0, -3, 2048};
    for (size_t i = 0; i < 2 * HD_COUNT(scales); i++) {
        problem p = sample_problem(DTYPE, (sizes){1, 2, 2, 19, 19, 3, 2, 4}, i % 2);
        p.scale = scales[i / 2];
        expect_close(get(attention(&p)), attended(&p), 16 * epsilon(DTYPE) * (1 + fabs(p.scale)));
    }
}
END_TEST

START_TEST(attention_passes_over_minus_infinity_and_passes_on_nan)
{
    for (int causal = 0; causal < 2; causal++) {
        const problem p = sample_problem(DTYPE, (sizes){1, 2, 2, 9, 9, 1, 2, 2}, causal);
        for (int64_t i = 0; i < p.q.size; i++)
            p.q.values[i] = 1;
        for (int key = 0; key < 5; key++)
            p.k.values[key] = -INFINITY;
        p.k.values[9 + 7] = NAN;
        expect_close(get(attention(&p)), attended(&p), 16 * epsilon(DTYPE));
    }
}
END_TEST

START_TEST(sequences_that_do_not_fit_are_refused)
{
    static const struct {
        shape k, v;
        const char *message;
    } cases[] = {
        {{3, {2, 5, 3}}, {4, {1, 2, 5, 3}}, "(batch, heads, length, dim)"},
        {{4, {2, 2, 5, 3}}, {4, {2, 2, 5, 3}}, "the same batch"},
        {{4, {1, 2, 5, 3}}, {4, {1, 2, 6, 3}}, "the same heads and length"},
        {{4, {1, 2, 5, 4}}, {4, {1, 2, 5, 3}}, "the same dim"},
        {{4, {1, 3, 5, 3}}, {4, {1, 3, 5, 3}}, "a multiple"},
        {{4, {1, 0, 5, 3}}, {4, {1, 0, 5, 3}}, "a multiple"},
    };
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        problem p = sample_problem(HEDDLE_F64, (sizes){1, 4, 2, 5, 5, 3, 3, 4}, false);
        p.k = zeros(HEDDLE_F64, cases[i].k);
        p.v = zeros(HEDDLE_F64, cases[i].v);
        attention(&p);
        expect_failure(HEDDLE_INVALID, cases[i].message);
    }
}
END_TEST

void add_attention_tests(Suite *suite)
{
    TCase *group = add_group(suite, "attention");
    add_for_dtypes(group, attention_follows_its_formula);
    add_for_dtypes(group, attention_takes_any_scale_without_overflow);
    add_for_dtypes(group, attention_passes_over_minus_infinity_and_passes_on_nan);
    tcase_add_test(group, sequences_that_do_not_fit_are_refused);
}
