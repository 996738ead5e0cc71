/* The tasks that CPU threads can run now. Each thread has a queue, and steals from the others. */
#ifndef HD_RUN_READY_H
#define HD_RUN_READY_H

#include "base/bell.h"
#include "run/task.h"

typedef struct hd_ready {
    struct hd_ready_queue *queues;
    uint32_t count;
    size_t capacity;

    _Alignas(HD_CACHE_LINE) atomic_uint sleepers;
    _Alignas(HD_CACHE_LINE) hd_bell bell;
} hd_ready;

/* False when out of memory; it must be cleared all the same. */
bool hd_ready_init(hd_ready *ready, uint32_t threads);
void hd_ready_clear(hd_ready *ready);

/* Lets every queue hold this many tasks, so that pushing cannot fail. One thread at a time. */
bool hd_ready_reserve(hd_ready *ready, size_t tasks);

/* Any thread may add a list of tasks to any queue. It must then wake threads for as many. */
unsigned hd_ready_add(hd_ready *ready, uint32_t index, hd_task *tasks);

static inline void hd_ready_wake(hd_ready *ready, unsigned tasks)
{
    /* Sequentially consistent: see hd_ready_add(). */
    if (tasks > 0 && atomic_load(&ready->sleepers) > 0)
        hd_bell_ring(&ready->bell, tasks);
}

static inline void hd_ready_push(hd_ready *ready, uint32_t index, hd_task *tasks)
{
    hd_ready_wake(ready, hd_ready_add(ready, index, tasks));
}

/* The first task of the thread's own queue, or of all queues where that is empty or `look_around`
 * is set. Looking costs a cache miss for each queue, which tiny launches cannot afford. */
hd_task *hd_ready_take(hd_ready *ready, uint32_t thread, bool look_around);

/* Takes the tasks that `is_wanted` out of all queues, as a list. It looks at every one. */
hd_task *hd_ready_withdraw(hd_ready *ready, bool (*is_wanted)(const hd_task *task));

/* Sleeps until there may be a task, until the bell has more than `rings`, or for `seconds`. The
 * first thread to sleep keeps watch, and sleeps only for `watch_seconds`. */
void hd_ready_sleep(hd_ready *ready, unsigned rings, double watch_seconds, double seconds);

#endif
