/* Times empty launches through heddle.h, with heddle's defaults.
 *
 *     launches independent|chain COUNT
 *
 * Prints the seconds per launch. Building, checking, planning and running the graph all count. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "bench/peer.h"
#include "heddle.h"

enum { REPEATS = 3 };

static double seconds_per_launch(heddle *context, bool chain, int count)
{
    const double start = hd_now();
    heddle_graph *graph = heddle_graph_create(context);
    heddle_array last = -1;
    for (int i = 0; i < count; i++)
        last = heddle_kernel(graph, NULL, "spin", chain && i > 0, &last);
    const heddle_status status = heddle_run(graph);
    heddle_graph_destroy(graph);
    return status == HEDDLE_OK ? (hd_now() - start) / count : NAN;
}

int main(int argc, char **argv)
{
    const int count = argc == 3 ? peer_count(argv[2]) : 0;
    const bool chain = count > 0 && strcmp(argv[1], "chain") == 0;
    if (count == 0 || (!chain && strcmp(argv[1], "independent") != 0)) {
        (void)fputs("usage: launches independent|chain COUNT\n", stderr);
        return 2;
    }
    heddle *context = heddle_create();
    double best = INFINITY;
    for (int trial = 0; trial < REPEATS && !isnan(best); trial++) {
        const double seconds = seconds_per_launch(context, chain, count);
        best = seconds >= best ? best : seconds;
    }
    if (isnan(best))
        (void)fprintf(stderr, "launches: %s\n", heddle_error(context));
    else
        peer_print(best, "defaults");
    heddle_destroy(context);
    return isnan(best) ? 1 : 0;
}
