/* One device's memory for tiles, from CUDA's stream-ordered allocator: unlike cudaFree(), it never
 * stalls the device. One thread at a time may use it. */
#ifndef HD_GPU_POOL_H
#define HD_GPU_POOL_H

#include "gpu/status.h"

typedef struct hd_gpu_pool {
    cudaMemPool_t memory;
    cudaStream_t stream;  /* for frees; no copy or kernel ever holds it up */
    uint64_t used, reach; /* the second adds what is free */
    /* What it should keep to. The rest is left to the libraries, which load code as they go. */
    uint64_t budget;
    uint64_t brim; /* the same, leaving them as little as will do */
} hd_gpu_pool;

/* On the current device, from all zeros. After a failure it still needs closing. */
bool hd_gpu_pool_open(hd_gpu_pool *pool, int ordinal, hd_error *error);
void hd_gpu_pool_close(hd_gpu_pool *pool);

/* Memory that `stream` may use at once, and others after an event. It is no failure that the
 * device is full: `data` is then NULL, and the budget is what there turned out to be. */
bool hd_gpu_pool_take(hd_gpu_pool *pool, size_t bytes, cudaStream_t stream, void **data,
                      hd_error *error);

/* All work on the memory must have ended. */
void hd_gpu_pool_give_back(hd_gpu_pool *pool, void *data, size_t bytes);

#endif
