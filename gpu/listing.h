/* Finds the GPUs, without making a context on any or loading cuBLAS. */
#ifndef HD_GPU_LISTING_H
#define HD_GPU_LISTING_H

#include "run/topology.h"

/* The module's `list`. */
bool hd_list_gpus(hd_gpu_info *gpus, size_t *count, hd_error *error);

#endif
