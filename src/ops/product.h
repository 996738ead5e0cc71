/* The routines behind matrix products. They have no params. A matrix is the last two axes of a
 * row-major view, and all views of a call have one dtype. Any length may be 0: an empty sum is 0.
 * A launch may list more inputs than its routine reads: the tile that its output started from. */
#ifndef HD_OPS_PRODUCT_H
#define HD_OPS_PRODUCT_H

#include "ops/routine.h"

enum {
    HD_PRODUCT_TRANS_A = 1,
    HD_PRODUCT_TRANS_B = 2,
    /* With neither of these two, the product replaces the output, which is not read. */
    HD_PRODUCT_ADD = 4,
    HD_PRODUCT_SUBTRACT = 8,
    /* A and B are one matrix, exactly one of them transposed, and there is no batch. Only the
     * output's lower triangle, with the diagonal, matters: the rest may be left as anything. */
    HD_PRODUCT_LOWER = 16,
    /* With LOWER: at the end, the lower triangle is copied to the upper one. */
    HD_PRODUCT_MIRROR = 32,
    /* The product is transpose(A) diag(w) B, where in[2] is the vector w, of any signs. It comes
     * with TRANS_A, no TRANS_B and no batch. The scratch has room for a packed copy of B. */
    HD_PRODUCT_WEIGHTED = 64
};

/* "product": out[0] =, += or -= A B, for A = in[0] and B = in[1]. The inputs' leading axes
 * broadcast to the output's, as hd_broadcast_view() gives them. "No batch" above still allows
 * leading axes of length 1. */
extern const hd_routine hd_product_routine;

/* "transpose": out[0] is the transpose of in[0]. Both have two axes, and they do not overlap. */
extern const hd_routine hd_transpose_routine;

#endif
