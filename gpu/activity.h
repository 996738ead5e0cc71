/* The grids that cuBLAS and cuSOLVER really launch, from CUPTI's activity records. */
#ifndef HD_GPU_ACTIVITY_H
#define HD_GPU_ACTIVITY_H

#include "gpu/tally.h"

/* Marks the calling thread's launches from here on. 0 where there is no CUPTI. */
uint64_t hd_activity_begin(void);
void hd_activity_end(void);

/* Once the marked launches have ended: the longest one's warps, or zeros if it has no record. */
hd_warps hd_activity_warps(uint64_t mark, const struct cudaDeviceProp *device);

#endif
