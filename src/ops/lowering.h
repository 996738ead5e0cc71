/* What the tiler shares with the functions of op.h that ops build their stages with. */
#ifndef HD_OPS_LOWERING_H
#define HD_OPS_LOWERING_H

#include <stdatomic.h>

#include "ops/fusion.h"
#include "ops/program.h"

struct hd_tiler {
    hd_program *program;
    hd_fusion fusion;
    uint32_t widest_launch;       /* the most tiles of any, without its epilogue */
    const hd_layout *last_layout; /* neighbouring arrays often have the same one */

    struct hd_reading *readings; /* of the inputs whose memory an output overwrites */

    /* What the stages of the kernel at hand get. */
    hd_priority priority;
    hd_device device;
    uint32_t guard;
    HD_VECTOR(hd_tile) gates;
    size_t after_gates; /* the first gates stand for the kernel's `after` list */
};

/* The extents that a grid of this shape would have. */
hd_extents hd_clip_extents(const hd_extents *extents, const hd_shape *shape);
bool hd_layout_is(const hd_layout *layout, const hd_extents *extents, heddle_dtype dtype);

/* A tile that is written once every tile of `grid` is. */
bool hd_join(const hd_lowering *lowering, hd_grid grid, hd_tile *token);

/* Hands every tile of `grid` to `sink`. Unless it is NULL, `receipts` gets a grid that is written
 * as they are stored. */
bool hd_store(const hd_lowering *lowering, hd_grid grid, hd_sink *sink, hd_grid *receipts);

/* Has every rank set `*flag` once the tiler's gates are written. */
bool hd_announce(const hd_lowering *lowering, atomic_bool *flag);

/* Writes a zero to each of its outputs, which are f32 scalars that only stand for an event. */
bool hd_write_tokens(const hd_call *call, hd_error *error);

#endif
