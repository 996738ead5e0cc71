/* Arrays cut into tiles. */
#ifndef HD_OPS_TILE_H
#define HD_OPS_TILE_H

#include "base/numbers.h"
#include "base/view.h"

/* A tile's length along each axis; the last tile of an axis may be shorter. */
typedef struct hd_extents {
    int64_t of[HEDDLE_MAX_DIMS];
} hd_extents;

/* An axis of length 0 has one empty tile, so every array has at least one. */
typedef struct hd_layout {
    hd_shape shape;
    heddle_dtype dtype;
    uint32_t tile_count;
    hd_extents extent; /* from 1 to the axis's length */
    hd_shape tiles;    /* how many along each axis */
} hd_layout;

/* A tiled array. Its tiles have consecutive ids, in row-major order. */
typedef struct hd_grid {
    const hd_layout *layout;
    uint32_t first_tile;
} hd_grid;

typedef struct hd_tile {
    const hd_layout *layout;
    uint32_t id;    /* among all tiles of the program */
    uint32_t index; /* within its grid */
} hd_tile;

static inline hd_tile hd_tile_of(hd_grid grid, int64_t index)
{
    return (hd_tile){grid.layout, grid.first_tile + (uint32_t)index, (uint32_t)index};
}

/* The tile in row i and column j of a two-dimensional grid. */
static inline hd_tile hd_tile_2d(hd_grid grid, int64_t i, int64_t j)
{
    return hd_tile_of(grid, i * grid.layout->tiles.dim[1] + j);
}

/* The tile at `position`. An axis with one tile ignores its coordinate, as broadcasting needs. */
hd_tile hd_tile_at(hd_grid grid, const int64_t *position);

/* The position of tile `index` along each axis. */
void hd_tile_position(const hd_layout *layout, uint32_t index, int64_t *position);

/* The length along `axis` of the tiles at `position` on that axis. */
static inline int64_t hd_tile_length(const hd_layout *layout, int axis, int64_t position)
{
    const int64_t left = layout->shape.dim[axis] - position * layout->extent.of[axis];
    return left < layout->extent.of[axis] ? left : layout->extent.of[axis];
}

/* The tile's box, row-major and packed, with no data. */
hd_view hd_tile_view(hd_tile tile);
uint64_t hd_tile_bytes(hd_tile tile);

static inline int64_t hd_clip_extent(int64_t extent, int64_t length)
{
    return HD_MAX(HD_MIN(extent, length), 1);
}

/* Tiles of about `tile` × `tile` elements: square in the last two axes where both are long, and
 * otherwise stretched along the longer one, then along the leading axes. A stretched extent is a
 * multiple of `tile`. */
hd_extents hd_default_extents(const hd_shape *shape, int64_t tile);

/* Tiles of at most `elements`, each of them one run of the array's row-major order. */
hd_extents hd_run_extents(const hd_shape *shape, int64_t elements);

#endif
