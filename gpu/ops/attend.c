/* Attention as two batched products for each block of keys, with the softmax between them. */
#include "ops/attend.h"

#include "gpu/ops/attend_kernels.h"
#include "gpu/routines.h"
#include "ops/product.h"

/* A block has as many keys as keep its scores to this many. */
enum { SCORE_ELEMENTS = 1 << 24 };

static int64_t count_queries(const hd_call *call)
{
    return hd_shape_size(&call->out[1].shape) / HD_TOTALS;
}

static int64_t keys_in_block(const hd_call *call)
{
    const int64_t affordable = SCORE_ELEMENTS / HD_MAX(count_queries(call), 1);
    return HD_MIN(HD_MAX(affordable, 1), call->in[1].shape.dim[HD_TOKENS]);
}

static bool size_scores(hd_gpu_call *on, hd_error *error)
{
    (void)error;
    const int64_t keys = keys_in_block(on->call), runs = hd_ceil_div(keys, HD_KEYS_IN_RUN);
    on->scratch_bytes = (uint64_t)((keys + 2 * runs) * count_queries(on->call)) *
                        hd_dtype_size(on->call->out->dtype);
    return true;
}

/* Some tokens of a tile, as (batch, groups, heads in a group, tokens, features). */
static hd_view in_groups(const hd_view *tile, int64_t groups, int64_t first, int64_t count)
{
    const int64_t *dim = tile->shape.dim;
    hd_view view = hd_view_dense(
        hd_view_at(tile, (const int64_t[]){0, 0, first}, 3), tile->dtype,
        &(hd_shape){
            5, {dim[HD_BATCH], groups, dim[HD_HEADS] / groups, dim[HD_TOKENS], dim[HD_FEATURES]}});
    view.shape.dim[3] = count;
    return view;
}

/* Adds the `args->keys` keys from `first`. */
static bool attend_block(const hd_gpu_call *on, hd_attend_args *args, int64_t first,
                         hd_error *error)
{
    const hd_call *call = on->call;
    const int64_t groups = call->in[1].shape.dim[HD_HEADS], queries = args->out.rows;
    const hd_view q = in_groups(&call->in[0], groups, 0, args->tokens);
    hd_shape shape = q.shape;
    shape.dim[3] = args->keys;
    shape.dim[4] = args->tokens;
    const hd_view scores = hd_view_dense(call->scratch, q.dtype, &shape);
    const int64_t row_bytes = queries * (int64_t)hd_dtype_size(q.dtype);
    args->runs = hd_ceil_div(args->keys, HD_KEYS_IN_RUN);
    args->scores = args->run_tops = args->run_sums = hd_elements_of(&scores);
    args->run_tops.data = (char *)scores.data + args->keys * row_bytes;
    args->run_sums.data = (char *)args->run_tops.data + args->runs * row_bytes;
    return hd_gpu_multiply(on->lane, scores, in_groups(&call->in[1], groups, first, args->keys), q,
                           HD_PRODUCT_TRANS_B, error) &&
           hd_gpu_lane_launch(on->lane, hd_top_scores_kernel, args, args->runs * queries, error) &&
           hd_gpu_lane_launch(on->lane, hd_weigh_scores_kernel, args, args->runs * queries,
                              error) &&
           hd_gpu_lane_launch(on->lane, hd_update_totals_kernel, args, queries, error) &&
           hd_gpu_multiply(on->lane, in_groups(&call->out[0], groups, 0, args->tokens), scores,
                           in_groups(&call->in[2], groups, first, args->keys),
                           HD_PRODUCT_TRANS_A | (args->first ? 0U : HD_PRODUCT_ADD), error);
}

static bool attend(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_attention *attention = call->params;
    const hd_view *q = &call->in[0], *k = &call->in[1];
    const int64_t size = hd_shape_size(&call->out[0].shape), most = keys_in_block(call);
    if (size == 0 || most == 0)
        return hd_gpu_zero(on->lane, &call->out[0], error);
    hd_attend_args args = {.out = hd_matrix_of(&call->out[0]),
                           .totals = hd_matrix_of(&call->out[1]),
                           .tokens = q->shape.dim[HD_TOKENS],
                           .scale = attention->scale};
    args.out.rows = args.totals.rows = count_queries(call);
    const int64_t keys = hd_keys_seen(attention, k, q->origin[HD_TOKENS] + args.tokens);
    for (int64_t first = 0; first < keys; first += most) {
        args.keys = HD_MIN(most, keys - first);
        args.seen = hd_keys_seen(attention, k, q->origin[HD_TOKENS] + 1) - first;
        args.first = call->flags & HD_ATTEND_FIRST && first == 0;
        if (!attend_block(on, &args, first, error))
            return false;
    }
    return !(call->flags & HD_ATTEND_LAST) ||
           hd_gpu_lane_launch(on->lane, hd_divide_by_totals_kernel, &args, size, error);
}

const hd_gpu_routine hd_gpu_attend = {
    .name = "attend", .enqueue = attend, .size_scratch = size_scores};
