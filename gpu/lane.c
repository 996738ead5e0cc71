#include "gpu/lane.h"

#include "base/numbers.h"
#include "gpu/tally.h"

/* Eight such groups fill an SM. */
enum { GROUP_THREADS = 256, GROUPS_PER_SM = 8 };

bool hd_gpu_lane_open(hd_gpu_lane *lane, const hd_libraries *libraries, int stream_priority,
                      const struct cudaDeviceProp *device, hd_error *error)
{
    *lane = (hd_gpu_lane){
        .libraries = libraries, .sm_count = device->multiProcessorCount, .device = device};
    return HD_CUDA(error, cudaStreamCreateWithPriority, &lane->stream, cudaStreamNonBlocking,
                   stream_priority) &&
           HD_CUDA(error, cudaMalloc, (void **)&lane->finding, sizeof *lane->finding) &&
           hd_cublas_ok(libraries->cublasCreate_v2(&lane->cublas), "cublasCreate", error) &&
           hd_cublas_ok(libraries->cublasSetStream_v2(lane->cublas, lane->stream),
                        "cublasSetStream", error) &&
           hd_cusolver_ok(libraries->cusolverDnCreate(&lane->cusolver), "cusolverDnCreate",
                          error) &&
           hd_cusolver_ok(libraries->cusolverDnSetStream(lane->cusolver, lane->stream),
                          "cusolverDnSetStream", error);
}

void hd_gpu_lane_close(hd_gpu_lane *lane)
{
    if (lane->cusolver)
        (void)lane->libraries->cusolverDnDestroy(lane->cusolver);
    if (lane->cublas)
        (void)lane->libraries->cublasDestroy_v2(lane->cublas);
    if (lane->finding)
        (void)cudaFree(lane->finding);
    if (lane->stream)
        (void)cudaStreamDestroy(lane->stream);
}

bool hd_gpu_lane_launch_grid(const hd_gpu_lane *lane, const void *kernel, void **args,
                             uint32_t groups, uint32_t threads_per_group, size_t shared_bytes,
                             hd_error *error)
{
    struct cudaFuncAttributes function;
    if (!HD_CUDA(error, cudaFuncGetAttributes, &function, kernel))
        return false;
    const hd_grid_needs needs = {groups, threads_per_group, function.numRegs,
                                 function.sharedSizeBytes + shared_bytes};
    hd_warps warps;
    if (!hd_refine_warps(lane->device, &needs, &warps, error))
        return false;
    if (warps.count > hd_thread_tally.largest.count)
        hd_thread_tally.largest = warps;
    const dim3 grid = {groups, 1, 1}, block = {threads_per_group, 1, 1};
    return HD_CUDA(error, cudaLaunchKernel, kernel, grid, block, args, shared_bytes, lane->stream);
}

bool hd_gpu_lane_launch_groups(const hd_gpu_lane *lane, const void *kernel, void *args,
                               uint32_t groups, uint32_t threads_per_group, hd_error *error)
{
    return hd_gpu_lane_launch_grid(lane, kernel, &args, groups, threads_per_group, 0, error);
}

bool hd_gpu_lane_launch(const hd_gpu_lane *lane, const void *kernel, void *args, int64_t items,
                        hd_error *error)
{
    const int64_t most = (int64_t)lane->sm_count * GROUPS_PER_SM;
    const int64_t groups = HD_MIN(hd_ceil_div(items, GROUP_THREADS), most);
    return groups == 0 ||
           hd_gpu_lane_launch_groups(lane, kernel, args, (uint32_t)groups, GROUP_THREADS, error);
}
