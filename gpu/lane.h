/* A lane is a stream for launches, with the library handles that belong to it. */
#ifndef HD_GPU_LANE_H
#define HD_GPU_LANE_H

#include "gpu/kernel.h"
#include "gpu/libraries.h"
#include "gpu/status.h"

typedef struct hd_gpu_lane {
    const hd_libraries *libraries;
    cudaStream_t stream;
    cublasHandle_t cublas; /* in the default math mode, which never uses TF32 */
    cusolverDnHandle_t cusolver;
    hd_finding *finding; /* on the device; the lane's launches use it in turn */
    int sm_count;
    const struct cudaDeviceProp *device;
} hd_gpu_lane;

/* On the current device. After a failure the lane still needs closing. */
bool hd_gpu_lane_open(hd_gpu_lane *lane, const hd_libraries *libraries, int stream_priority,
                      const struct cudaDeviceProp *device, hd_error *error);
/* Accepts all zeros. */
void hd_gpu_lane_close(hd_gpu_lane *lane);

/* Starts any kernel, and adds its warps to the thread's tally. `args` point to its parameters. */
bool hd_gpu_lane_launch_grid(const hd_gpu_lane *lane, const void *kernel, void **args,
                             uint32_t groups, uint32_t threads_per_group, size_t shared_bytes,
                             hd_error *error);

bool hd_gpu_lane_launch_groups(const hd_gpu_lane *lane, const void *kernel, void *args,
                               uint32_t groups, uint32_t threads_per_group, hd_error *error);

/* For a kernel whose threads stride over `items`. With none, it launches nothing. */
bool hd_gpu_lane_launch(const hd_gpu_lane *lane, const void *kernel, void *args, int64_t items,
                        hd_error *error);

/* Calls the S (`single`) or D form of a function, with the lane's handle before the arguments. */
#define HD_CUBLAS(error, lane, single, function, ...)                                              \
    hd_cublas_ok((single) ? (lane)->libraries->cublasS##function((lane)->cublas, __VA_ARGS__)      \
                          : (lane)->libraries->cublasD##function((lane)->cublas, __VA_ARGS__),     \
                 #function, error)

#define HD_CUSOLVER(error, lane, single, function, ...)                                            \
    hd_cusolver_ok((single)                                                                        \
                       ? (lane)->libraries->cusolverDnS##function((lane)->cusolver, __VA_ARGS__)   \
                       : (lane)->libraries->cusolverDnD##function((lane)->cusolver, __VA_ARGS__),  \
                   #function, error)

#endif
