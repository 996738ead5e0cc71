#ifndef HD_RUN_GPU_LOADER_H
#define HD_RUN_GPU_LOADER_H

#include "run/gpu_module.h"

/* Loads the file that HEDDLE_GPU_MODULE names, or else the module that came with this build.
 * It stays loaded, as the CUDA runtime needs. */
bool hd_gpu_module_load(const hd_gpu_module **module, hd_error *error);

#endif
