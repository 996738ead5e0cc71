/* CUDA's status codes as errors. */
#ifndef HD_GPU_STATUS_H
#define HD_GPU_STATUS_H

#include <cuda_runtime_api.h>

#include "base/error.h"

static inline bool hd_cuda_ok(cudaError_t status, const char *function, hd_error *error)
{
    return status == cudaSuccess || hd_fail(error, "%s (CUDA error %d in %s)",
                                            cudaGetErrorString(status), (int)status, function);
}

/* Calls a function of the CUDA runtime. False, with the reason, when it fails. */
#define HD_CUDA(error, function, ...) hd_cuda_ok(function(__VA_ARGS__), #function, error)

#endif
