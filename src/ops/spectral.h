/* The routines behind eigh and svd. Their views are packed, and none is empty. */
#ifndef HD_OPS_SPECTRAL_H
#define HD_OPS_SPECTRAL_H

#include "graph/spread.h"
#include "ops/op.h"

/* "check_finite": the first entry of the tile in[0] that is NaN or infinite is
 * hd_fail_not_finite(). Otherwise it writes 0 to out[0], one f32. */
extern const hd_routine hd_check_finite_routine;

/* In the next three, `flags` is the most threads that LAPACK may use. A vector is oriented when the
 * first of its entries of the largest magnitude is positive. */

/* "eigh": out[0] starts as a symmetric matrix, and its rows become the oriented eigenvectors.
 * out[1] gets the eigenvalues, ascending. */
extern const hd_routine hd_eigh_routine;

/* "svd": out[0] starts as a matrix that is not tall, and is destroyed. out[1] to out[3] get its u,
 * s and vt, whose rows are oriented. "tall_svd" is the same for a tall matrix. */
extern const hd_routine hd_svd_routine, hd_tall_svd_routine;

/* "orient": orients the columns of out[0]. */
extern const hd_routine hd_orient_routine;

/* The elements of scratch that those need on the CPU, for a matrix of this shape. */
int64_t hd_eigh_workspace(int64_t n);
int64_t hd_svd_workspace(int64_t rows, int64_t columns);

static inline bool hd_fail_convergence(hd_error *error)
{
    return hd_fail(error, "the iteration did not converge");
}

static inline bool hd_fail_overflow(hd_error *error)
{
    return hd_fail(error, "the matrix's largest value overflows its dtype");
}

/* Fails unless `info` is 0 and the vector `values` is finite. */
bool hd_judge_spectrum(int info, const void *values, int64_t count, heddle_dtype dtype,
                       hd_error *error);

/* The eigh of a gang, which mpi/ implements on ScaLAPACK. */

typedef struct hd_eigh_gang {
    const hd_spread *spread; /* place r is rank r */
    int64_t n;
    uint32_t cores;
    hd_grid matrix, scraps, values, vectors; /* all but `values` are grids of parts */
} hd_eigh_gang;

/* Its params are the above. out[0] starts as the rank's part of the matrix, and is destroyed. The
 * last output gets its part of the eigenvectors, as columns. On rank 0, out[1] gets the values. */
extern const hd_routine hd_eigh_gang_routine;

/* The elements of scratch that it needs. */
int64_t hd_eigh_gang_workspace(const hd_eigh_gang *gang);

/* Whether this rank has ScaLAPACK, which the first call loads. */
bool hd_scalapack_load(void);

/* Whether some kernel would be a gang launch if the setup allowed it. */
bool hd_wants_gang(const hd_graph *graph, const hd_setup *setup);

#endif
