/* How device code is written: in the part of C that nvcc takes too, with threads that do not
 * depend on each other's progress. The tests can then run the very same bodies on the host.
 *
 * Host files include a kernel's header for its arguments and its name. kernels.cu includes them
 * all, and defines HD_KERNEL_ENTRY to make an entry point for each. */
#ifndef HD_GPU_KERNEL_H
#define HD_GPU_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define HD_ON_DEVICE static __device__ __forceinline__
#define HD_SHARED_NAME extern "C"

HD_ON_DEVICE void hd_atomic_min(unsigned long long *least, unsigned long long value)
{
    atomicMin(least, value);
}

HD_ON_DEVICE uint64_t hd_device_nanoseconds(void)
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
#else
#define HD_ON_DEVICE static inline __attribute__((unused))
#define HD_SHARED_NAME extern

/* Whatever runs the bodies on the host supplies these. */
void hd_atomic_min(unsigned long long *least, unsigned long long value);
uint64_t hd_device_nanoseconds(void);
#endif

#ifndef HD_KERNEL_ENTRY
#define HD_KERNEL_ENTRY(name, type)
#endif

/* A thread's place in a one-dimensional grid of `count`. */
typedef struct hd_thread {
    int64_t index, count;
} hd_thread;

/* Starts a kernel, whose body sees `args` and `thread`. `name` is what hd_gpu_lane_launch() takes.
 */
#define HD_KERNEL(name, type)                                                                      \
    HD_SHARED_NAME const void *const(name);                                                        \
    HD_ON_DEVICE void name##_body(const type *args, hd_thread thread);                             \
    HD_KERNEL_ENTRY(name, type)                                                                    \
    HD_ON_DEVICE void name##_body(const type *args, hd_thread thread)

/* What a launch found wrong on the device. Every bit starts as 1. */
typedef struct hd_finding {
    unsigned long long first; /* the least index at fault, or HD_NO_FAULT */
    int info;                 /* cuSOLVER's */
    double values[2];
} hd_finding;

#define HD_NO_FAULT (~0ULL)

/* Elements of f32 (`single`) or f64. */
typedef struct hd_elements {
    void *data;
    bool single;
} hd_elements;

HD_ON_DEVICE double hd_load(hd_elements from, int64_t at)
{
    return from.single ? ((const float *)from.data)[at] : ((const double *)from.data)[at];
}

HD_ON_DEVICE void hd_put(hd_elements to, int64_t at, double value)
{
    if (to.single)
        ((float *)to.data)[at] = (float)value;
    else
        ((double *)to.data)[at] = value;
}

typedef struct hd_matrix {
    hd_elements elements;
    int64_t rows, columns, pitch;
} hd_matrix;

HD_ON_DEVICE double hd_entry(const hd_matrix *matrix, int64_t row, int64_t column)
{
    return hd_load(matrix->elements, row * matrix->pitch + column);
}

HD_ON_DEVICE void hd_set_entry(const hd_matrix *matrix, int64_t row, int64_t column, double value)
{
    hd_put(matrix->elements, row * matrix->pitch + column, value);
}

#endif
