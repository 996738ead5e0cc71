/* Solving with a matrix's factors, unless it is singular to working precision.
 *
 * A few random right-hand sides estimate the Frobenius norm of the inverse, once the rows and
 * columns are scaled to about unit length. Its reciprocal is the distance to a singular matrix. */
#ifndef HD_OPS_CONDITION_H
#define HD_OPS_CONDITION_H

#include "ops/op.h"

typedef enum hd_scaling {
    HD_SCALE_EITHER_WAY, /* columns and then rows, or the reverse: whichever gives more distance */
    HD_SCALE_COLUMNS,
    HD_SCALE_DIAGONAL /* both alike, to a unit diagonal */
} hd_scaling;

/* Each grid is one tile of factors, as HD_MEASURE_SCALED takes them. */
typedef struct hd_scales {
    hd_scaling scaling;
    hd_grid first, second; /* for the side that is scaled first, and for the other */
} hd_scales;

/* Measures a matrix in square tiles, or only the triangle that the HD_MEASURE flags in `part`
 * give. The kernel's later stages wait until that has proved finite. */
bool hd_find_scales(const hd_lowering *lowering, hd_grid a, uint32_t part, hd_scaling scaling,
                    hd_scales *scales);

/* A matrix as a permutation times one or two triangles, in square tiles. */
typedef struct hd_factors {
    hd_grid order; /* see hd_permute_rows(); or with no layout */
    struct {
        hd_grid grid; /* the second may have no layout */
        uint32_t flags;
    } triangles[2];
} hd_factors;

/* Solves for a vector or a matrix `b`, with the factors' dtype and rows in a tile, into a new grid.
 * Unless it has no layout, `x` waits for the tile `after`. */
bool hd_apply_inverse(const hd_lowering *lowering, const hd_factors *factors, hd_grid b,
                      hd_tile after, hd_grid *x);

/* The same, but a matrix that is singular to the factors' precision is a failure. */
bool hd_solve_if_regular(const hd_lowering *lowering, const hd_factors *factors,
                         const hd_scales *scales, hd_grid b, hd_grid *x);

/* Gives an f32 scalar that is 0 for such a matrix, in place of the failure. */
bool hd_ask_if_regular(const hd_lowering *lowering, const hd_factors *factors,
                       const hd_scales *scales, hd_tile *answer);

/* Adds a stage of one launch on the CPU, which writes a new grid of one tile. */
typedef struct hd_small_launch {
    const hd_routine *routine;
    uint32_t flags, stage_flags;
    hd_shape shape;
    heddle_dtype dtype;
    hd_tile reads[4]; /* up to the first with no layout */
} hd_small_launch;

bool hd_add_small_launch(const hd_lowering *lowering, const hd_small_launch *small,
                         hd_tile *written);

/* All of a matrix in one tile. */
bool hd_as_one_tile(const hd_lowering *lowering, hd_grid grid, hd_tile *tile);

#endif
