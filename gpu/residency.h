/* Which tiles lie on which GPU. A tile stays after its launch, until it is forgotten, written
 * elsewhere, or the least recently used one when room is needed. Each function takes the lock. */
#ifndef HD_GPU_RESIDENCY_H
#define HD_GPU_RESIDENCY_H

#include "gpu/gpus.h"

/* HD_LATER: ask again once a launch or a save has ended. HD_NO_ROOM: a failure, because the
 * launch does not fit even by itself. */
typedef enum hd_progress { HD_READY, HD_LATER, HD_FAILED, HD_NO_ROOM } hd_progress;

enum {
    HD_NEEDS_VALUE = 1,
    HD_WILL_WRITE = 2 /* the GPU's replica becomes the only one */
};

/* What a launch asks for. */
typedef struct hd_request {
    hd_block *block; /* NULL for scratch */
    size_t bytes;    /* not 0 */
    unsigned access;
    cudaStream_t stream; /* the launch's */
    bool is_alone;       /* no other launch holds memory here, so waiting would not help */
} hd_request;

/* For the GPU's driver. The replica stays where it is until it is released. */
hd_progress hd_acquire(hd_gpu *gpu, const hd_request *request, hd_replica **replica,
                       hd_error *error);

/* Makes an acquired replica, which was asked for with HD_WILL_WRITE, the only one of `heir`. Its
 * former owner's value is given up. */
hd_progress hd_inherit(hd_replica *replica, hd_block *heir, hd_error *error);

/* After the launch has ended on the device. `written` are the blocks whose values it made. */
void hd_release(hd_gpu *gpu, hd_replica *const *replicas, size_t count, hd_block *const *written,
                size_t written_count);

/* For the GPU's driver: gives the memory of dropped replicas back to the pool. */
void hd_free_dropped(hd_gpu *gpu);

/* The module's `holders` and `forget`. */
uint32_t hd_gpu_holders(hd_gpus *gpus, hd_block *block);
void hd_gpu_forget(hd_gpus *gpus, hd_block *block);

#endif
