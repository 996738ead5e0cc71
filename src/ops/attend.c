/* The CPU's routine for attention. It takes a few vectors' width of queries at a time, and holds
 * them, their scores and their sums transposed: each query has its own lane in every loop. */
#include "ops/attend.h"

#include "ops/matrix.h"
#include "ops/vector_math.h"

/* The scores of a block of keys stay in the first-level cache. */
enum { QUERY_BYTES = 256, SCORE_BYTES = 128 * QUERY_BYTES, MOST_QUERIES = QUERY_BYTES / 4 };

uint64_t hd_attend_scratch_bytes(int64_t features)
{
    return SCORE_BYTES + (uint64_t)(features + HD_TOTALS) * QUERY_BYTES;
}

/* Packed, with a column for each query. */
typedef struct columns {
    hd_matrix scores, queries, sums, totals;
} columns;

static void exponentiate(hd_matrix m)
{
    hd_vector_math(HD_UNARY_EXP, m.dtype == HEDDLE_F32, m.data, m.data, NULL, m.rows * m.columns);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define EACH_ENTRY(T, m, statement)                                                                \
    for (int64_t row = 0; row < (m).rows; row++) {                                                 \
        T *restrict entries = (T *)(m).data + row * (m).columns;                                   \
        _Pragma("omp simd") for (int64_t j = 0; j < (m).columns; j++) statement;                   \
    }

/* Turns scores into weights, and brings the totals and the sums to the new largest scores.
 * `negligible` is a score whose weight is near the least normal number. Below it, exp and the
 * products that follow would be slow, so such weights are 0. */
#define DEFINE_WEIGH(name, T, negligible, least_weight)                                            \
    HD_VECTORISED static void name(const columns *c)                                               \
    {                                                                                              \
        const int64_t count = c->scores.columns;                                                   \
        T *largest = hd_matrix_at(c->totals, HD_LARGEST_SCORE, 0);                                 \
        T *total = hd_matrix_at(c->totals, HD_WEIGHT_SUM, 0);                                      \
        T shift[MOST_QUERIES], fade[MOST_QUERIES], added[MOST_QUERIES] = {0};                      \
        memcpy(shift, largest, (size_t)count * sizeof(T));                                         \
        EACH_ENTRY(T, c->scores, shift[j] = entries[j] > shift[j] ? entries[j] : shift[j])         \
        for (int64_t j = 0; j < count; j++) {                                                      \
            const T before = largest[j];                                                           \
            largest[j] = shift[j];                                                                 \
            shift[j] = (T)hd_score_shift(shift[j]);                                                \
            fade[j] = before - shift[j];                                                           \
        }                                                                                          \
        EACH_ENTRY(T, c->scores, {                                                                 \
            const T score = entries[j] - shift[j];                                                 \
            entries[j] = score < negligible ? negligible : score;                                  \
        })                                                                                         \
        exponentiate(c->scores);                                                                   \
        exponentiate((hd_matrix){fade, 1, count, count, c->scores.dtype, false});                  \
        EACH_ENTRY(T, c->scores, {                                                                 \
            const T weight = entries[j] < least_weight ? 0 : entries[j];                           \
            entries[j] = weight;                                                                   \
            added[j] += weight;                                                                    \
        })                                                                                         \
        for (int64_t j = 0; j < count; j++)                                                        \
            total[j] = total[j] * fade[j] + added[j];                                              \
        EACH_ENTRY(T, c->sums, entries[j] *= fade[j])                                              \
    }                                                                                              \
                                                                                                   \
    HD_VECTORISED static void name##_finish(const columns *c)                                      \
    {                                                                                              \
        const T *total = hd_matrix_at(c->totals, HD_WEIGHT_SUM, 0);                                \
        EACH_ENTRY(T, c->sums, entries[j] /= total[j])                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_WEIGH(weigh_f64, double, -700.0, 1e-304)
DEFINE_WEIGH(weigh_f32, float, -80.0F, 2e-35F)

/* Hides each key from the queries before it: the first key from `hidden` of them. */
static void mask(hd_matrix scores, int64_t hidden)
{
    for (int64_t key = HD_MAX(1 - hidden, 0); key < scores.rows; key++)
        for (int64_t query = 0; query < hidden + key; query++)
            hd_store(scores.dtype == HEDDLE_F32, scores.data, key * scores.columns + query,
                     -INFINITY);
}

static hd_matrix next_after(hd_matrix m, int64_t rows)
{
    return hd_submatrix(m, m.rows, 0, rows, m.columns);
}

static void start(const columns *c)
{
    hd_matrix_zero(c->sums);
    hd_matrix_zero(c->totals);
    for (int64_t j = 0; j < c->totals.columns; j++)
        hd_store(c->totals.dtype == HEDDLE_F32, hd_matrix_at(c->totals, HD_LARGEST_SCORE, 0), j,
                 -INFINITY);
}

HD_FORMULA void scale_entries(bool single, hd_matrix m, double factor)
{
#pragma omp simd
    for (int64_t i = 0; i < m.rows * m.columns; i++)
        hd_store(single, m.data, i, factor * hd_load(single, m.data, i));
}

HD_VECTORISED static void scale(hd_matrix m, double factor)
{
    HD_FOR_DTYPE(m.dtype, scale_entries, m, factor);
}

/* The tokens of one head, from `first`. */
static hd_matrix tokens_of(const hd_view *view, const int64_t *head, int64_t first, int64_t count)
{
    hd_matrix m = hd_matrix_of(view);
    m.data = hd_view_at(view, head, 2);
    return hd_matrix_rows(m, first, count);
}

static void attend_queries(const hd_call *call, const int64_t *head, int64_t first, int64_t count)
{
    const hd_attention *attention = call->params;
    const hd_view *q = &call->in[0], *k = &call->in[1], *v = &call->in[2];
    const bool single = q->dtype == HEDDLE_F32;
    const hd_matrix out = tokens_of(&call->out[0], head, first, count);
    const hd_matrix totals = tokens_of(&call->out[1], head, first, count);
    const int64_t block_keys = SCORE_BYTES / (int64_t)hd_dtype_size(q->dtype) / count;
    columns c = {.scores = {call->scratch, block_keys, count, count, q->dtype, false}};
    c.queries = next_after(c.scores, q->shape.dim[HD_FEATURES]);
    c.sums = next_after(c.queries, out.columns);
    c.totals = next_after(c.sums, HD_TOTALS);
    hd_matrix_transpose(c.queries, tokens_of(q, head, first, count));
    scale(c.queries, attention->scale);
    if (call->flags & HD_ATTEND_FIRST) {
        start(&c);
    } else {
        hd_matrix_transpose(c.sums, out);
        hd_matrix_transpose(c.totals, totals);
    }

    const int64_t shared[] = {head[HD_BATCH], head[HD_HEADS] / attention->group};
    const int64_t token = q->origin[HD_TOKENS] + first;
    const int64_t keys = hd_keys_seen(attention, k, token + count);
    for (int64_t key = 0; key < keys; key += block_keys) {
        c.scores.rows = HD_MIN(block_keys, keys - key);
        hd_matrix_multiply(c.scores, 1, tokens_of(k, shared, key, c.scores.rows), c.queries, false);
        if (attention->causal)
            mask(c.scores, k->origin[HD_TOKENS] + key - token);
        (single ? weigh_f32 : weigh_f64)(&c);
        hd_matrix_multiply(c.sums, 1, hd_transposed(tokens_of(v, shared, key, c.scores.rows)),
                           c.scores, true);
    }
    if (call->flags & HD_ATTEND_LAST && k->shape.dim[HD_TOKENS] > 0)
        (single ? weigh_f32_finish : weigh_f64_finish)(&c);
    hd_matrix_transpose(out, c.sums);
    hd_matrix_transpose(totals, c.totals);
}

static bool attend(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_shape *shape = &call->out[0].shape;
    if (hd_shape_size(shape) == 0)
        return true;
    const int64_t most = QUERY_BYTES / (int64_t)hd_dtype_size(call->out[0].dtype);
    int64_t head[HEDDLE_MAX_DIMS] = {0};
    do {
        for (int64_t first = 0; first < shape->dim[HD_TOKENS]; first += most)
            attend_queries(call, head, first, HD_MIN(most, shape->dim[HD_TOKENS] - first));
    } while (hd_index_next(head, shape, 2));
    return true;
}

const hd_routine hd_attend_routine = {.name = "attend", .cpu = attend, .can_be_timed = true};
