/* Triangular systems, for ops to build on. */
#ifndef HD_OPS_SUBSTITUTION_H
#define HD_OPS_SUBSTITUTION_H

#include "ops/op.h"
#include "ops/triangular.h"

/* Solves T X = B, for a vector or a matrix B, into a new grid. `flags` are the routine's, apart
 * from RIGHT. Unless it has no layout, X waits for the tile `after`. */
bool hd_substitute(const hd_lowering *lowering, hd_grid t, uint32_t flags, hd_grid b, hd_tile after,
                   hd_grid *x);

#endif
