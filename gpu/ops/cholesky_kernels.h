#ifndef HD_GPU_OPS_CHOLESKY_KERNELS_H
#define HD_GPU_OPS_CHOLESKY_KERNELS_H

#include "gpu/kernel.h"
#include "ops/formulas.h"

typedef struct hd_factor_args {
    hd_matrix matrix;
    hd_finding *finding;
} hd_factor_args;

/* Moves a factor from the upper triangle to the lower, and finds the first bad pivot. */
HD_KERNEL(hd_lower_factor_kernel, hd_factor_args)
{
    const hd_matrix *matrix = &args->matrix;
    for (int64_t at = thread.index; at < matrix->rows * matrix->columns; at += thread.count) {
        const int64_t i = at / matrix->columns, j = at % matrix->columns;
        if (j > i) {
            hd_set_entry(matrix, j, i, hd_entry(matrix, i, j));
            hd_set_entry(matrix, i, j, 0);
        } else if (j == i && !hd_good_pivot(hd_entry(matrix, i, i))) {
            hd_atomic_min(&args->finding->first, (unsigned long long)i);
        }
    }
}

HD_KERNEL(hd_spoil_factor_kernel, hd_factor_args)
{
    if (thread.index == 0 && (args->finding->info > 0 || args->finding->first != HD_NO_FAULT))
        hd_set_entry(&args->matrix, 0, 0, NAN);
}

typedef struct hd_symmetry_args {
    hd_matrix ij, ji, ii, jj;
    hd_finding *finding;
} hd_symmetry_args;

HD_KERNEL(hd_find_unsymmetric_kernel, hd_symmetry_args)
{
    for (int64_t at = thread.index; at < args->ij.rows * args->ij.columns; at += thread.count) {
        const int64_t i = at / args->ij.columns, j = at % args->ij.columns;
        if (!hd_symmetric_pair(hd_entry(&args->ij, i, j), hd_entry(&args->ji, j, i),
                               hd_entry(&args->ii, i, i), hd_entry(&args->jj, j, j),
                               args->ij.elements.single)) {
            hd_atomic_min(&args->finding->first, (unsigned long long)at);
            return;
        }
    }
}

/* Keeps the two values that were found to differ, for the message. */
HD_KERNEL(hd_quote_unsymmetric_kernel, hd_symmetry_args)
{
    hd_finding *finding = args->finding;
    if (thread.index > 0 || finding->first == HD_NO_FAULT)
        return;
    const int64_t at = (int64_t)finding->first;
    const int64_t i = at / args->ij.columns, j = at % args->ij.columns;
    finding->values[0] = hd_entry(&args->ij, i, j);
    finding->values[1] = hd_entry(&args->ji, j, i);
}

#endif
