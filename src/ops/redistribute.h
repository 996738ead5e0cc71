/* The stages between tiles and an array that is spread over the ranks. */
#ifndef HD_OPS_REDISTRIBUTE_H
#define HD_OPS_REDISTRIBUTE_H

#include "graph/spread.h"
#include "ops/op.h"

/* Writes every tile of `grid` from the ranks' parts. Those are the spread's own memory, or else
 * the tiles of `parts`, one for each place. A lower triangle is mirrored, in square tiles.
 * Unless it is NULL, `receipts` gets a grid that is written as the parts are read. */
bool hd_collect(const hd_lowering *lowering, const hd_spread *spread, const hd_grid *parts,
                hd_grid grid, hd_grid *receipts);

/* Writes `grid` into the spread's memory, with `receipts` as above. */
bool hd_distribute(const hd_lowering *lowering, const hd_spread *spread, hd_grid grid,
                   hd_grid *receipts);

/* A grid with a tile for each place, which holds that place's part of a matrix of this shape:
 * column-major, as (1, columns, leading dimension). */
bool hd_new_parts(const hd_lowering *lowering, const hd_spread *spread, const hd_shape *shape,
                  heddle_dtype dtype, hd_grid *parts);

/* Writes `grid` into such a grid. */
bool hd_distribute_parts(const hd_lowering *lowering, const hd_spread *spread, hd_grid grid,
                         hd_grid parts);

#endif
