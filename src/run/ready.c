#include "run/ready.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/spin.h"

#define EMPTY UINT64_MAX

/* A thief takes a share of a long queue, so that it need not come back for each tiny task. */
enum { LONG_QUEUE = 16, MOST_STOLEN = 64 };

typedef struct entry {
    uint64_t order;
    hd_task *task;
} entry;

static inline bool is_earlier(entry a, entry b)
{
    return a.order < b.order;
}

HD_DEFINE_HEAP(earliest, entry, is_earlier)

typedef struct hd_ready_queue {
    _Alignas(HD_CACHE_LINE) hd_spinlock lock;
    _Atomic uint64_t first; /* a hint to other threads: the first task's order, or EMPTY */
    size_t count;
    entry *heap;
} queue;

bool hd_ready_init(hd_ready *ready, uint32_t threads)
{
    hd_bell_init(&ready->bell);
    ready->queues = aligned_alloc(HD_CACHE_LINE, threads * sizeof(queue));
    if (!ready->queues)
        return false;
    for (; ready->count < threads; ready->count++)
        ready->queues[ready->count] = (queue){.first = EMPTY};
    return true;
}

void hd_ready_clear(hd_ready *ready)
{
    for (uint32_t i = 0; i < ready->count; i++)
        free(ready->queues[i].heap);
    free(ready->queues);
    hd_bell_clear(&ready->bell);
}

bool hd_ready_reserve(hd_ready *ready, size_t tasks)
{
    if (tasks <= ready->capacity)
        return true;
    const size_t capacity = HD_MAX(4 * tasks, 1024);
    for (uint32_t i = 0; i < ready->count; i++) {
        queue *q = &ready->queues[i];
        hd_lock(&q->lock);
        entry *heap = reallocarray(q->heap, capacity, sizeof *heap);
        if (heap)
            q->heap = heap;
        hd_unlock(&q->lock);
        if (!heap)
            return false;
    }
    ready->capacity = capacity;
    return true;
}

unsigned hd_ready_add(hd_ready *ready, uint32_t index, hd_task *tasks)
{
    queue *q = &ready->queues[index];
    unsigned count = 0;
    hd_lock(&q->lock);
    for (; tasks; tasks = tasks->next, count++)
        earliest_push(q->heap, &q->count, (entry){tasks->order, tasks});
    /* Sequentially consistent, as in hd_ready_sleep(): either a thread on its way to sleep sees
     * the tasks, or this sees that thread. */
    atomic_store(&q->first, q->heap[0].order);
    hd_unlock(&q->lock);
    return count;
}

static queue *earliest_queue(const hd_ready *ready, uint32_t thread, bool look_around)
{
    queue *best = NULL;
    uint64_t least = EMPTY;
    for (uint32_t i = 0, at = thread; i < ready->count; i++) {
        const uint64_t first = atomic_load(&ready->queues[at].first);
        if (first < least) {
            least = first;
            best = &ready->queues[at];
            if (!look_around)
                break;
        }
        at = at + 1 == ready->count ? 0 : at + 1;
    }
    return best;
}

static inline void unlock_after_taking(queue *q)
{
    /* Relaxed: taking tasks away needs to wake nobody. */
    atomic_store_explicit(&q->first, q->count ? q->heap[0].order : EMPTY, memory_order_relaxed);
    hd_unlock(&q->lock);
}

hd_task *hd_ready_take(hd_ready *ready, uint32_t thread, bool look_around)
{
    queue *own = &ready->queues[thread];
    queue *q = NULL;
    while ((q = earliest_queue(ready, thread, look_around))) {
        hd_task *stolen = NULL;
        hd_lock(&q->lock);
        hd_task *task = q->count ? earliest_pop(q->heap, &q->count).task : NULL;
        if (q != own && !look_around && q->count >= LONG_QUEUE)
            for (size_t count = 0; count < MOST_STOLEN && count < q->count; count++) {
                hd_task *leaf = q->heap[--q->count].task;
                leaf->next = stolen;
                stolen = leaf;
            }
        unlock_after_taking(q);
        if (stolen)
            hd_ready_push(ready, thread, stolen);
        if (task)
            return task;
    }
    return NULL;
}

hd_task *hd_ready_withdraw(hd_ready *ready, bool (*is_wanted)(const hd_task *task))
{
    hd_task *withdrawn = NULL;
    for (queue *q = ready->queues; q < ready->queues + ready->count; q++) {
        hd_lock(&q->lock);
        const size_t count = q->count;
        q->count = 0;
        for (size_t i = 0; i < count; i++) {
            const entry item = q->heap[i];
            if (is_wanted(item.task)) {
                item.task->next = withdrawn;
                withdrawn = item.task;
            } else {
                earliest_push(q->heap, &q->count, item);
            }
        }
        unlock_after_taking(q);
    }
    return withdrawn;
}

void hd_ready_sleep(hd_ready *ready, unsigned rings, double watch_seconds, double seconds)
{
    const bool first = atomic_fetch_add(&ready->sleepers, 1) == 0;
    if (!earliest_queue(ready, 0, false))
        hd_bell_wait(&ready->bell, rings, first ? watch_seconds : seconds);
    atomic_fetch_sub(&ready->sleepers, 1);
}
