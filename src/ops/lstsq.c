/* Least squares: QR of X with y beside it, and then a triangular system. */
#include "ops/condition.h"
#include "ops/copy.h"
#include "ops/factors.h"
#include "ops/measure.h"
#include "ops/qr.h"
#include "ops/triangular.h"

enum { X, Y, WEIGHTS };

static bool infer_lstsq(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    const hd_shape *x = &hd_input(graph, kernel, X)->shape, *y = &hd_input(graph, kernel, Y)->shape;
    if (x->ndim != 2)
        return hd_invalid(error, "X must be a matrix, but its shape is %s", hd_shape_text(x).text);
    if (y->ndim < 1 || y->ndim > 2 || y->dim[0] != x->dim[0])
        return hd_invalid(error,
                          "y must be a vector or a matrix with as many rows as X, but their "
                          "shapes are %s and %s",
                          hd_shape_text(y).text, hd_shape_text(x).text);
    if (kernel->input_count > WEIGHTS) {
        const hd_shape *w = &hd_input(graph, kernel, WEIGHTS)->shape;
        if (w->ndim != 1 || w->dim[0] != x->dim[0])
            return hd_invalid(error,
                              "w must be a vector with a weight for each row of X, but their "
                              "shapes are %s and %s",
                              hd_shape_text(w).text, hd_shape_text(x).text);
    }
    if (x->dim[0] < x->dim[1])
        return hd_invalid(error,
                          "X is rank-deficient, since its shape %s has fewer rows than columns",
                          hd_shape_text(x).text);
    results->shape = *y;
    results->shape.dim[0] = x->dim[1];
    results->dtype = hd_wide_dtype(graph, kernel);
    return true;
}

static double lstsq_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const hd_shape *x = &hd_input(graph, kernel, X)->shape, *y = &hd_input(graph, kernel, Y)->shape;
    return 2 * hd_elimination_flops(x) + 4 * (double)x->dim[1] * (double)hd_shape_size(y);
}

static void need_leaves(const hd_lowering *lowering, hd_need *needs)
{
    const hd_extents leaf = hd_qr_extents(&hd_lowered_input(lowering, X)->shape, lowering->tile);
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = hd_need_tiles(lowering, leaf.of[0], i == X ? leaf.of[1] : HD_MAX_ELEMENTS);
}

/* Columns of `reduced` from `first` on, as a new matrix in square tiles. */
static bool take_columns(const hd_lowering *lowering, hd_grid reduced, int64_t first, int64_t count,
                         hd_grid *columns)
{
    const hd_layout *layout = reduced.layout;
    hd_gather gather = {hd_identity_map(), .from = reduced};
    gather.map.axes[1].start = first;
    if (!hd_new_grid(lowering, &(hd_shape){2, {layout->shape.dim[0], count}}, layout->dtype,
                     &(hd_extents){{lowering->tile, lowering->tile}}, &gather.to))
        return false;
    *columns = gather.to;
    return hd_add_gather(lowering, &gather, HD_STAGE_ON_DEMAND);
}

static bool lower_lstsq(const hd_lowering *lowering)
{
    hd_regression regression = {.x = lowering->inputs[X]};
    const int64_t n = regression.x.layout->shape.dim[1];
    hd_factors r = {.triangles = {{.flags = HD_TRIANGLE_UPPER}}};
    hd_grid reduced, sides, beta;
    hd_scales scales;
    if (lowering->kernel->input_count > WEIGHTS)
        regression.weights = lowering->inputs[WEIGHTS];
    return hd_as_matrix(lowering, lowering->inputs[Y], true, &regression.y) &&
           hd_reduce_regression(lowering, &regression, &reduced) &&
           take_columns(lowering, reduced, 0, n, &r.triangles[0].grid) &&
           take_columns(lowering, reduced, n, regression.y.layout->shape.dim[1], &sides) &&
           hd_find_scales(lowering, r.triangles[0].grid, HD_MEASURE_UPPER, HD_SCALE_COLUMNS,
                          &scales) &&
           hd_solve_if_regular(lowering, &r, &scales, sides, &beta) &&
           hd_alias_grid(lowering, beta, &hd_lowered_result(lowering)->shape, lowering->results);
}

const hd_op hd_lstsq_op = {
    .signature = {"lstsq", "X, y [, w]",
                  "the b that minimises the sum of w (y - X b)^2, by QR; X must have full rank", 2,
                  3, .infer = infer_lstsq},
    .flops = lstsq_flops,
    .needs = need_leaves,
    .lower = lower_lstsq,
};
