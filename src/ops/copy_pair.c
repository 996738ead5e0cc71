/* Every way of copying, as a pair of strided views. The CPU and the GPU module share this. */
#include "ops/copy.h"

/* The part of `tile` that the map reads, in the coordinates of a result with `ndim` axes. */
static bool map_view(const hd_axis_map *axes, int ndim, const hd_view *tile, hd_view *mapped)
{
    int64_t skipped[HEDDLE_MAX_DIMS] = {0};
    *mapped = (hd_view){.dtype = tile->dtype, .shape.ndim = ndim};
    for (int axis = 0; axis < ndim; axis++) {
        const hd_axis_map map = axes[axis];
        mapped->shape.dim[axis] = 1;
        if (map.from < 0)
            continue;
        /* How far the tile's two ends are from the start, in the direction of the steps. */
        const int64_t low = tile->origin[map.from] - map.start;
        const int64_t high = low + tile->shape.dim[map.from] - 1;
        const int64_t near = map.step > 0 ? low : -high, far = map.step > 0 ? high : -low;
        const int64_t pace = map.step > 0 ? map.step : -map.step;
        const int64_t first = hd_ceil_div(HD_MAX(near, 0), pace);
        if (far < first * pace)
            return false;
        mapped->origin[axis] = first;
        mapped->shape.dim[axis] = far / pace - first + 1;
        mapped->stride[axis] = mapped->shape.dim[axis] > 1 ? tile->stride[map.from] * map.step : 0;
        skipped[map.from] = first * map.step - low;
    }
    mapped->data = hd_view_at(tile, skipped, tile->shape.ndim);
    return true;
}

static hd_view flat_view(const hd_view *tile, const hd_shape *whole)
{
    const hd_shape run = {1, {hd_shape_size(&tile->shape)}};
    return (hd_view){tile->data, tile->dtype, run, {1}, {hd_view_flat_origin(tile, whole)}};
}

/* Replaces a matrix's tile with its stretch of a diagonal. False where it has none. */
static bool narrow_to_diagonal(hd_view *tile, int64_t diagonal)
{
    const int64_t row = HD_MAX(tile->origin[0], tile->origin[1] - diagonal);
    const int64_t skipped[] = {row - tile->origin[0], row + diagonal - tile->origin[1]};
    const int64_t length = HD_MIN(tile->shape.dim[0] - skipped[0], tile->shape.dim[1] - skipped[1]);
    if (length > 0)
        *tile = (hd_view){.data = hd_view_at(tile, skipped, 2),
                          .dtype = tile->dtype,
                          .shape = {1, {length}},
                          .stride = {tile->stride[0] + tile->stride[1]},
                          .origin = {row + HD_MIN(diagonal, 0)}};
    return length > 0;
}

static void place_in_row(const hd_call *call, uint32_t input, hd_view *from)
{
    const hd_copy_params *params = call->params;
    const int axis = params->joined.axis;
    from->origin[axis] =
        params->joined.starts[call->flags - HD_COPY_JOINED] + call->in[0].origin[axis];
    for (uint32_t i = 0; i < input; i++)
        from->origin[axis] += call->in[i].shape.dim[axis];
}

static bool align(const hd_call *call, uint32_t input, hd_view *to, hd_view *from)
{
    const hd_copy_params *params = call->params;
    switch (call->flags) {
    case HD_COPY_PLAIN:
        return true;
    case HD_COPY_MAPPED:
        return map_view(params->axes, to->shape.ndim, &call->in[input], from);
    case HD_COPY_FLAT:
        *to = flat_view(to, &params->flat.to);
        *from = flat_view(from, &params->flat.from);
        return true;
    case HD_COPY_FROM_DIAGONAL:
        return narrow_to_diagonal(from, params->diagonal);
    case HD_COPY_TO_DIAGONAL:
        return narrow_to_diagonal(to, params->diagonal);
    case HD_COPY_ADD_DIAGONAL:
        if (input == 0 || !narrow_to_diagonal(to, params->diagonal))
            return false;
        if (from->shape.ndim == 0)
            *from = (hd_view){from->data, from->dtype, to->shape, .origin = {to->origin[0]}};
        return true;
    default:
        place_in_row(call, input, from);
        return true;
    }
}

bool hd_copy_pair(const hd_call *call, uint32_t input, hd_view *to, hd_view *from)
{
    *to = call->out[0];
    *from = call->in[input];
    /* An output that has taken over its input's memory holds the values already. */
    return to->data != from->data && hd_shape_size(&from->shape) > 0 &&
           align(call, input, to, from) && hd_view_intersect(to, from) &&
           hd_view_intersect(from, to);
}
