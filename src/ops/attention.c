/* attention. Each tile of queries is a chain, with a step for each tile of keys that it sees. */
#include "ops/attend.h"
#include "ops/family.h"

enum { SCALE, CAUSAL };
enum { Q, K, V };

static bool infer_attention(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                            hd_error *error)
{
    const hd_shape *q = &hd_input(graph, kernel, Q)->shape, *k = &hd_input(graph, kernel, K)->shape;
    const hd_shape *v = &hd_input(graph, kernel, V)->shape;
    const char *fault = NULL;
    if (q->ndim != 4 || k->ndim != 4 || v->ndim != 4)
        fault = "Q, K and V must each be (batch, heads, length, dim)";
    else if (q->dim[HD_BATCH] != k->dim[HD_BATCH] || q->dim[HD_BATCH] != v->dim[HD_BATCH])
        fault = "Q, K and V must have the same batch";
    else if (k->dim[HD_HEADS] != v->dim[HD_HEADS] || k->dim[HD_TOKENS] != v->dim[HD_TOKENS])
        fault = "K and V must have the same heads and length";
    else if (q->dim[HD_FEATURES] != k->dim[HD_FEATURES])
        fault = "Q and K must have the same dim";
    else if (k->dim[HD_HEADS] ? q->dim[HD_HEADS] % k->dim[HD_HEADS] : q->dim[HD_HEADS])
        fault = "the heads of Q must be a multiple of those of K and V";
    if (fault)
        return hd_invalid(error, "%s, but the shapes are %s, %s and %s", fault,
                          hd_shape_text(q).text, hd_shape_text(k).text, hd_shape_text(v).text);
    hd_shape shape = *q;
    shape.dim[HD_FEATURES] = v->dim[HD_FEATURES];
    results->dtype = hd_promoted_dtype(graph, kernel);
    return hd_shape_make(4, shape.dim, &results->shape, error);
}

static double attention_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const double elements = (double)hd_shape_size(&hd_input(graph, kernel, Q)->shape) +
                            (double)hd_shape_size(&hd_result(graph, kernel, 0)->shape);
    return (kernel->values[CAUSAL].integer ? 1 : 2) * elements *
           (double)hd_input(graph, kernel, K)->shape.dim[HD_TOKENS];
}

static int64_t group_of(const hd_lowering *lowering)
{
    const int64_t shared = hd_lowered_input(lowering, K)->shape.dim[HD_HEADS];
    return HD_MAX(hd_lowered_input(lowering, Q)->shape.dim[HD_HEADS] / HD_MAX(shared, 1), 1);
}

static int64_t clipped(int64_t extent, int64_t length)
{
    return HD_MAX(HD_MIN(extent, length), 1);
}

/* Tiles hold whole tokens. Those of queries are short, since each is a chain. Those of keys are a
 * multiple as long, so that with `causal` every query sees the start of each one that it meets. */
static void need_attention_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const int64_t *q = hd_lowered_input(lowering, Q)->shape.dim;
    const int64_t *v = hd_lowered_input(lowering, V)->shape.dim;
    const int64_t tile = lowering->tile, group = group_of(lowering);
    const int64_t features = HD_MAX(HD_MAX(q[HD_FEATURES], v[HD_FEATURES]), 1);
    const int64_t queries = clipped(tile, q[HD_TOKENS]);
    const int64_t keys = clipped(HD_MAX(tile / features, 1) * tile, v[HD_TOKENS]);
    /* Short sequences share a tile: whole groups of heads, then whole items of the batch. */
    const int64_t room = tile * tile / features / HD_MAX(queries, keys);
    const int64_t groups = clipped(room / group, v[HD_HEADS]);
    const int64_t heads = room >= group ? groups * group : 1;
    const int64_t items = clipped(room / HD_MAX(q[HD_HEADS], 1), q[HD_BATCH]);
    for (int i = Q; i <= V; i++) {
        needs[i] = hd_need_tiles(lowering, items, i == Q ? heads : groups);
        needs[i].extents.of[HD_TOKENS] = i == Q ? queries : keys;
        needs[i].extents.of[HD_FEATURES] = features;
    }
}

typedef struct attention_stage {
    hd_attention attention;
    hd_grid q, k, v, out, totals;
} attention_stage;

static void attention_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const attention_stage *stage = params;
    const hd_layout *k = stage->k.layout;
    const hd_view queries = hd_tile_view(hd_tile_of(stage->q, chain));
    const int64_t *count = queries.shape.dim, first = queries.origin[HD_TOKENS];
    const int64_t end = first + HD_MAX(count[HD_TOKENS], 1), extent = k->extent.of[HD_TOKENS];
    const int64_t steps = stage->attention.causal ? hd_ceil_div(end, extent) : INT64_MAX;
    launch->steps = (uint32_t)HD_MIN(steps, k->tiles.dim[HD_TOKENS]);
    launch->routine = &hd_attend_routine;
    launch->flags =
        (step == 0 ? HD_ATTEND_FIRST : 0U) | (step + 1 == launch->steps ? HD_ATTEND_LAST : 0U);

    const int64_t position[HEDDLE_MAX_DIMS] = {
        queries.origin[HD_BATCH] / k->extent.of[HD_BATCH],
        queries.origin[HD_HEADS] / stage->attention.group / k->extent.of[HD_HEADS], step};
    const hd_view keys = hd_tile_view(hd_tile_at(stage->k, position));
    const int64_t features = count[HD_FEATURES] + stage->v.layout->shape.dim[HD_FEATURES];
    launch->flops = 2 * (double)count[HD_BATCH] * (double)count[HD_HEADS] *
                    (double)count[HD_TOKENS] * (double)features *
                    (double)hd_keys_seen(&stage->attention, &keys, (first + end + 1) / 2);
    launch->scratch_bytes = hd_attend_scratch_bytes(features);
    hd_launch_read(launch, hd_tile_of(stage->q, chain));
    hd_launch_read(launch, hd_tile_at(stage->k, position));
    hd_launch_read(launch, hd_tile_at(stage->v, position));
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    hd_launch_write(launch, hd_tile_of(stage->totals, chain));
}

static bool lower_attention(const hd_lowering *lowering)
{
    const hd_kernel *kernel = lowering->kernel;
    const hd_grid *in = lowering->inputs;
    hd_shape totals = in[Q].layout->shape;
    const double scale = kernel->given & 1U << SCALE
                             ? kernel->values[SCALE].number
                             : 1 / sqrt(fmax((double)totals.dim[HD_FEATURES], 1));
    attention_stage stage = {
        .attention = {scale, group_of(lowering), kernel->values[CAUSAL].integer},
        .q = in[Q],
        .k = in[K],
        .v = in[V]};
    hd_extents extents = in[Q].layout->extent;
    extents.of[HD_FEATURES] = HD_MAX_ELEMENTS;
    totals.dim[HD_FEATURES] = HD_TOTALS;
    if (!hd_new_result(lowering, &extents) ||
        !hd_new_grid(lowering, &totals, in[Q].layout->dtype, &extents, &stage.totals))
        return false;
    stage.out = lowering->results[0];
    return HD_ADD_STAGE(lowering, stage, .rule = attention_rule,
                        .chains = stage.out.layout->tile_count, .most_tiles = 3);
}

static const hd_attribute attention_attributes[] = {
    [SCALE] = {"scale", HD_NUMBER, .fallback = NAN,
               .help = "the scores' factor; 1 / sqrt(dim) if absent"},
    [CAUSAL] = {"causal", HD_FLAG, .help = "query i sees only the keys 0 to i"},
};

const hd_op hd_attention_op = {
    .signature = {"attention", "Q, K, V",
                  "softmax(scale Q transpose(K)) V on (batch, heads, length, dim); K and V may "
                  "have fewer heads",
                  3, 3, HD_ATTRIBUTES(attention_attributes), .infer = infer_attention},
    .flops = attention_flops,
    .needs = need_attention_tiles,
    .lower = lower_attention,
};
