/* Brings values that are only on a GPU to the host: for the worker, for another GPU, or to make
 * room. */
#ifndef HD_GPU_SAVER_H
#define HD_GPU_SAVER_H

#include "gpu/gpus.h"

/* A saver's thread, which takes its hd_gpu and runs until the GPUs close. */
void *hd_saver_main(void *argument);

/* Sees to it that a host_stale block is being saved; every waiting thread is woken when that has
 * ended. False if the last attempt failed. It needs the lock. */
bool hd_ask_to_save(hd_gpus *gpus, hd_block *block, hd_error *error);

/* The module's `fetch`. */
bool hd_gpu_fetch(hd_gpus *gpus, hd_block *block, hd_error *error);

/* Relaxed: the module changes these two fields, and reads them, only under the lock. */
static inline bool hd_is_stale(hd_block *block)
{
    return atomic_load_explicit(&block->host_stale, memory_order_relaxed);
}

static inline hd_resident *hd_resident_of(hd_block *block)
{
    return atomic_load_explicit(&block->resident, memory_order_relaxed);
}

#endif
