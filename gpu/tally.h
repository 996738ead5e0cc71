/* The warps of the grids that a routine starts. Each thread has its own tally. */
#ifndef HD_GPU_TALLY_H
#define HD_GPU_TALLY_H

#include "base/occupancy.h"
#include "gpu/status.h"

typedef struct hd_grid_needs {
    uint64_t groups;
    uint32_t threads_per_group;
    int registers;       /* of each thread */
    size_t shared_bytes; /* of each group */
} hd_grid_needs;

typedef struct hd_tally {
    hd_warps largest;  /* of our own kernels' grids */
    bool used_library; /* whose grids only CUPTI can tell */
} hd_tally;

extern _Thread_local hd_tally hd_thread_tally;

hd_warp_limits hd_warp_limits_of(const struct cudaDeviceProp *device);

/* The model, lowered by what CUDA's occupancy calculator makes of the registers and shared memory.
 * Refuses a group that the device cannot run. */
bool hd_refine_warps(const struct cudaDeviceProp *device, const hd_grid_needs *grid,
                     hd_warps *warps, hd_error *error);

#endif
