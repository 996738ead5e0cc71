/* The Cholesky factorisation. Each tile on or below the diagonal is a chain: it starts as the
 * matrix's tile, loses a product for each column of tiles to its left, and is then finished. */
#include "ops/cholesky.h"

#include "ops/family.h"
#include "ops/matrix.h"
#include "ops/product.h"
#include "ops/triangular.h"

static bool cholesky(const hd_call *call, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(call->out);
    const int64_t good_rows = hd_matrix_cholesky(a);
    if (good_rows < a.rows && !(call->flags & HD_CHOLESKY_NEVER_FAILS))
        return hd_fail_pivot(call->out, good_rows, error);
    if (good_rows < a.rows)
        hd_store(a.dtype == HEDDLE_F32, a.data, 0, NAN);
    for (int64_t row = 0; row + 1 < a.rows; row++)
        hd_matrix_zero(hd_submatrix(a, row, row + 1, 1, a.columns - row - 1));
    return true;
}

const hd_routine hd_cholesky_routine = {.name = "cholesky", .cpu = cholesky, .can_be_timed = true};

typedef struct cholesky_stage {
    hd_grid matrix, factor;
    uint32_t flags;
} cholesky_stage;

static void cholesky_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const cholesky_stage *stage = params;
    const hd_grid factor = stage->factor;
    const hd_place place = hd_triangle_place(chain);
    const int64_t i = place.row, j = place.column;
    const double volume =
        hd_tile_area(factor.layout, i, j) * (double)hd_tile_length(factor.layout, 1, step);
    launch->steps = (uint32_t)j + 1;
    if (step < j) {
        launch->routine = &hd_product_routine;
        launch->flags = HD_PRODUCT_SUBTRACT | HD_PRODUCT_TRANS_B | (i == j ? HD_PRODUCT_LOWER : 0);
        launch->flops = i == j ? volume : 2 * volume;
        hd_launch_read(launch, hd_tile_2d(factor, i, step));
        hd_launch_read(launch, hd_tile_2d(factor, j, step));
    } else if (i > j) {
        launch->routine = &hd_solve_triangle_routine;
        launch->flags = HD_TRIANGLE_RIGHT | HD_TRIANGLE_TRANS;
        launch->flops = volume;
        hd_launch_read(launch, hd_tile_2d(factor, j, j));
    } else {
        launch->routine = &hd_cholesky_routine;
        launch->flags = stage->flags;
        launch->flops = volume / 3;
    }
    if (step == 0)
        hd_launch_start_from(launch, hd_tile_2d(stage->matrix, i, j));
    hd_launch_write(launch, hd_tile_2d(factor, i, j));
    hd_launch_home(launch, factor.layout, place);
}

bool hd_factor_cholesky(const hd_lowering *lowering, hd_grid matrix, uint32_t flags, hd_grid factor)
{
    const cholesky_stage stage = {matrix, factor, flags};
    return HD_ADD_STAGE(lowering, stage, .rule = cholesky_rule,
                        .chains = hd_triangle_size(factor.layout->tiles.dim[0]), .most_tiles = 3);
}

static bool infer_cholesky(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                           hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    results->shape = a->shape;
    results->dtype = hd_wide_dtype(graph, kernel);
    return hd_require_square(a, "A", error);
}

static double cholesky_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const double n = (double)hd_input(graph, kernel, 0)->shape.dim[0];
    return n * n * n / 3;
}

static void need_square_tiles(const hd_lowering *lowering, hd_need *needs)
{
    needs[0] = hd_need_tiles(lowering, lowering->tile, lowering->tile);
}

static bool lower_cholesky(const hd_lowering *lowering)
{
    /* The zeros come first, since they need not wait for the check of symmetry. */
    return hd_new_grid_like(lowering, lowering->inputs[0], lowering->results) &&
           hd_zero_upper_tiles(lowering, lowering->results[0]) && hd_require_symmetry(lowering) &&
           hd_factor_cholesky(lowering, lowering->inputs[0], 0, lowering->results[0]);
}

const hd_op hd_cholesky_op = {
    .signature =
        {"cholesky", "A",
         "the lower triangular L with L transpose(L) = A, for a symmetric positive definite A", 1,
         1, .infer = infer_cholesky},
    .flops = cholesky_flops,
    .needs = need_square_tiles,
    .lower = lower_cholesky,
};
