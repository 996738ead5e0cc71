#include "plan/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/numbers.h"

/* A shorter launch is not worth a search: it takes the cores in turn, and leaves no gap. */
#define TINY_SECONDS 10e-6

enum { SPARE_GAPS = 64 };

static inline bool is_less(double a, double b)
{
    return a < b;
}

HD_DEFINE_HEAP(ends, double, is_less)

static uint32_t most_spans(const hd_timeline *timeline)
{
    return 2 * timeline->cores + SPARE_GAPS;
}

static void empty(hd_timeline *timeline)
{
    for (uint32_t core = 0; core < timeline->cores; core++)
        timeline->spans[core] = (hd_span){0, INFINITY};
    timeline->span_count = timeline->cores;
    timeline->late_s = 0;
}

bool hd_timeline_init(hd_timeline *timeline, uint32_t cores)
{
    *timeline = (hd_timeline){.cores = cores};
    timeline->spans = calloc(most_spans(timeline), sizeof *timeline->spans);
    if (timeline->spans)
        empty(timeline);
    return timeline->spans != NULL;
}

void hd_timeline_clear(hd_timeline *timeline)
{
    free(timeline->spans);
    free(timeline->ends.items);
}

hd_opening hd_timeline_find(const hd_timeline *timeline, double now_s, double ready_s,
                            double seconds)
{
    const double late_s = hd_timeline_lateness(timeline, now_s);
    const double from_s = HD_MAX(ready_s, now_s) - late_s;
    uint32_t best = timeline->soonest;
    double start_s = HD_MAX(timeline->spans[best].start_s, from_s);
    for (uint32_t i = 0; seconds >= TINY_SECONDS && i < timeline->span_count; i++) {
        const hd_span span = timeline->spans[i];
        const double here_s = HD_MAX(span.start_s, from_s);
        /* Among equals, the one that wastes least before it. */
        if (here_s + seconds <= span.end_s &&
            (here_s < start_s ||
             (here_s == start_s && span.start_s > timeline->spans[best].start_s))) {
            best = i;
            start_s = here_s;
        }
    }
    return (hd_opening){start_s + late_s, best};
}

/* Where there is no room, the gap that ends first makes way. */
static void add_gap(hd_timeline *timeline, hd_span gap)
{
    uint32_t at = timeline->span_count;
    if (at < most_spans(timeline)) {
        timeline->span_count++;
    } else {
        at = timeline->cores;
        for (uint32_t i = at + 1; i < timeline->span_count; i++)
            at = timeline->spans[i].end_s < timeline->spans[at].end_s ? i : at;
    }
    timeline->spans[at] = gap;
}

void hd_timeline_take(hd_timeline *timeline, double now_s, hd_opening opening, double seconds)
{
    const double late_s = hd_timeline_lateness(timeline, now_s);
    hd_span *spans = timeline->spans;
    const hd_span before = {HD_MAX(spans[opening.span].start_s, now_s - late_s),
                            opening.start_s - late_s};
    spans[opening.span].start_s = before.end_s + seconds;
    if (seconds < TINY_SECONDS) {
        const uint32_t next = timeline->soonest + 1 == timeline->cores ? 0 : timeline->soonest + 1;
        if (spans[next].start_s < spans[timeline->soonest].start_s)
            timeline->soonest = next;
        return;
    }
    for (uint32_t i = timeline->span_count; i-- > timeline->cores;)
        if (spans[i].end_s - HD_MAX(spans[i].start_s, now_s - late_s) < TINY_SECONDS)
            spans[i] = spans[--timeline->span_count];
    if (before.end_s - before.start_s >= TINY_SECONDS)
        add_gap(timeline, before);
    for (uint32_t core = 0; core < timeline->cores; core++)
        if (spans[core].start_s < spans[timeline->soonest].start_s)
            timeline->soonest = core;
}

void hd_timeline_expect(hd_timeline *timeline, double now_s, double end_s)
{
    timeline->late_s = hd_timeline_lateness(timeline, now_s);
    ends_push(timeline->ends.items, &timeline->ends.count, end_s - timeline->late_s);
}

double hd_timeline_complete(hd_timeline *timeline, double now_s)
{
    timeline->late_s = hd_timeline_lateness(timeline, now_s);
    now_s = fmax(now_s, ends_pop(timeline->ends.items, &timeline->ends.count) + timeline->late_s);
    if (timeline->ends.count == 0)
        empty(timeline);
    return now_s;
}
