/* The LU factorisation with partial pivoting, for ops to build on. */
#ifndef HD_OPS_LU_H
#define HD_OPS_LU_H

#include "ops/op.h"

typedef struct hd_lu {
    hd_grid order; /* L U is A with its rows in this order: a column of f64, in one tile */
    hd_grid l, u;
} hd_lu;

/* The edge of the square tiles that it takes a matrix of this shape in. */
int64_t hd_lu_edge(const hd_shape *shape, int64_t tile);

/* Adds the stages for a finite matrix of any shape. A singular one gives zeros on U's diagonal. */
bool hd_factor_lu(const hd_lowering *lowering, hd_grid a, hd_lu *lu);

/* A new grid like the vector or matrix `b`, whose row i is b's row order[i]. */
bool hd_permute_rows(const hd_lowering *lowering, hd_grid order, hd_grid b, hd_grid *permuted);

#endif
