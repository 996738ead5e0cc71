/* What the tests' module has in place of gpu/kernels.cu and gpu/library_files.c: the same device
 * code compiled for the host, and the double's name for both libraries. */
#include "base/clock.h"
#include "gpu/libraries.h"
#include "tests/cuda_double/launch.h"

#include <stdbool.h>

const char hd_cublas_file[] = "libcuda-double.so";
const char hd_cusolver_file[] = "libcuda-double.so";
const char hd_driver_file[] = "libcuda-double.so";
const char hd_cupti_file[] = "libcuda-double.so";

/* The double runs one thread at a time. */
static double grid_start_s;
static bool thread_is_new;

static void start_grid(void)
{
    grid_start_s = hd_now();
}

#define HD_KERNEL_ENTRY(name, type)                                                                \
    static void name##_thread(const void *args, int64_t index, int64_t count)                      \
    {                                                                                              \
        thread_is_new = true;                                                                      \
        name##_body(args, (hd_thread){index, count});                                              \
    }                                                                                              \
    const void *const name = &(const cd_kernel){#name, sizeof(type), name##_thread, start_grid, 0};

#include "gpu/kernels.h"

void hd_atomic_min(unsigned long long *least, unsigned long long value)
{
    if (value < *least)
        *least = value;
}

/* All threads seem to have started together, so a grid that waits takes as long as one thread. */
uint64_t hd_device_nanoseconds(void)
{
    const double seconds = thread_is_new ? grid_start_s : hd_now();
    thread_is_new = false;
    return (uint64_t)(seconds * 1e9);
}
