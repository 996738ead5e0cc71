/* Host memory for tiles. Any thread may use it.
 *
 * Large tiles are carved from huge pages that belong to one NUMA node, by first touch. They are
 * kept for reuse, last freed first, since fresh pages cost more than most passes over them. */
#ifndef HD_RUN_POOL_H
#define HD_RUN_POOL_H

#include <stddef.h>
#include <stdint.h>

typedef struct hd_pool hd_pool;

/* It keeps no freed memory beyond `budget` bytes in all. NULL when out of memory. */
hd_pool *hd_pool_create(uint32_t numa_nodes, uint64_t budget);
void hd_pool_destroy(hd_pool *pool);

/* Aligned to a cache line, with any contents. NULL when out of memory. */
void *hd_pool_take(hd_pool *pool, size_t bytes, uint32_t numa);
void hd_pool_give(hd_pool *pool, void *memory, size_t bytes, uint32_t numa);

/* The most bytes that were in use at once since the last call. */
uint64_t hd_pool_take_peak(hd_pool *pool);

#endif
