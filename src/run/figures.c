#include "run/figures.h"

#include <stdlib.h>

#include "base/pages.h"

bool hd_figures_init(hd_figures *figures, size_t kernels, uint32_t ranks)
{
    figures->kernels = hd_table(kernels, sizeof *figures->kernels);
    figures->ranks = hd_table(ranks, sizeof *figures->ranks);
    figures->workers = hd_table(ranks, sizeof *figures->workers);
    if (figures->kernels && figures->ranks && figures->workers)
        return true;
    hd_figures_clear(figures);
    return false;
}

void hd_figures_clear(hd_figures *figures)
{
    free(figures->kernels);
    free(figures->occupancy);
    free(figures->ops.items);
    free(figures->ranks);
    free(figures->workers);
    free(figures->memory.items);
    free(figures->timeline.events.items);
    *figures = (hd_figures){0};
}

hd_time_split hd_split_time(const hd_figures *figures, uint32_t rank, size_t threads)
{
    const hd_worker_figures *worker = &figures->workers[rank];
    const double compute_s = figures->ranks[rank].busy_s - figures->ranks[rank].gpu_busy_s;
    const double rest_s = HD_MAX(figures->run_s * (double)threads - compute_s, 0);
    const double between_s = HD_MAX(worker->working_s - compute_s, 0);
    /* MPI often copies a tile within a call, which is time for the data and not for scheduling. */
    const double moving_s = HD_MIN(worker->moving_s, between_s);
    /* All of a rank's threads wait for the tiling and the survey. */
    const double setup_s = worker->setup_s * (double)threads;
    const double scheduling_s = HD_MIN(between_s - moving_s + setup_s, rest_s);
    const double data_s = HD_MIN(HD_MAX(worker->awaiting_s, 0) + moving_s, rest_s - scheduling_s);
    return (hd_time_split){compute_s, data_s, rest_s - scheduling_s - data_s, scheduling_s};
}
