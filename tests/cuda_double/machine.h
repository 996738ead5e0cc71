/* What the double's files share. One lock guards all of it. */
#ifndef HD_TESTS_CUDA_DOUBLE_MACHINE_H
#define HD_TESTS_CUDA_DOUBLE_MACHINE_H

#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#pragma GCC visibility pop

#include "base/error.h"
#include "tests/cuda_double/double.h"

typedef struct cd_machine {
    int device_count;
    int capability;  /* 90 for compute capability 9.0 */
    uint64_t memory; /* of each device */
    uint64_t crowd;  /* what another program takes of it just before the first tile comes */
    int registers;   /* of each thread of every kernel */
    uint64_t speed_percent, link_bytes_per_s; /* 0: whatever the host gives */
    uint64_t used[CUDA_DOUBLE_MAX_DEVICES];
    bool paused;
    cudaError_t sticky;
    cuda_double_counts counts;
} cd_machine;

extern cd_machine cd;
extern _Thread_local int cd_current_device;

/* Takes the lock, and gives the sticky or injected error that the call must return. */
cudaError_t cd_enter(const char *function);
void cd_leave(const cudaError_t *entered);

/* Starts a function of the API, and holds the lock until it returns. After a failure, a function
 * that destroys something still does so: tests can then count leaks after any failure. */
#define CD_ENTER(status)                                                                           \
    const cudaError_t status __attribute__((cleanup(cd_leave))) = cd_enter(__func__)

#define CD_ENTER_OR(failure)                                                                       \
    CD_ENTER(entered);                                                                             \
    if (entered != cudaSuccess)                                                                    \
    return failure

#define CD_ENTER_RUNTIME() CD_ENTER_OR(entered)

_Noreturn void cd_abort(const char *format, ...) HD_PRINTF(1);

/* From 0 to `limit` - 1. */
uint64_t cd_random(uint64_t limit);

/* Whether running this now is the injected fault. */
bool cd_is_fault(const char *name);

/* Zeroed memory for something that the caller must destroy. */
void *cd_new_object(size_t bytes);
void cd_delete_object(void *object);

#endif
