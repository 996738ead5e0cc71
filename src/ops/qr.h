/* The QR factorisation, for ops to build on. */
#ifndef HD_OPS_QR_H
#define HD_OPS_QR_H

#include "ops/op.h"

/* The tiles that it takes a matrix of this shape in, and gives Q in. Ask for them in `needs`. */
hd_extents hd_qr_extents(const hd_shape *shape, int64_t tile);

/* Adds the stages of the thin A = Q R, for a matrix of any shape, into new grids. R's diagonal is
 * not negative, and its tiles span all its rows. Q costs time only if something reads it.
 * NaN or infinity in A is a failure. */
bool hd_factor_qr(const hd_lowering *lowering, hd_grid a, hd_grid *q, hd_grid *r);

/* Least squares with X, y and weights, all but the last of them matrices. */
typedef struct hd_regression {
    hd_grid x;       /* in hd_qr_extents(), and not wide */
    hd_grid y;       /* with the same rows in a tile, and all its columns */
    hd_grid weights; /* with the same rows in a tile; or with no layout */
} hd_regression;

/* Gives [R, transpose(Q) y] for the rows times the roots of their weights. Its tiles are as wide as
 * X's would be with any number of columns, and span all its rows. */
bool hd_reduce_regression(const hd_lowering *lowering, const hd_regression *regression,
                          hd_grid *reduced);

#endif
