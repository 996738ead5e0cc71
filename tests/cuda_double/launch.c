/* Runs a kernel's threads one after another, from a random one and in a random direction. */
#include "tests/cuda_double/launch.h"

#include <stdalign.h>
#include <string.h>

#include "tests/cuda_double/stream.h"

enum { MOST_GROUP_THREADS = 1024, MOST_ARGS_BYTES = 4096 };

typedef struct launch {
    const cd_kernel *kernel;
    int64_t threads;
    alignas(max_align_t) char args[MOST_ARGS_BYTES];
} launch;

static void run_grid(const void *args)
{
    const launch *grid = args;
    const int64_t count = grid->threads, stride = cd_random(2) ? 1 : count - 1;
    int64_t index = (int64_t)cd_random((uint64_t)count);
    grid->kernel->start_grid();
    for (int64_t i = 0; i < count; i++, index = (index + stride) % count)
        grid->kernel->run_thread(grid->args, index, count);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    CD_ENTER_RUNTIME();
    if (!func)
        return cudaErrorInvalidDeviceFunction;
    *attr = (struct cudaFuncAttributes){.maxThreadsPerBlock = MOST_GROUP_THREADS,
                                        .numRegs = cd.registers};
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    CD_ENTER_RUNTIME();
    const cd_kernel *kernel = func;
    if (gridDim.y != 1 || gridDim.z != 1 || blockDim.y != 1 || blockDim.z != 1 || sharedMem != 0)
        cd_abort("%s: only one dimension, with no shared memory, is modelled", kernel->name);
    if (cd_device_of(stream) != cd_current_device)
        return cudaErrorInvalidResourceHandle;
    if (gridDim.x == 0 || gridDim.x > INT32_MAX || blockDim.x == 0 ||
        blockDim.x > MOST_GROUP_THREADS || kernel->args_bytes > MOST_ARGS_BYTES)
        return cudaErrorInvalidConfiguration;

    launch grid = {.kernel = kernel, .threads = (int64_t)gridDim.x * blockDim.x};
    for (size_t i = 0; i < kernel->words; i++)
        memcpy(grid.args + i * sizeof(uint64_t), args[i], sizeof(uint64_t));
    if (kernel->words == 0)
        memcpy(grid.args, args[0], kernel->args_bytes);
    /* It may touch this device's allocations that its arguments point into. The rest faults. */
    cd_work work = {.name = kernel->name, .run = run_grid, .is_guessed = true};
    for (size_t at = 0; at + sizeof(void *) <= kernel->args_bytes; at += sizeof(void *)) {
        const void *word = NULL;
        memcpy(&word, grid.args + at, sizeof word);
        (void)cd_uses(&work, word, 1, cd_current_device);
    }
    cd_enqueue(stream, &work, &grid, offsetof(launch, args) + kernel->args_bytes);
    cd_count_kernel(stream);
    cd.counts.last_groups = gridDim.x;
    cd.counts.last_group_threads = blockDim.x;
    return cudaSuccess;
}
