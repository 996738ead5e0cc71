/* The stages of a tiled matrix product, which matmul and xtwx share. */
#ifndef HD_OPS_CONTRACTION_H
#define HD_OPS_CONTRACTION_H

#include "ops/op.h"

/* The lengths of a product, or those of its tiles: (rows × inner) times (inner × columns). */
typedef struct hd_sides {
    int64_t rows, inner, columns;
} hd_sides;

hd_sides hd_tile_sides(hd_sides whole, int64_t tile);

/* out = A B, for grids of at least two axes whose tiles match and whose leading axes broadcast. */
typedef struct hd_contraction {
    hd_grid a, b, weights, out;
    /* HD_PRODUCT_TRANS_A, _TRANS_B and _WEIGHTED, and _LOWER for a symmetric result, of which one
     * half is then computed and the other is its exact copy. */
    uint32_t flags;
} hd_contraction;

bool hd_contract(const hd_lowering *lowering, const hd_contraction *contraction);

/* Adds a stage that makes the tiles above a square grid's diagonal from those below, if read. */
bool hd_mirror_lower_tiles(const hd_lowering *lowering, hd_grid grid);

#endif
