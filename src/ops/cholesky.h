/* The routines behind the Cholesky factorisation. They have no params. Their views
 * are row-major, have two axes, and may be empty. */
#ifndef HD_OPS_CHOLESKY_H
#define HD_OPS_CHOLESKY_H

#include "ops/formulas.h"
#include "ops/routine.h"

/* A flag: a bad pivot makes the factor's first entry NaN, and is no failure. */
enum { HD_CHOLESKY_NEVER_FAILS = 1 };

/* "cholesky": out[0] holds a symmetric matrix in its lower triangle, and anything above. It
 * becomes the lower factor, with zeros above. The first pivot that is not hd_good_pivot() is
 * hd_fail_pivot(). Inputs are not read. */
extern const hd_routine hd_cholesky_routine;

/* "check_symmetry": in[0] to in[3] are the tiles (I, J), (J, I), (I, I) and (J, J) of a matrix,
 * with I >= J. The first element of in[0], in row-major order, that is not hd_symmetric_pair()
 * with its mirror image in in[1] is hd_fail_symmetry(). Otherwise it writes 0 to out[0], a vector
 * of one f64. */
extern const hd_routine hd_check_symmetry_routine;

/* `row` counts from 0 within the tile. */
static inline bool hd_fail_pivot(const hd_view *tile, int64_t row, hd_error *error)
{
    return hd_fail(error,
                   "the matrix is not positive definite: the pivot in row %lld (counting from 1) "
                   "is not positive, so it is indefinite or singular",
                   (long long)(tile->origin[0] + row + 1));
}

/* `entry` is at `row` and `column` within the tile, and `mirrored` across the diagonal from it. */
static inline bool hd_fail_symmetry(const hd_view *tile, int64_t row, int64_t column, double entry,
                                    double mirrored, hd_error *error)
{
    const long long i = tile->origin[0] + row + 1, j = tile->origin[1] + column + 1;
    if (hd_is_finite(entry) && hd_is_finite(mirrored))
        return hd_fail(error,
                       "the matrix is not symmetric: row %lld, column %lld (counting from 1) holds "
                       "%.9g, but row %lld, column %lld holds %.9g",
                       i, j, entry, j, i, mirrored);
    const bool here = !hd_is_finite(entry);
    return hd_fail(error,
                   "the matrix is not positive definite: row %lld, column %lld (counting from 1) "
                   "holds %s",
                   here ? i : j, here ? j : i,
                   fabs(here ? entry : mirrored) > DBL_MAX ? "infinity" : "NaN");
}

#endif
