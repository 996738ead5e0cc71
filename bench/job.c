/* Times a job as a peer's driver times its routine: the best of three runs in one process, so that
 * neither side pays for the first touch of its memory.
 *
 *     job JOB OUT_DIR [NAME=NUMBER...]
 *
 * Loading, checking, planning and running the graph all count. */
#include <math.h>

#include "base/clock.h"
#include "bench/peer.h"
#include "heddle.h"

enum { REPEATS = 3 };

static double job_seconds(heddle *context, const char *path, const heddle_job_options *options)
{
    const double start = hd_now();
    heddle_graph *graph = heddle_graph_create(context);
    heddle_load(graph, path, options);
    const heddle_status status = heddle_run(graph);
    heddle_graph_destroy(graph);
    return status == HEDDLE_OK ? hd_now() - start : NAN;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: job JOB OUT_DIR [NAME=NUMBER...]\n", stderr);
        return 2;
    }
    const heddle_job_options options = {argv[2], (const char *const *)argv + 3,
                                        .param_count = (size_t)argc - 3};
    heddle *context = heddle_create();
    double best = INFINITY;
    for (int trial = 0; trial < REPEATS && !isnan(best); trial++) {
        const double seconds = job_seconds(context, argv[1], &options);
        best = seconds >= best ? best : seconds;
    }
    if (isnan(best))
        (void)fprintf(stderr, "job: %s\n", heddle_error(context));
    else if (heddle_rank(context) == 0)
        peer_print(best, "defaults");
    heddle_destroy(context);
    return isnan(best) ? 1 : 0;
}
