/* The CPU's routines for matrix products. */
#include "ops/product.h"

#include "base/numbers.h"
#include "ops/direct.h"
#include "ops/elementwise.h"
#include "ops/matrix.h"

/* A block of scaled rows stays in the second-level cache, but is deep enough for gemm. */
enum { BLOCK_BYTES = 128 << 10, LEAST_BLOCK_ROWS = 256 };

HD_FORMULA void scale_row(bool single, void *to, const void *from, int64_t length, double factor)
{
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        hd_store(single, to, i, factor * hd_load(single, from, i));
}

/* Scales each row by its weight. With `by_root` it scales by the root of the weight's size, and
 * moves the rows of negative weight to the end. Gives the number of rows before those. */
HD_VECTORISED static int64_t scale_rows(hd_matrix to, hd_matrix from, hd_matrix weights,
                                        bool by_root)
{
    int64_t front = 0, back = from.rows;
    for (int64_t row = 0; row < from.rows; row++) {
        const double weight = hd_matrix_entry(weights, row, 0);
        void *scaled = hd_matrix_at(to, by_root && weight < 0 ? --back : front++, 0);
        HD_FOR_DTYPE(to.dtype, scale_row, scaled, hd_matrix_at(from, row, 0), from.columns,
                     by_root ? sqrt(fabs(weight)) : weight);
    }
    return front;
}

static void add_weighted(const hd_call *call, hd_matrix c, float alpha, hd_matrix a, hd_matrix b)
{
    const hd_matrix weights = {call->in[2].data, b.rows, 1, 1, b.dtype, false};
    const int64_t row_bytes = b.columns * (int64_t)hd_dtype_size(b.dtype);
    const int64_t block_rows = HD_MAX(BLOCK_BYTES / row_bytes, LEAST_BLOCK_ROWS);
    const bool lower = call->flags & HD_PRODUCT_LOWER;
    for (int64_t first = 0; first < b.rows; first += block_rows) {
        const int64_t rows = HD_MIN(block_rows, b.rows - first);
        const hd_matrix scaled = {call->scratch, rows, b.columns, b.columns, b.dtype, false};
        const int64_t positive = scale_rows(scaled, hd_matrix_rows(b, first, rows),
                                            hd_matrix_rows(weights, first, rows), lower);
        if (lower) {
            hd_matrix_add_gram(c, alpha, hd_transposed(hd_matrix_rows(scaled, 0, positive)));
            hd_matrix_add_gram(c, -alpha,
                               hd_transposed(hd_matrix_rows(scaled, positive, rows - positive)));
        } else {
            hd_matrix_multiply(c, alpha, hd_submatrix(a, 0, first, a.rows, rows), scaled, true);
        }
    }
}

static void multiply_by_blas(const hd_call *call, const hd_direct_product *p)
{
    if (!p->weights && !p->lower) {
        hd_matrix_multiply(p->c, p->alpha, p->a, p->b, p->add);
        return;
    }
    if (!p->add)
        hd_matrix_zero(p->c);
    if (p->weights)
        add_weighted(call, p->c, p->alpha, p->a, p->b);
    else
        hd_matrix_add_gram(p->c, p->alpha, p->a);
}

static void multiply(const hd_call *call, hd_direct_product *p)
{
    if (p->a.columns > 0 && hd_multiply_directly(p))
        return;
    const int64_t size = (int64_t)hd_dtype_size(p->c.dtype);
    for (int64_t i = 0; i <= p->repeats; i++) {
        multiply_by_blas(call, p);
        p->c.data = (char *)p->c.data + p->c_step * size;
        p->a.data = (char *)p->a.data + p->a_step * size;
        p->b.data = (char *)p->b.data + p->b_step * size;
    }
}

static hd_matrix matrix_in_batch(const hd_view *view, const int64_t *index, bool transposed)
{
    hd_matrix matrix = hd_matrix_of(view);
    matrix.data = hd_view_at(view, index, view->shape.ndim - 2);
    return hd_transposed_if(transposed, matrix);
}

static bool product(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_view *out = call->out;
    if (hd_shape_size(&out->shape) == 0)
        return true;
    const hd_view a = hd_broadcast_view(&call->in[0], &out->shape, 2);
    const hd_view b = hd_broadcast_view(&call->in[1], &out->shape, 2);
    const uint32_t flags = call->flags;
    hd_direct_product p = {.alpha = flags & HD_PRODUCT_SUBTRACT ? -1 : 1,
                           .add = flags & (HD_PRODUCT_ADD | HD_PRODUCT_SUBTRACT),
                           .lower = flags & HD_PRODUCT_LOWER,
                           .weights = flags & HD_PRODUCT_WEIGHTED ? call->in[2].data : NULL};
    /* The batch's longest axis takes one call, which matters where the matrices are tiny. */
    hd_shape calls = out->shape;
    int longest = 0;
    for (int axis = 1; axis < calls.ndim - 2; axis++)
        longest = calls.dim[axis] >= calls.dim[longest] ? axis : longest;
    if (calls.ndim > 2) {
        p.repeats = calls.dim[longest] - 1;
        p.c_step = out->stride[longest];
        p.a_step = a.stride[longest];
        p.b_step = b.stride[longest];
        calls.dim[longest] = 1;
    }
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    do {
        p.c = matrix_in_batch(out, index, false);
        p.a = matrix_in_batch(&a, index, flags & HD_PRODUCT_TRANS_A);
        p.b = matrix_in_batch(&b, index, flags & HD_PRODUCT_TRANS_B);
        multiply(call, &p);
    } while (hd_index_next(index, &calls, calls.ndim - 2));
    if (flags & HD_PRODUCT_MIRROR)
        hd_matrix_mirror(hd_matrix_of(out));
    return true;
}

const hd_routine hd_product_routine = {.name = "product", .cpu = product, .can_be_timed = true};

static bool transpose(const hd_call *call, hd_error *error)
{
    (void)error;
    hd_matrix_transpose(hd_matrix_of(call->out), hd_matrix_of(call->in));
    return true;
}

const hd_routine hd_transpose_routine = {
    .name = "transpose", .cpu = transpose, .streams = true, .can_be_timed = true};
