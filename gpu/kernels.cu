/* Gives each kernel its entry point. One file, since most of nvcc's time goes into starting. */

/* __grid_constant__ lets the body take the arguments' address without a copy for each thread. */
#define HD_KERNEL_ENTRY(name, type)                                                                \
    static __global__ void name##_entry(const __grid_constant__ type args)                         \
    {                                                                                              \
        const hd_thread thread = {(int64_t)blockIdx.x * blockDim.x + threadIdx.x,                  \
                                  (int64_t)gridDim.x * blockDim.x};                                \
        name##_body(&args, thread);                                                                \
    }                                                                                              \
    const void *const name = (const void *)name##_entry;

#include "gpu/kernels.h"
