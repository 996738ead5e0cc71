/* CUDA loads code when it is first used, which takes long, may wait for running kernels, and needs
 * memory that tiles may have taken by then. These use it as a GPU opens. */
#ifndef HD_GPU_WARMING_H
#define HD_GPU_WARMING_H

#include "gpu/lane.h"

/* Loads every kernel of heddle's onto the current device. */
bool hd_warm_kernels(hd_error *error);

/* Makes the lane's libraries load their commonest code and take their workspaces. */
bool hd_warm_libraries(const hd_gpu_lane *lane, hd_error *error);

#endif
