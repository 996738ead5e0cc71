/* StarPU's tasks, with the dependencies given and so no data to track. */
#include <starpu.h>

#include "base/clock.h"
#include "bench/stencil.h"

const char *const stencil_settings[] = {"lws", "eager", NULL};

static void perform(void **buffers, void *seconds)
{
    (void)buffers;
    stencil_task(*(const double *)seconds);
}

double stencil_seconds(const stencil *grid)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {perform}};
    struct starpu_conf conf;
    setenv("STARPU_SILENT", "1", 0);
    starpu_conf_init(&conf);
    conf.sched_policy_name = grid->setting;
    conf.ncpus = STENCIL_CORES;
    conf.ncuda = conf.nopencl = 0;
    const int count = grid->rows * grid->width;
    struct starpu_task **tasks = calloc((size_t)count, sizeof(void *));
    if (!tasks || starpu_init(&conf) != 0)
        _Exit(1);
    const double start_s = hd_now();
    for (int i = 0; i < count; i++) {
        const int column = i % grid->width;
        const int first = stencil_first_neighbour(column);
        tasks[i] = starpu_task_create();
        tasks[i]->cl = &codelet;
        tasks[i]->cl_arg = (void *)&grid->task_s;
        tasks[i]->destroy = 0;
        if (i >= grid->width)
            starpu_task_declare_deps_array(
                tasks[i], (unsigned)(stencil_last_neighbour(grid, column) - first + 1),
                &tasks[i - grid->width - column + first]);
        if (starpu_task_submit(tasks[i]) != 0)
            _Exit(1);
    }
    starpu_task_wait_for_all();
    const double seconds = hd_now() - start_s;
    for (int i = 0; i < count; i++)
        starpu_task_destroy(tasks[i]);
    free(tasks);
    starpu_shutdown();
    return seconds;
}
