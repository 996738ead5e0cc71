#ifndef HD_GPU_OPS_COPY_KERNELS_H
#define HD_GPU_OPS_COPY_KERNELS_H

#include "gpu/ops/walk.h"

typedef struct hd_copy_args {
    hd_walk walk; /* to the first view from the second */
    heddle_dtype to, from;
    bool adds;
} hd_copy_args;

HD_KERNEL(hd_copy_kernel, hd_copy_args)
{
    const hd_walk *walk = &args->walk;
    for (int64_t i = thread.index; i < walk->size; i += thread.count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(walk, i, at);
        const double value = hd_element(walk->view[1].data, args->from, at[1]);
        if (args->adds)
            hd_element_add(walk->view[0].data, args->to, at[0], value);
        else
            hd_element_set(walk->view[0].data, args->to, at[0], value);
    }
}

#endif
