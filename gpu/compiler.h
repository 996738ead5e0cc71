#ifndef HD_GPU_COMPILER_H
#define HD_GPU_COMPILER_H

#include "ops/cuda.h"

/* The source's machine code, to be freed, for a compute capability such as 90. It comes from the
 * user's cache or from NVRTC. Callers take turns. */
bool hd_compile(const hd_cuda_params *params, int capability, void **cubin, hd_error *error);

#endif
