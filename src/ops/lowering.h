/* What the tiler shares with the functions of op.h that ops build their stages with. */
#ifndef HD_OPS_LOWERING_H
#define HD_OPS_LOWERING_H

#include "ops/op.h"
#include "ops/program.h"

struct hd_tiler {
    hd_program *program;
    const hd_layout *last_layout; /* neighbouring arrays often have the same one */

    /* What the stages of the kernel at hand get. */
    hd_priority priority;
    hd_device device;
    HD_VECTOR(hd_tile) gates;
    size_t after_gates; /* the first gates stand for the kernel's `after` list */
};

/* The extents that a grid of this shape would have. */
hd_extents hd_clip_extents(const hd_extents *extents, const hd_shape *shape);
bool hd_layout_is(const hd_layout *layout, const hd_extents *extents, heddle_dtype dtype);

/* A tile that is written once every tile of `grid` is. */
bool hd_join(const hd_lowering *lowering, hd_grid grid, hd_tile *token);

/* Hands every tile of `grid` to `sink`. */
bool hd_store(const hd_lowering *lowering, hd_grid grid, hd_sink *sink);

#endif
