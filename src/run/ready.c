#include "run/ready.h"

#include <stdlib.h>

#include "base/clock.h"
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
    pthread_mutex_init(&ready->sleep_lock, NULL);
    pthread_cond_init(&ready->woken, NULL);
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
    pthread_cond_destroy(&ready->woken);
    pthread_mutex_destroy(&ready->sleep_lock);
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

static void publish_and_unlock(queue *q)
{
    atomic_store_explicit(&q->first, q->count ? q->heap[0].order : EMPTY, memory_order_relaxed);
    hd_unlock(&q->lock);
}

void hd_ready_wake_one(hd_ready *ready)
{
    /* With the fence in hd_ready_sleep(): either the sleeper sees the task, or this sees it. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&ready->sleepers, memory_order_relaxed) == 0)
        return;
    pthread_mutex_lock(&ready->sleep_lock);
    pthread_mutex_unlock(&ready->sleep_lock);
    pthread_cond_signal(&ready->woken);
}

static void push_all(hd_ready *ready, queue *q, const entry *entries, size_t count)
{
    hd_lock(&q->lock);
    for (size_t i = 0; i < count; i++)
        earliest_push(q->heap, &q->count, entries[i]);
    publish_and_unlock(q);
    hd_ready_wake_one(ready);
}

void hd_ready_push(hd_ready *ready, uint32_t index, hd_task *task)
{
    push_all(ready, &ready->queues[index], &(entry){task->order, task}, 1);
}

static queue *earliest_queue(const hd_ready *ready, uint32_t thread, bool look_around)
{
    queue *best = NULL;
    uint64_t least = EMPTY;
    for (uint32_t i = 0, at = thread; i < ready->count; i++) {
        const uint64_t first = atomic_load_explicit(&ready->queues[at].first, memory_order_relaxed);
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

hd_task *hd_ready_take(hd_ready *ready, uint32_t thread, bool look_around)
{
    queue *own = &ready->queues[thread];
    queue *q = NULL;
    while ((q = earliest_queue(ready, thread, look_around))) {
        entry stolen[MOST_STOLEN];
        size_t count = 0;
        hd_lock(&q->lock);
        hd_task *task = q->count ? earliest_pop(q->heap, &q->count).task : NULL;
        if (q != own && !look_around && q->count >= LONG_QUEUE)
            while (count < MOST_STOLEN && count < q->count)
                stolen[count++] = q->heap[--q->count];
        publish_and_unlock(q);
        if (count)
            push_all(ready, own, stolen, count);
        if (task)
            return task;
    }
    return NULL;
}

void hd_ready_sleep(hd_ready *ready, double watch_seconds, double seconds)
{
    pthread_mutex_lock(&ready->sleep_lock);
    const bool first = atomic_fetch_add_explicit(&ready->sleepers, 1, memory_order_relaxed) == 0;
    atomic_thread_fence(memory_order_seq_cst);
    if (!ready->closed && !earliest_queue(ready, 0, false)) {
        const struct timespec until = hd_timespec(hd_now() + (first ? watch_seconds : seconds));
        pthread_cond_clockwait(&ready->woken, &ready->sleep_lock, CLOCK_MONOTONIC, &until);
    }
    atomic_fetch_sub_explicit(&ready->sleepers, 1, memory_order_relaxed);
    pthread_mutex_unlock(&ready->sleep_lock);
}

void hd_ready_close(hd_ready *ready)
{
    pthread_mutex_lock(&ready->sleep_lock);
    ready->closed = true;
    pthread_mutex_unlock(&ready->sleep_lock);
    pthread_cond_broadcast(&ready->woken);
}
