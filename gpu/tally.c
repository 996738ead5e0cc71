#include "gpu/tally.h"

#include <cuda_occupancy.h>

_Thread_local hd_tally hd_thread_tally;

hd_warp_limits hd_warp_limits_of(const struct cudaDeviceProp *device)
{
    return (hd_warp_limits){(uint32_t)device->multiProcessorCount,
                            (uint32_t)device->maxThreadsPerMultiProcessor / HD_WARP_THREADS};
}

/* 0 where the calculator does not know the device. */
static int groups_per_sm(const struct cudaDeviceProp *device, const hd_grid_needs *grid)
{
    const cudaOccDeviceProp limits = {
        .computeMajor = device->major,
        .computeMinor = device->minor,
        .maxThreadsPerBlock = device->maxThreadsPerBlock,
        .maxThreadsPerMultiprocessor = device->maxThreadsPerMultiProcessor,
        .regsPerBlock = device->regsPerBlock,
        .regsPerMultiprocessor = device->regsPerMultiprocessor,
        .warpSize = device->warpSize,
        .sharedMemPerBlock = device->sharedMemPerBlock,
        .sharedMemPerMultiprocessor = device->sharedMemPerMultiprocessor,
        .numSms = device->multiProcessorCount,
        .sharedMemPerBlockOptin = device->sharedMemPerBlockOptin,
        .reservedSharedMemPerBlock = device->reservedSharedMemPerBlock};
    const cudaOccFuncAttributes function = {.maxThreadsPerBlock = device->maxThreadsPerBlock,
                                            .numRegs = grid->registers,
                                            .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                            .maxDynamicSharedSizeBytes = grid->shared_bytes,
                                            .numBlockBarriers = 1};
    const cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result;
    return cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &function, &state,
                                                   (int)grid->threads_per_group,
                                                   grid->shared_bytes) == CUDA_OCC_SUCCESS
               ? result.activeBlocksPerMultiprocessor
               : 0;
}

bool hd_refine_warps(const struct cudaDeviceProp *device, const hd_grid_needs *grid,
                     hd_warps *warps, hd_error *error)
{
    const uint32_t threads = grid->threads_per_group;
    if (!hd_model_warps(hd_warp_limits_of(device), grid->groups, threads, warps, error))
        return false;
    if (threads > (uint32_t)device->maxThreadsPerBlock)
        return hd_invalid(error, "threads_per_group is %u, but a work group has at most %d threads",
                          threads, device->maxThreadsPerBlock);
    const int resident = groups_per_sm(device, grid);
    if (resident > 0)
        warps->per_sm = (uint32_t)resident * (uint32_t)(warps->count / grid->groups);
    return true;
}
