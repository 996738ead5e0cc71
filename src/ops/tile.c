#include "ops/tile.h"

#include "base/compile.h"
#include "base/numbers.h"

hd_tile hd_tile_at(hd_grid grid, const int64_t *position)
{
    const hd_shape *tiles = &grid.layout->tiles;
    int64_t index = 0;
    for (int axis = 0; axis < tiles->ndim; axis++)
        if (tiles->dim[axis] > 1)
            index = index * tiles->dim[axis] + position[axis];
    return hd_tile_of(grid, index);
}

void hd_tile_position(const hd_layout *layout, uint32_t index, int64_t *position)
{
    for (int axis = layout->shape.ndim - 1; axis > 0; axis--) {
        position[axis] = index % (uint32_t)layout->tiles.dim[axis];
        index /= (uint32_t)layout->tiles.dim[axis];
    }
    if (layout->shape.ndim > 0)
        position[0] = index;
}

hd_view hd_tile_view(hd_tile tile)
{
    const hd_layout *layout = tile.layout;
    hd_view view;
    HD_ZERO(view);
    view.dtype = layout->dtype;
    view.shape.ndim = layout->shape.ndim;
    hd_tile_position(layout, tile.index, view.origin);
    int64_t stride = 1;
    for (int axis = layout->shape.ndim - 1; axis >= 0; axis--) {
        view.shape.dim[axis] = hd_tile_length(layout, axis, view.origin[axis]);
        view.origin[axis] *= layout->extent.of[axis];
        view.stride[axis] = stride;
        stride *= HD_MAX(view.shape.dim[axis], 1);
    }
    return view;
}

uint64_t hd_tile_bytes(hd_tile tile)
{
    int64_t position[HEDDLE_MAX_DIMS] = {0};
    hd_tile_position(tile.layout, tile.index, position);
    uint64_t bytes = hd_dtype_size(tile.layout->dtype);
    for (int axis = 0; axis < tile.layout->shape.ndim; axis++)
        bytes *= (uint64_t)hd_tile_length(tile.layout, axis, position[axis]);
    return bytes;
}

hd_extents hd_default_extents(const hd_shape *shape, int64_t tile)
{
    hd_extents extents = {{0}};
    int64_t room = tile * tile;
    int axis = shape->ndim - 1;
    if (shape->ndim >= 2) {
        const int shorter = shape->dim[axis] <= shape->dim[axis - 1] ? axis : axis - 1;
        const int longer = 2 * axis - 1 - shorter;
        extents.of[shorter] = hd_clip_extent(tile, shape->dim[shorter]);
        extents.of[longer] = hd_clip_extent(tile / extents.of[shorter] * tile, shape->dim[longer]);
        room /= extents.of[shorter] * extents.of[longer];
        axis -= 2;
    }
    for (; axis >= 0; axis--) {
        extents.of[axis] = hd_clip_extent(room, shape->dim[axis]);
        room /= extents.of[axis];
    }
    return extents;
}

hd_extents hd_run_extents(const hd_shape *shape, int64_t elements)
{
    hd_extents extents = {{0}};
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        extents.of[axis] = hd_clip_extent(elements, shape->dim[axis]);
        elements /= extents.of[axis];
    }
    return extents;
}
