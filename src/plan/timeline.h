/* When a node's cores are predicted to be free, gaps between booked launches included.
 *
 * Completions keep it true. The k-th completion is held against the k-th predicted end, whichever
 * launch that was, so that a worker's own order does not count as an error. A node that other
 * nodes' completions overtake is late, and its whole timeline moves by that much. */
#ifndef HD_PLAN_TIMELINE_H
#define HD_PLAN_TIMELINE_H

#include <stdint.h>

#include "plan/commands.h"

/* Completions travel in batches, so a node that seems this far behind need not be. */
#define HD_REPORTING_SECONDS (4 * HD_BATCH_SECONDS)

typedef struct hd_span {
    double start_s, end_s;
} hd_span;

/* Its own times are `late_s` behind those that its functions take and give. */
typedef struct hd_timeline {
    uint32_t cores;
    uint32_t span_count; /* one endless span for each core, and then the gaps */
    uint32_t soonest;    /* a core that is about the first to be free */
    hd_span *spans;
    HD_VECTOR(double) ends; /* a heap, with one for each booked launch */
    double late_s;
} hd_timeline;

typedef struct hd_opening {
    double start_s;
    uint32_t span;
} hd_opening;

/* False when out of memory. */
bool hd_timeline_init(hd_timeline *timeline, uint32_t cores);
void hd_timeline_clear(hd_timeline *timeline);

static inline double hd_timeline_lateness(const hd_timeline *timeline, double now_s)
{
    const double overdue_s =
        timeline->ends.count ? now_s - HD_REPORTING_SECONDS - timeline->ends.items[0] : 0;
    return overdue_s > timeline->late_s ? overdue_s : timeline->late_s;
}

/* When a core has run all that is booked on it. */
static inline double hd_timeline_free_at(const hd_timeline *timeline, double now_s)
{
    const double free_s =
        timeline->spans[timeline->soonest].start_s + hd_timeline_lateness(timeline, now_s);
    return free_s > now_s ? free_s : now_s;
}

/* The first opening of `seconds` from `ready_s` on. */
hd_opening hd_timeline_find(const hd_timeline *timeline, double now_s, double ready_s,
                            double seconds);

/* Takes an opening that was just found. */
void hd_timeline_take(hd_timeline *timeline, double now_s, hd_opening opening, double seconds);

/* Expects one more completion at `end_s`. There must be room in `ends`. */
void hd_timeline_expect(hd_timeline *timeline, double now_s, double end_s);

/* Gives the time that it now is. */
double hd_timeline_complete(hd_timeline *timeline, double now_s);

#endif
