#ifndef HD_GPU_OPS_SPIN_KERNELS_H
#define HD_GPU_OPS_SPIN_KERNELS_H

#include "gpu/kernel.h"

/* The argument is in nanoseconds. */
HD_KERNEL(hd_spin_kernel, uint64_t)
{
    (void)thread;
    const uint64_t start = hd_device_nanoseconds();
    while (hd_device_nanoseconds() - start < *args)
        continue;
}

#endif
