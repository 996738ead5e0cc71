/* The routines behind LU. They have no params. An "order" is a column of f64, in one tile, that
 * holds for each row of a matrix the number of the row that moves there. */
#ifndef HD_OPS_PIVOTING_H
#define HD_OPS_PIVOTING_H

#include "base/numbers.h"
#include "ops/routine.h"

/* "lu_panel": the inputs are a column of tiles, from the diagonal down. out[0] becomes U's tile on
 * the diagonal, the next outputs L's tiles in the inputs' places, and the last the order. */
extern const hd_routine hd_lu_panel_routine;

/* "gather_rows": in[0] is an order, and the flags count the tiles that follow it, which are of one
 * column of tiles. Each row of out[0] that moves there from one of them is copied. */
extern const hd_routine hd_gather_rows_routine;

/* These gather in the same way, and then use the inputs that follow. As launches of their own the
 * gatherings would be so short that they strayed from their homes, and took the tiles along.
 * "pivot_rows": out[0] = inverse(L) out[0], for a lower triangle L.
 * "eliminate": out[0] -= L U. */
extern const hd_routine hd_pivot_rows_routine, hd_eliminate_routine;

/* "permutation": out[0] becomes a tile of the matrix that undoes the order in[0], or zeros where
 * there is no input. */
extern const hd_routine hd_permutation_routine;

/* A panel as the libraries want it: column-major, at the start of the scratch. Its box is where it
 * lies in the matrix. */
static inline hd_view hd_panel_view(const hd_call *call)
{
    const hd_view *last = &call->in[call->in_count - 1];
    hd_view panel = call->in[0];
    panel.data = call->scratch;
    panel.shape.dim[0] = last->origin[0] + last->shape.dim[0] - panel.origin[0];
    panel.stride[0] = 1;
    /* An odd number of cache lines, so that a row does not lie in one set of the cache. */
    panel.stride[1] = (int64_t)hd_round_up((uint64_t)panel.shape.dim[0], 32) + 16;
    return panel;
}

/* Room for that and, from this offset on, an int for each column. */
static inline uint64_t hd_panel_bytes(int64_t rows, int64_t columns, heddle_dtype dtype)
{
    return hd_round_up((uint64_t)((rows + 48) * columns) * hd_dtype_size(dtype), 256);
}

#endif
