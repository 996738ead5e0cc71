#include "plan/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/heap.h"

static inline bool is_more_urgent(hd_queued a, hd_queued b)
{
    if (a.priority != b.priority)
        return a.priority > b.priority;
    if (a.path_s != b.path_s)
        return a.path_s > b.path_s;
    return a.cost_s != b.cost_s ? a.cost_s < b.cost_s : a.chain < b.chain;
}

static inline bool is_sooner(hd_queued a, hd_queued b)
{
    return a.ready_s != b.ready_s ? a.ready_s < b.ready_s : is_more_urgent(a, b);
}

HD_DEFINE_HEAP(urgent, hd_queued, is_more_urgent)
HD_DEFINE_HEAP(soon, hd_queued, is_sooner)

void hd_queue_clear(hd_queue *queue)
{
    free(queue->later.items);
    free(queue->ready.items);
    free(queue->run.items);
    free(queue->followers.items);
    *queue = (hd_queue){0};
}

static bool push_ready(hd_queue *queue, hd_queued item)
{
    hd_queued_list *run = &queue->run;
    if (queue->run_start > 0 && queue->run_start * 2 >= run->count) {
        run->count -= queue->run_start;
        memmove(run->items, run->items + queue->run_start, run->count * sizeof item);
        queue->run_start = 0;
    }
    if (run->count == 0 || !is_more_urgent(item, run->items[run->count - 1]))
        return hd_vector_push(run, item);
    if (!hd_vector_reserve(&queue->ready, 1))
        return false;
    urgent_push(queue->ready.items, &queue->ready.count, item);
    return true;
}

bool hd_queue_push(hd_queue *queue, hd_queued item)
{
    if (item.ready_s <= queue->horizon_s)
        return push_ready(queue, item);
    if (!hd_vector_reserve(&queue->later, 1))
        return false;
    soon_push(queue->later.items, &queue->later.count, item);
    return true;
}

bool hd_queue_push_follower(hd_queue *queue, hd_queued item)
{
    return hd_vector_push(&queue->followers, item);
}

bool hd_queue_advance(hd_queue *queue, double horizon_s)
{
    queue->horizon_s = horizon_s;
    while (queue->later.count && queue->later.items[0].ready_s <= horizon_s)
        if (!push_ready(queue, soon_pop(queue->later.items, &queue->later.count)))
            return false;
    return true;
}

static const hd_queued *top_follower(const hd_queue *queue)
{
    return queue->followers.count ? &queue->followers.items[queue->followers.count - 1] : NULL;
}

const hd_queued *hd_queue_peek(const hd_queue *queue)
{
    const hd_queued *first = queue->ready.count ? queue->ready.items : NULL;
    if (queue->run_start < queue->run.count &&
        (!first || is_more_urgent(queue->run.items[queue->run_start], *first)))
        first = &queue->run.items[queue->run_start];
    const hd_queued *follower = top_follower(queue);
    if (follower && (!first || follower->priority >= first->priority))
        return follower;
    return first || !queue->later.count ? first : queue->later.items;
}

hd_queued hd_queue_take(hd_queue *queue, const hd_queued *first)
{
    if (first == top_follower(queue))
        return queue->followers.items[--queue->followers.count];
    if (first == queue->ready.items)
        return urgent_pop(queue->ready.items, &queue->ready.count);
    if (first == queue->later.items)
        return soon_pop(queue->later.items, &queue->later.count);
    return queue->run.items[queue->run_start++];
}
