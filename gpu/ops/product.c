/* cuBLAS sees each matrix transposed, so it is asked for transpose(B) transpose(A). Where beta is
 * 0 it does not read the output. */
#include "ops/product.h"

#include "gpu/ops/product_kernels.h"
#include "gpu/ops/walk.h"
#include "gpu/routines.h"
#include "ops/elementwise.h"

typedef struct product {
    const hd_gpu_lane *lane;
    hd_matrix a, b, c;
    cublasOperation_t op_a, op_b;
    int64_t terms;
    const void *alpha, *beta;
    bool single;
} product;

bool hd_gpu_mirror(const hd_gpu_lane *lane, hd_matrix matrix, hd_error *error)
{
    return hd_gpu_lane_launch(lane, hd_mirror_kernel, &matrix, matrix.rows * matrix.columns, error);
}

/* Gives diag(w) B, in the scratch. */
static bool weigh(const hd_gpu_call *on, hd_view *weighted, hd_error *error)
{
    const hd_view *b = &on->call->in[1];
    const hd_shape column = {2, {hd_matrix_of(b).rows, 1}};
    hd_view factors[] = {*b, hd_view_dense(on->call->in[2].data, b->dtype, &column)};
    *weighted = hd_view_dense(on->call->scratch, b->dtype, &b->shape);
    const hd_call call = {
        .flags = HD_BINARY_MUL, .in_count = 2, .out_count = 1, .in = factors, .out = weighted};
    return hd_gpu_binary.enqueue(&(hd_gpu_call){.call = &call, .lane = on->lane}, error);
}

static bool multiply_lower(const product *p, hd_error *error)
{
    return HD_CUBLAS(error, p->lane, p->single, syrk_v2_64, CUBLAS_FILL_MODE_UPPER,
                     p->op_a == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N, p->c.rows, p->terms,
                     p->alpha, p->a.elements.data, p->a.pitch, p->beta, p->c.elements.data,
                     p->c.pitch);
}

static bool multiply_one(const product *p, hd_error *error)
{
    return HD_CUBLAS(error, p->lane, p->single, gemm_v2_64, p->op_b, p->op_a, p->c.columns,
                     p->c.rows, p->terms, p->alpha, p->b.elements.data, p->b.pitch,
                     p->a.elements.data, p->a.pitch, p->beta, p->c.elements.data, p->c.pitch);
}

static void *element_at(hd_elements elements, int64_t offset)
{
    return (char *)elements.data + offset * (elements.single ? 4 : 8);
}

/* `batch` walks over C, A and B. Its last axis takes one call. */
static bool multiply_batch(const product *p, const hd_walk *batch, hd_error *error)
{
    const int last = batch->shape.ndim - 1;
    const int64_t count = batch->shape.dim[last];
    for (int64_t first = 0; first < batch->size; first += count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(batch, first, at);
        if (!HD_CUBLAS(error, p->lane, p->single, gemmStridedBatched_64, p->op_b, p->op_a,
                       p->c.columns, p->c.rows, p->terms, p->alpha,
                       element_at(p->b.elements, at[2]), p->b.pitch, batch->stride[2][last],
                       element_at(p->a.elements, at[1]), p->a.pitch, batch->stride[1][last],
                       p->beta, element_at(p->c.elements, at[0]), p->c.pitch,
                       batch->stride[0][last], count))
            return false;
    }
    return true;
}

static bool multiply(const hd_gpu_call *on, hd_error *error)
{
    const uint32_t flags = on->call->flags;
    const hd_view *a = &on->call->in[0], *c = &on->call->out[0];
    const bool single = c->dtype == HEDDLE_F32;
    const bool updates = flags & (HD_PRODUCT_ADD | HD_PRODUCT_SUBTRACT);
    product p = {.lane = on->lane,
                 .a = hd_matrix_of(a),
                 .c = hd_matrix_of(c),
                 .op_a = flags & HD_PRODUCT_TRANS_A ? CUBLAS_OP_T : CUBLAS_OP_N,
                 .op_b = flags & HD_PRODUCT_TRANS_B ? CUBLAS_OP_T : CUBLAS_OP_N,
                 .alpha = hd_unit_factor(flags & HD_PRODUCT_SUBTRACT ? -1 : 1, single),
                 .beta = hd_unit_factor(updates ? 1 : 0, single),
                 .single = single};
    p.terms = p.op_a == CUBLAS_OP_T ? p.a.rows : p.a.columns;
    if (p.terms == 0)
        return updates || hd_gpu_zero(on->lane, c, error);

    hd_view b = on->call->in[1];
    if (flags & HD_PRODUCT_WEIGHTED) {
        if (!weigh(on, &b, error))
            return false;
    } else if (flags & HD_PRODUCT_LOWER) {
        return multiply_lower(&p, error);
    }
    p.b = hd_matrix_of(&b);
    const hd_view views[] = {*c, hd_broadcast_view(a, &c->shape, 2),
                             hd_broadcast_view(&b, &c->shape, 2)};
    const hd_walk batch = hd_walk_over(views, 3, c->shape.ndim - 2);
    return batch.size == 1 ? multiply_one(&p, error) : multiply_batch(&p, &batch, error);
}

static bool enqueue_product(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = &on->call->out[0];
    if (hd_shape_size(&out->shape) == 0)
        return true;
    return multiply(on, error) && (!(on->call->flags & HD_PRODUCT_MIRROR) ||
                                   hd_gpu_mirror(on->lane, hd_matrix_of(out), error));
}

bool hd_gpu_multiply(const hd_gpu_lane *lane, hd_view c, hd_view a, hd_view b, uint32_t flags,
                     hd_error *error)
{
    const hd_call call = {
        .flags = flags, .in_count = 2, .out_count = 1, .in = (hd_view[]){a, b}, .out = &c};
    return enqueue_product(&(hd_gpu_call){.call = &call, .lane = lane}, error);
}

const hd_gpu_routine hd_gpu_product = {.name = "product", .enqueue = enqueue_product};
