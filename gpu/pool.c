#include "gpu/pool.h"

#include "base/numbers.h"

#define MOST_HEADROOM ((uint64_t)1 << 30)

static bool measure_budget(hd_gpu_pool *pool, hd_error *error)
{
    size_t available = 0, total = 0;
    if (!HD_CUDA(error, cudaMemGetInfo, &available, &total))
        return false;
    pool->reach = pool->used + available;
    pool->brim = pool->reach - HD_MIN(pool->reach / 32, MOST_HEADROOM / 4);
    pool->budget = pool->reach - HD_MIN(pool->reach / 8, MOST_HEADROOM);
    return true;
}

bool hd_gpu_pool_open(hd_gpu_pool *pool, int ordinal, hd_error *error)
{
    /* Not the device's default pool, which belongs to the program that we are part of. */
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = ordinal}};
    /* Otherwise each wait for the device gives the free memory back to the system. */
    uint64_t kept_bytes = UINT64_MAX;
    return HD_CUDA(error, cudaStreamCreateWithFlags, &pool->stream, cudaStreamNonBlocking) &&
           HD_CUDA(error, cudaMemPoolCreate, &pool->memory, &properties) &&
           HD_CUDA(error, cudaMemPoolSetAttribute, pool->memory, cudaMemPoolAttrReleaseThreshold,
                   &kept_bytes) &&
           measure_budget(pool, error);
}

void hd_gpu_pool_close(hd_gpu_pool *pool)
{
    if (pool->stream)
        (void)cudaStreamDestroy(pool->stream);
    if (pool->memory)
        (void)cudaMemPoolDestroy(pool->memory);
}

static bool try_to_take(hd_gpu_pool *pool, size_t bytes, cudaStream_t stream, void **data,
                        hd_error *error)
{
    const cudaError_t status = cudaMallocFromPoolAsync(data, bytes, pool->memory, stream);
    if (status == cudaSuccess)
        pool->used += bytes;
    else
        *data = NULL;
    return status == cudaErrorMemoryAllocation ||
           hd_cuda_ok(status, "cudaMallocFromPoolAsync", error);
}

bool hd_gpu_pool_take(hd_gpu_pool *pool, size_t bytes, cudaStream_t stream, void **data,
                      hd_error *error)
{
    if (!try_to_take(pool, bytes, stream, data, error))
        return false;
    /* Frees may be pending, the pool may be in pieces, or another program may have moved in. */
    return *data || (HD_CUDA(error, cudaStreamSynchronize, pool->stream) &&
                     HD_CUDA(error, cudaMemPoolTrimTo, pool->memory, 0) &&
                     measure_budget(pool, error) && try_to_take(pool, bytes, stream, data, error));
}

/* It fails only on a broken device, which the next launch finds out too. */
void hd_gpu_pool_give_back(hd_gpu_pool *pool, void *data, size_t bytes)
{
    (void)cudaFreeAsync(data, pool->stream);
    pool->used -= bytes;
}
