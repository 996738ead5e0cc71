/* Filling each tile of one grid from the tiles of another. A retile, where two tilings or dtypes
 * meet and disagree, is the plainest case. */
#include <stdlib.h>
#include <string.h>

#include "ops/copy.h"
#include "ops/lowering.h"

static void add_vector(const hd_view *to, const hd_view *from)
{
    for (int64_t i = 0; i < to->shape.dim[0]; i++)
        hd_element_add(to->data, to->dtype, i * to->stride[0],
                       hd_element(from->data, from->dtype, i * from->stride[0]));
}

static bool copy_pieces(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_view *out = call->out;
    if (call->flags == HD_COPY_TO_DIAGONAL && hd_shape_size(&out->shape) > 0)
        memset(out->data, 0, (size_t)hd_shape_size(&out->shape) * hd_dtype_size(out->dtype));
    for (uint32_t i = 0; i < call->in_count; i++) {
        hd_view to, from;
        if (!hd_copy_pair(call, i, &to, &from))
            continue;
        if (call->flags == HD_COPY_ADD_DIAGONAL)
            add_vector(&to, &from);
        else
            hd_view_copy(&to, &from);
    }
    return true;
}

const hd_routine hd_copy_routine = {
    .name = "copy", .cpu = copy_pieces, .streams = true, .can_be_timed = true};

/* The input's tiles that one axis of a box reads: number i has the element `first` + i × `step`. */
typedef struct reach {
    int64_t first, step, count, extent;
} reach;

static reach reach_of(const hd_gather *gather, const hd_view *box, int axis)
{
    const hd_axis_map map = gather->map.axes[axis];
    if (map.from < 0)
        return (reach){.count = 1, .extent = 1};
    const int64_t extent = gather->from.layout->extent.of[map.from];
    const int64_t first = map.start + box->origin[axis] * map.step;
    const int64_t last = first + (box->shape.dim[axis] - 1) * map.step;
    /* Long steps jump over tiles. */
    if (llabs(map.step) > extent)
        return (reach){first, map.step, box->shape.dim[axis], extent};
    return (reach){HD_MIN(first, last), extent, llabs(last / extent - first / extent) + 1, extent};
}

static void describe_gather(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const hd_gather *gather = params;
    const hd_view box = hd_tile_view(hd_tile_of(gather->to, chain));
    launch->routine = &hd_copy_routine;
    launch->flags = HD_COPY_MAPPED;
    hd_launch_write(launch, hd_tile_of(gather->to, chain));
    if (hd_shape_size(&box.shape) == 0)
        return;

    reach along[HEDDLE_MAX_DIMS] = {{0}};
    const int ndim = box.shape.ndim;
    int64_t count = 1;
    for (int axis = 0; axis < ndim; axis++) {
        along[axis] = reach_of(gather, &box, axis);
        count *= along[axis].count;
    }
    const int64_t start = (int64_t)step * HD_PIECES_PER_STEP;
    for (int64_t piece = start; piece < HD_MIN(start + HD_PIECES_PER_STEP, count); piece++) {
        int64_t position[HEDDLE_MAX_DIMS] = {0};
        int64_t rest = piece;
        for (int axis = ndim - 1; axis >= 0; axis--) {
            const reach *r = &along[axis];
            assert(r->count > 0 && r->extent > 0);
            if (gather->map.axes[axis].from >= 0)
                position[gather->map.axes[axis].from] =
                    (r->first + rest % r->count * r->step) / r->extent;
            rest /= r->count;
        }
        hd_launch_read(launch, hd_tile_at(gather->from, position));
    }
    launch->steps = (uint32_t)hd_ceil_div(count, HD_PIECES_PER_STEP);
    if (gather->is_unmoved)
        launch->reuse = 0;
}

hd_copy_params hd_identity_map(void)
{
    hd_copy_params map;
    for (int axis = 0; axis < HEDDLE_MAX_DIMS; axis++)
        map.axes[axis] = (hd_axis_map){.from = axis, .step = 1};
    return map;
}

bool hd_add_gather(const hd_lowering *lowering, const hd_gather *gather, uint32_t stage_flags)
{
    return hd_add_stage(lowering, &(hd_stage_spec){describe_gather, gather, sizeof *gather,
                                                   gather->to.layout->tile_count,
                                                   HD_PIECES_PER_STEP, .flags = stage_flags});
}

bool hd_retile(const hd_lowering *lowering, hd_grid grid, const hd_extents *extents,
               heddle_dtype dtype, hd_grid *retiled)
{
    hd_gather retile = {.map = hd_identity_map(), .from = grid, .to = grid};
    if (!hd_layout_is(grid.layout, extents, dtype) &&
        !(hd_new_grid(lowering, &grid.layout->shape, dtype, extents, &retile.to) &&
          hd_add_gather(lowering, &retile, HD_STAGE_ON_DEMAND | HD_STAGE_PLUMBING)))
        return false;
    *retiled = retile.to;
    return true;
}
