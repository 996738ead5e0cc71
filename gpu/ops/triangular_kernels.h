#ifndef HD_GPU_OPS_TRIANGULAR_KERNELS_H
#define HD_GPU_OPS_TRIANGULAR_KERNELS_H

#include "gpu/kernel.h"

typedef struct hd_diagonal_args {
    hd_matrix matrix;
    hd_finding *finding;
} hd_diagonal_args;

HD_KERNEL(hd_find_zero_diagonal_kernel, hd_diagonal_args)
{
    for (int64_t i = thread.index; i < args->matrix.rows; i += thread.count)
        if (hd_entry(&args->matrix, i, i) == 0)
            hd_atomic_min(&args->finding->first, (unsigned long long)i);
}

#endif
