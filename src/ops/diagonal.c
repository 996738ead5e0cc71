/* Between vectors and the diagonals of matrices: diag and add_diag. */
#include <stdlib.h>

#include "ops/copy.h"
#include "ops/family.h"

typedef struct diagonal_stage {
    hd_copy_params params;
    hd_grid vector, matrix;
    hd_grid addend; /* the matrix that add_diag starts from; no layout for diag */
} diagonal_stage;

/* No side of the matrix's tiles is shorter than the vector's, so a stretch lies in at most three.
 */
static void take_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const diagonal_stage *stage = params;
    const hd_view box = hd_tile_view(hd_tile_of(stage->vector, chain));
    const int64_t diagonal = stage->params.diagonal, *extent = stage->matrix.layout->extent.of;
    launch->routine = &hd_copy_routine;
    launch->flags = HD_COPY_FROM_DIAGONAL;
    hd_launch_write(launch, hd_tile_of(stage->vector, chain));
    for (int64_t i = box.origin[0]; i < box.origin[0] + box.shape.dim[0];) {
        const int64_t row = i + HD_MAX(-diagonal, 0), column = i + HD_MAX(diagonal, 0);
        hd_launch_read(launch, hd_tile_2d(stage->matrix, row / extent[0], column / extent[1]));
        i += HD_MIN(extent[0] - row % extent[0], extent[1] - column % extent[1]);
    }
}

/* The vector's tiles are as long as the matrix's are high, so a tile reads at most two. */
static void put_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const diagonal_stage *stage = params;
    const hd_view box = hd_tile_view(hd_tile_of(stage->matrix, chain));
    launch->routine = &hd_copy_routine;
    launch->flags = stage->addend.layout ? HD_COPY_ADD_DIAGONAL : HD_COPY_TO_DIAGONAL;
    hd_launch_write(launch, hd_tile_of(stage->matrix, chain));
    if (stage->addend.layout)
        hd_launch_start_from(launch, hd_tile_of(stage->addend, chain));

    const int64_t diagonal = stage->params.diagonal, shift = HD_MIN(diagonal, 0);
    const int64_t first = HD_MAX(box.origin[0], box.origin[1] - diagonal) + shift;
    const int64_t end =
        HD_MIN(box.origin[0] + box.shape.dim[0], box.origin[1] + box.shape.dim[1] - diagonal) +
        shift;
    const hd_layout *vector = stage->vector.layout;
    const int64_t extent = vector->shape.ndim ? vector->extent.of[0] : INT64_MAX;
    for (int64_t tile = first / extent; first < end && tile <= (end - 1) / extent; tile++)
        hd_launch_read(launch, hd_tile_of(stage->vector, tile));
}

static bool put_diagonal(const hd_lowering *lowering, diagonal_stage stage)
{
    const hd_extents extents = hd_free_extents(lowering);
    if (!hd_new_result(lowering, &extents))
        return false;
    stage.matrix = lowering->results[0];
    return HD_ADD_STAGE(lowering, stage, .rule = put_rule,
                        .chains = stage.matrix.layout->tile_count, .most_tiles = 3,
                        .flags = hd_on_demand(lowering));
}

static bool infer_diag(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    const hd_array *input = hd_input(graph, kernel, 0);
    const int64_t *dim = input->shape.dim, k = kernel->values[0].integer;
    results->dtype = input->dtype;
    if (input->shape.ndim == 1) {
        results->shape = (hd_shape){2, {dim[0] + llabs(k), dim[0] + llabs(k)}};
        results->symmetric = k == 0;
    } else if (input->shape.ndim == 2) {
        const int64_t length = HD_MIN(dim[0] - HD_MAX(-k, 0), dim[1] - HD_MAX(k, 0));
        results->shape = (hd_shape){1, {HD_MAX(length, 0)}};
    } else {
        return hd_invalid(error, "A must be a vector or a matrix, but its shape is %s",
                          hd_shape_text(&input->shape).text);
    }
    return true;
}

static void need_diag_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const bool takes = hd_lowered_input(lowering, 0)->shape.ndim == 2;
    *needs = hd_need_tiles(lowering, takes ? lowering->tile : hd_free_extents(lowering).of[0],
                           lowering->tile);
    if (takes)
        hd_need_borrowed_tiles(lowering, needs);
}

static bool lower_diag(const hd_lowering *lowering)
{
    const hd_grid input = lowering->inputs[0];
    diagonal_stage stage = {
        {.diagonal = lowering->kernel->values[0].integer}, input, .matrix = input};
    if (input.layout->shape.ndim == 1)
        return put_diagonal(lowering, stage);
    const int64_t *extent = input.layout->extent.of;
    if (!hd_new_result(lowering, &(hd_extents){{HD_MIN(extent[0], extent[1])}}))
        return false;
    stage.vector = lowering->results[0];
    return HD_ADD_STAGE(lowering, stage, .rule = take_rule,
                        .chains = stage.vector.layout->tile_count, .most_tiles = 3,
                        .flags = hd_on_demand(lowering));
}

static const hd_attribute diag_attributes[] = {
    {"k", HD_INTEGER, .help = "which diagonal: positive above the main one, negative below"},
};

const hd_op hd_diag_op = {
    .signature = {"diag", "A", "a matrix's diagonal, or the matrix with a vector on its diagonal",
                  1, 1, HD_ATTRIBUTES(diag_attributes), .infer = infer_diag},
    .needs = need_diag_tiles,
    .lower = lower_diag,
    .takes_narrow = true,
};

static bool infer_add_diag(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                           hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    const hd_shape *d = &hd_input(graph, kernel, 1)->shape;
    if (a->shape.ndim != 2)
        return hd_invalid(error, "A must be a matrix, but its shape is %s",
                          hd_shape_text(&a->shape).text);
    if (d->ndim > 1 ||
        (d->ndim == 1 && d->dim[0] != 1 && d->dim[0] != HD_MIN(a->shape.dim[0], a->shape.dim[1])))
        return hd_invalid(error,
                          "d must be a scalar or as long as the diagonal of A, but their shapes "
                          "are %s and %s",
                          hd_shape_text(d).text, hd_shape_text(&a->shape).text);
    results->shape = a->shape;
    results->dtype = hd_promoted_dtype(graph, kernel);
    results->symmetric = a->symmetric;
    return true;
}

static void need_add_diag_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const hd_extents extents = hd_free_extents(lowering);
    needs[0] = needs[1] = hd_need_tiles(lowering, extents.of[0], extents.of[1]);
}

static bool lower_add_diag(const hd_lowering *lowering)
{
    diagonal_stage stage = {{.diagonal = 0}, lowering->inputs[1], .addend = lowering->inputs[0]};
    return (hd_shape_size(&stage.vector.layout->shape) != 1 ||
            hd_alias_grid(lowering, stage.vector, &(hd_shape){0}, &stage.vector)) &&
           put_diagonal(lowering, stage);
}

const hd_op hd_add_diag_op = {
    .signature = {"add_diag", "A, d", "A with a scalar or a vector added to its diagonal", 2, 2,
                  .infer = infer_add_diag},
    .needs = need_add_diag_tiles,
    .lower = lower_add_diag,
    .takes_narrow = true,
};
