/* Symmetric positive definite systems. */
#ifndef HD_OPS_REFINEMENT_H
#define HD_OPS_REFINEMENT_H

#include "ops/op.h"

/* Solves A X = B into a new grid, for an A in square tiles that has proved symmetric. */
bool hd_solve_definite(const hd_lowering *lowering, hd_grid a, hd_grid b, hd_grid *x);

#endif
