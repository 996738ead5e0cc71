/* What the drivers that time heddle itself share. */
#ifndef HD_BENCH_TIMED_H
#define HD_BENCH_TIMED_H

#include <math.h>

#include "base/clock.h"
#include "bench/peer.h"
#include "heddle.h"

typedef void graph_builder(heddle_graph *graph, const void *subject);

/* From an empty graph to its destruction. NAN if it fails. */
static inline double graph_seconds(heddle *context, graph_builder *build, const void *subject)
{
    const double start = hd_now();
    heddle_graph *graph = heddle_graph_create(context);
    build(graph, subject);
    const heddle_status status = heddle_run(graph);
    heddle_graph_destroy(graph);
    return status == HEDDLE_OK ? hd_now() - start : NAN;
}

/* Prints the best of three runs in one context, divided by `units`. Gives the exit status. */
static inline int time_graph(const char *driver, graph_builder *build, const void *subject,
                             int units)
{
    enum { REPEATS = 3 };
    heddle *context = heddle_create();
    double best = INFINITY;
    for (int trial = 0; trial < REPEATS && !isnan(best); trial++) {
        const double seconds = graph_seconds(context, build, subject);
        best = seconds >= best ? best : seconds;
    }
    if (isnan(best))
        (void)fprintf(stderr, "%s: %s\n", driver, heddle_error(context));
    else if (heddle_rank(context) == 0)
        peer_print(best / units, "defaults");
    heddle_destroy(context);
    return isnan(best) ? 1 : 0;
}

#endif
