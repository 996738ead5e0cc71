#ifndef HD_GPU_OPS_COPY_KERNELS_H
#define HD_GPU_OPS_COPY_KERNELS_H

#include "gpu/ops/walk.h"

/* To the first view from the second. */
HD_KERNEL(hd_copy_kernel, hd_walk)
{
    for (int64_t i = thread.index; i < args->size; i += thread.count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(args, i, at);
        hd_put(args->view[0], at[0], hd_load(args->view[1], at[1]));
    }
}

#endif
