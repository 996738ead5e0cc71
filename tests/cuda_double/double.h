/* A double of the CUDA runtime, cuBLAS and cuSOLVER, which grants only what they promise.
 *
 * Work runs as late as it may, in a seeded random order, on whichever thread waits or polls.
 * Device memory faults on the host, starts as NaN and runs out. What the real libraries refuse
 * gives their status; what they leave undefined aborts. docs/gpu.md lists the environment
 * variables that set it up. This header is what tests can ask of it besides. */
#ifndef HD_TESTS_CUDA_DOUBLE_H
#define HD_TESTS_CUDA_DOUBLE_H

#include <stdbool.h>
#include <stdint.h>

enum { CUDA_DOUBLE_MAX_DEVICES = 16, CUDA_DOUBLE_PRIORITIES = 6 };

typedef struct cuda_double_counts {
    uint64_t calls;
    uint64_t uploaded_bytes, downloaded_bytes, copied_bytes;
    int64_t live_objects; /* allocations, pools, streams, events and handles */
    uint64_t kernels_on[CUDA_DOUBLE_MAX_DEVICES];
    uint64_t kernels_at[CUDA_DOUBLE_PRIORITIES]; /* by their stream's urgency, the laziest first */
    uint32_t last_groups, last_group_threads;
} cuda_double_counts;

#pragma GCC visibility push(default)

/* Reads the environment again, and clears the counts and a sticky error. Nothing may be open. */
void cuda_double_restart(void);

cuda_double_counts cuda_double_count(void);

/* "NAME:N": the Nth call of that function from now fails, once. The name * matches any. */
void cuda_double_fail_call(const char *which);

/* "NAME:N": the Nth kernel or call of that name to run from now causes a sticky error. */
void cuda_double_fault(const char *which);

/* While it is paused, polling makes no progress. Waiting still does. */
void cuda_double_pause(bool paused);

/* Another program takes all of a device's free memory but `left` bytes. */
void cuda_double_crowd(int device, uint64_t left);

#pragma GCC visibility pop

#endif
