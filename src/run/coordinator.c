#include "run/coordinator.h"

#include <stdlib.h>
#include <string.h>

bool hd_coordinator_init(hd_coordinator *coordinator, hd_worker *worker, hd_figures *figures,
                         hd_error *error)
{
    const hd_machine *machine = worker->machine;
    /* A common interconnect, with the time that a busy receiver takes to notice. */
    const hd_cluster cluster = {machine->nodes, machine->size, 5e-6, 8e9};
    *coordinator = (hd_coordinator){.worker = worker,
                                    .figures = figures,
                                    .starving = calloc(machine->size, sizeof(uint32_t)),
                                    .ranks_left = machine->size - 1,
                                    .has_news = true};
    if (!coordinator->starving)
        return hd_out_of_memory(error);
    if (!hd_plan_fits(worker->program, &cluster, error) ||
        !hd_planner_create(worker->program, &cluster, machine->predictor, &coordinator->planner,
                           error))
        return false;
    figures->flops = hd_planner_flops(coordinator->planner);
    return true;
}

void hd_coordinator_clear(hd_coordinator *coordinator)
{
    hd_planner_destroy(coordinator->planner);
    free(coordinator->starving);
}

static void count_launch(hd_coordinator *coordinator, uint32_t rank, const hd_completion *done)
{
    hd_figures *figures = coordinator->figures;
    const double measured_s = done->end_s - done->start_s;
    const hd_retired retired = hd_planner_complete(coordinator->planner, done->ticket, measured_s);
    figures->ranks[rank].busy_s += measured_s;
    if (retired.stage->flags & HD_STAGE_PLUMBING)
        return;
    hd_kernel_figures *kernel = &figures->kernels[retired.stage->kernel];
    kernel->start_s = kernel->launches ? HD_MIN(kernel->start_s, done->start_s) : done->start_s;
    kernel->end_s = HD_MAX(kernel->end_s, done->end_s);
    kernel->launches++;
    kernel->gpu_launches += done->on_gpu;
    figures->ranks[rank].launches++;
    figures->launches++;
    figures->accuracy_sum +=
        HD_MIN(retired.predicted_s, measured_s) / HD_MAX(retired.predicted_s, measured_s);
}

void hd_coordinator_hear(hd_coordinator *coordinator, uint32_t rank, hd_header header,
                         const hd_completion *completions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        count_launch(coordinator, rank, &completions[i]);
    if (header.flags & HD_STOPPING)
        hd_worker_stop(coordinator->worker);
    if (header.flags & HD_LAST_MESSAGE)
        coordinator->ranks_left--;
    coordinator->has_news |= count > 0 || header.starving > coordinator->starving[rank];
    coordinator->all_starving += header.starving - coordinator->starving[rank];
    coordinator->starving[rank] = header.starving;
}

void hd_deliver(hd_worker *worker, const uint32_t *words, size_t count)
{
    hd_stream *commands = &worker->intake.commands;
    if (count == 0)
        return;
    if (!hd_vector_reserve(commands, count)) {
        hd_worker_starve(worker);
        return;
    }
    memcpy(commands->items + commands->count, words, count * sizeof *words);
    commands->count += count;
}

void hd_coordinator_step(hd_coordinator *coordinator)
{
    hd_worker *worker = coordinator->worker;
    if (coordinator->has_ended || !(coordinator->has_news || hd_worker_is_stopping(worker)))
        return;
    coordinator->has_news = false;
    hd_error error;
    if (!hd_worker_is_stopping(worker) &&
        !hd_planner_advance(coordinator->planner, coordinator->all_starving, &error))
        hd_worker_fail(worker, &error);
    const bool stopping = hd_worker_is_stopping(worker);
    coordinator->has_ended = stopping || hd_planner_finished(coordinator->planner);
    const hd_header header = {
        (stopping ? HD_STOPPING : 0U) | (coordinator->has_ended ? HD_LAST_MESSAGE : 0U), 0};
    for (uint32_t rank = worker->machine->size; rank-- > 0;) {
        hd_stream *stream = hd_planner_stream(coordinator->planner, rank);
        if (rank == 0)
            hd_deliver(worker, stream->items, stream->count);
        else if (stream->count > 0 || coordinator->has_ended)
            hd_post(worker->machine->channel, rank, header, stream->items, stream->count,
                    sizeof(uint32_t));
        stream->count = 0;
    }
}
