/* The priority queue of chains whose next launch can be planned. All zeros is an empty one.
 *
 * Planning runs ahead of execution, so a launch is queued before its inputs exist. It competes by
 * priority only from when they are predicted to; until then it would just block the window. */
#ifndef HD_PLAN_QUEUE_H
#define HD_PLAN_QUEUE_H

#include <stdint.h>

#include "base/vector.h"

typedef struct hd_queued {
    double ready_s; /* when its inputs are predicted to exist */
    float path_s;   /* the longest remaining path, with the launch itself */
    float cost_s;   /* time and size in one */
    uint32_t priority;
    uint32_t chain; /* chains are numbered by their kernels' order, so this stands for the id */
} hd_queued;

typedef HD_VECTOR(hd_queued) hd_queued_list;

typedef struct hd_queue {
    hd_queued_list later; /* a heap by ready_s */
    hd_queued_list ready; /* a heap by priority */
    /* Ready ones that arrived in priority order, as most do, and so need no heap. */
    hd_queued_list run;
    size_t run_start;
    hd_queued_list followers; /* a stack */
    double horizon_s;
} hd_queue;

void hd_queue_clear(hd_queue *queue);

/* Each is false when out of memory. */
bool hd_queue_push(hd_queue *queue, hd_queued item);
/* Goes before all else of its priority, to use a tile while that is still in the cache. */
bool hd_queue_push_follower(hd_queue *queue, hd_queued item);
/* Lets all that is ready by `horizon_s` compete. */
bool hd_queue_advance(hd_queue *queue, double horizon_s);

/* The first by priority class, longest path, least cost and least chain; or where none is ready,
 * the one that will be first. NULL when empty. */
const hd_queued *hd_queue_peek(const hd_queue *queue);
/* Takes what hd_queue_peek() has just given. */
hd_queued hd_queue_take(hd_queue *queue, const hd_queued *first);

#endif
