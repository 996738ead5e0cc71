/* Times a job as a peer's driver times its routine: the best of three runs in one process, so that
 * neither side pays for the first touch of its memory.
 *
 *     job JOB OUT_DIR [NAME=NUMBER...]
 *
 * Loading, checking, planning and running the graph all count. */
#include "bench/timed.h"

typedef struct job {
    const char *path;
    heddle_job_options options;
} job;

static void load(heddle_graph *graph, const void *subject)
{
    const job *wanted = subject;
    heddle_load(graph, wanted->path, &wanted->options);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: job JOB OUT_DIR [NAME=NUMBER...]\n", stderr);
        return 2;
    }
    const job wanted = {argv[1],
                        {argv[2], (const char *const *)argv + 3, .param_count = (size_t)argc - 3}};
    return time_graph("job", load, &wanted, 1);
}
