/* Where two tilings or dtypes meet and disagree. */
#include "ops/lowering.h"

/* A tile that is made of more than this many is filled in several steps. */
enum { PIECES_PER_STEP = 16 };

static bool copy_overlaps(const hd_call *call, hd_error *error)
{
    (void)error;
    for (uint32_t i = 0; i < call->in_count; i++)
        hd_view_copy(&call->out[0], &call->in[i]);
    return true;
}

const hd_routine hd_copy_routine = {.name = "copy", .cpu = copy_overlaps, .streams = true};

typedef struct retiling {
    hd_grid from, to;
} retiling;

static void describe_retile(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const retiling *retile = params;
    const hd_view box = hd_tile_view(hd_tile_of(retile->to, chain));
    int64_t first[HEDDLE_MAX_DIMS] = {0};
    hd_shape pieces = box.shape;
    for (int axis = 0; axis < box.shape.ndim; axis++) {
        const int64_t extent = retile->from.layout->extent.of[axis];
        const int64_t last = box.origin[axis] + HD_MAX(box.shape.dim[axis], 1) - 1;
        first[axis] = box.origin[axis] / extent;
        pieces.dim[axis] = last / extent - first[axis] + 1;
    }
    const int64_t count = hd_shape_size(&pieces);
    const int64_t start = (int64_t)step * PIECES_PER_STEP;
    for (int64_t piece = start; piece < HD_MIN(start + PIECES_PER_STEP, count); piece++) {
        int64_t position[HEDDLE_MAX_DIMS] = {0};
        int64_t rest = piece;
        for (int axis = box.shape.ndim - 1; axis >= 0; rest /= pieces.dim[axis--])
            position[axis] = first[axis] + rest % pieces.dim[axis];
        hd_launch_read(launch, hd_tile_at(retile->from, position));
    }
    hd_launch_write(launch, hd_tile_of(retile->to, chain));
    launch->routine = &hd_copy_routine;
    launch->steps = (uint32_t)hd_ceil_div(count, PIECES_PER_STEP);
}

bool hd_retile(const hd_lowering *lowering, hd_grid grid, const hd_extents *extents,
               heddle_dtype dtype, hd_grid *retiled)
{
    retiling retile = {grid, grid};
    if (!hd_layout_is(grid.layout, extents, dtype) &&
        !(hd_new_grid(lowering, &grid.layout->shape, dtype, extents, &retile.to) &&
          hd_add_stage(lowering,
                       &(hd_stage_spec){describe_retile, &retile, sizeof retile,
                                        retile.to.layout->tile_count, PIECES_PER_STEP,
                                        .flags = HD_STAGE_ON_DEMAND | HD_STAGE_PLUMBING})))
        return false;
    *retiled = retile.to;
    return true;
}
