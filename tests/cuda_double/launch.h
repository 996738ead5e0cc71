/* What cudaLaunchKernel() is given in place of a device function. */
#ifndef HD_TESTS_CUDA_DOUBLE_LAUNCH_H
#define HD_TESTS_CUDA_DOUBLE_LAUNCH_H

#include <stddef.h>
#include <stdint.h>

typedef struct cd_kernel {
    const char *name;
    size_t args_bytes; /* of its one parameter */
    void (*run_thread)(const void *args, int64_t index, int64_t count);
    void (*start_grid)(void);
    size_t words; /* where not 0, it has this many parameters of 8 bytes instead */
} cd_kernel;

#endif
