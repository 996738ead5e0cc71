/* The routine that runs a user's CUDA kernel. It has no CPU code. */
#ifndef HD_OPS_CUDA_H
#define HD_OPS_CUDA_H

#include "ops/routine.h"

enum { HD_MOST_CUDA_INPUTS = 64, HD_MOST_CUDA_ARGS = 64 };

typedef struct hd_cuda_arg {
    size_t bytes;
    union {
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } value;
} hd_cuda_arg;

/* "cuda" zeroes out[0], and calls the entry with the inputs, out[0] and the args. */
typedef struct hd_cuda_params {
    const char *path, *source, *entry;
    size_t shared_bytes;
    uint32_t arg_count;
    hd_cuda_arg args[HD_MOST_CUDA_ARGS];
} hd_cuda_params;

#endif
