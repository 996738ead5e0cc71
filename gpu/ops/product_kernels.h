#ifndef HD_GPU_OPS_PRODUCT_KERNELS_H
#define HD_GPU_OPS_PRODUCT_KERNELS_H

#include "gpu/kernel.h"

HD_KERNEL(hd_mirror_kernel, hd_matrix)
{
    for (int64_t at = thread.index; at < args->rows * args->columns; at += thread.count) {
        const int64_t i = at / args->columns, j = at % args->columns;
        if (j > i)
            hd_set_entry(args, i, j, hd_entry(args, j, i));
    }
}

#endif
