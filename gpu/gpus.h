/* The state that the module's files share.
 *
 * Each GPU has two threads, bound near it, which make all the CUDA calls: so no caller's current
 * device ever changes. The driver starts launches and watches for their end. The saver copies
 * tiles to the host. One lock guards the queues and the records of where tiles lie; no CUDA call,
 * copy or callback is made under it. */
#ifndef HD_GPU_GPUS_H
#define HD_GPU_GPUS_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/vector.h"
#include "gpu/device.h"
#include "run/gpu_module.h"

/* Enough to have the next launch's tiles arrive in time. Whatever stays in the queue can still be
 * overtaken, and holds no memory. */
enum { HD_FLIGHTS_PER_LANE = 3, HD_MAX_FLIGHTS = HD_FLIGHTS_PER_LANE * HD_MAX_LANES };

typedef struct hd_gpu hd_gpu;
typedef struct hd_replica hd_replica;
typedef struct hd_resident hd_resident;

/* A piece of device memory: a block's copy on one GPU, or a launch's scratch. */
struct hd_replica {
    hd_gpu *gpu;
    hd_resident *owner; /* NULL for scratch */
    void *data;
    size_t bytes;
    uint32_t users;
    bool arriving;                /* its upload may not have ended */
    TAILQ_ENTRY(hd_replica) link; /* with no users, it is idle or dropped */
};

/* A block that is host_stale has one replica. */
struct hd_resident {
    hd_block *block;
    hd_replica *on[HD_MAX_GPUS];
    bool saving; /* a saver has it in hand or in its queue */
    bool save_failed;
    TAILQ_ENTRY(hd_resident) link;
};

typedef struct hd_queued {
    int priority;
    uint64_t order;
    hd_work *work;
} hd_queued;

struct hd_gpu {
    hd_executor executor; /* first, so that it leads to the GPU */
    hd_gpus *all;
    size_t index;
    hd_gpu_info info;
    hd_device_state device; /* the driver's, but for the saver's `download` */
    pthread_t driver;
    bool has_driver;
    uint64_t first_room; /* what was free once it had opened */

    pthread_cond_t wake_driver, wake_saver;
    bool opened, woken;
    HD_VECTOR(hd_queued) queue;               /* a heap */
    const hd_work *under_way[HD_MAX_FLIGHTS]; /* with gaps */
    TAILQ_HEAD(, hd_replica) idle;            /* the least recently used first */
    TAILQ_HEAD(, hd_replica) dropped;         /* for the driver to free */
    TAILQ_HEAD(, hd_resident) to_save;
};

struct hd_gpus {
    hd_gpu_host host;
    hd_libraries libraries;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* a GPU has opened, or a save has ended */
    bool closing;
    /* Both relaxed: they may change between any two launches. */
    _Atomic hd_strategy strategy;
    atomic_bool observes;
    /* After a sticky error no GPU of the process works. `failure` is then constant. */
    atomic_bool broken;
    hd_error failure;
    hd_error save_failure; /* the latest */
    size_t count;
    hd_gpu gpu[];
};

static inline void hd_gpus_lock(hd_gpus *gpus)
{
    pthread_mutex_lock(&gpus->lock);
}

static inline void hd_gpus_unlock(hd_gpus *gpus)
{
    pthread_mutex_unlock(&gpus->lock);
}

static inline hd_strategy hd_gpus_strategy(hd_gpus *gpus)
{
    return atomic_load_explicit(&gpus->strategy, memory_order_relaxed);
}

/* These two need the lock. */
void hd_gpu_wake(hd_gpu *gpu);
void hd_gpus_wake(hd_gpus *gpus);

/* Fails every launch from here on. `cause` becomes the failure that they get: the first one's. */
void hd_gpu_break(hd_gpu *gpu, hd_error *cause);

/* False, with the failure, once they are broken. */
bool hd_gpus_working(hd_gpus *gpus, hd_error *error);

/* Binds the calling thread near the GPU, and makes that its current device. */
bool hd_gpu_adopt_thread(hd_gpu *gpu, hd_error *error);

#endif
