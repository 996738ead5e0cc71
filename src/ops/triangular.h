/* The routine behind triangular systems. */
#ifndef HD_OPS_TRIANGULAR_H
#define HD_OPS_TRIANGULAR_H

#include "ops/routine.h"

enum {
    HD_TRIANGLE_UPPER = 1, /* T is its view's upper triangle, not the lower */
    HD_TRIANGLE_TRANS = 2, /* T is transposed after that */
    HD_TRIANGLE_RIGHT = 4, /* X T = B, not T X = B */
    /* The first zero on the diagonal is hd_fail_singular(), even where B is empty. */
    HD_TRIANGLE_CHECK = 8
};

/* "solve_triangle", with no params: out[0] holds B and becomes X, where T X = B and in[0] holds T.
 * Both are row-major, with two axes and one dtype, and may be empty. T's other triangle may hold
 * anything. Further inputs are not read. */
extern const hd_routine hd_solve_triangle_routine;

/* `row` counts from 0 within the tile. */
static inline bool hd_fail_singular(const hd_view *tile, int64_t row, hd_error *error)
{
    return hd_fail(error,
                   "the triangular matrix is singular: the diagonal entry in row %lld (counting "
                   "from 1) is zero",
                   (long long)(tile->origin[0] + row + 1));
}

#endif
