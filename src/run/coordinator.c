#include "run/coordinator.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

bool hd_coordinator_init(hd_coordinator *coordinator, hd_worker *worker, hd_checkpoint *checkpoint,
                         hd_figures *figures, hd_error *error)
{
    const hd_machine *machine = worker->crew->machine;
    *coordinator = (hd_coordinator){.checkpoint = checkpoint,
                                    .worker = worker,
                                    .figures = figures,
                                    .starving = calloc(machine->size, sizeof(uint32_t))};
    coordinator->rolls = calloc(machine->size, sizeof *coordinator->rolls);
    if (!coordinator->starving || !coordinator->rolls)
        return hd_out_of_memory(error);
    hd_cluster_model model;
    bool ok = hd_model_of(machine->nodes, machine->size, hd_is_one_host(machine), &model) ||
              hd_out_of_memory(error);
    const hd_cluster cluster = {machine->nodes, machine->size, model.latency_s, model.bytes_per_s};
    ok = ok &&
         (checkpoint || hd_blueprint_search(worker->program, &model, &coordinator->blueprint,
                                            &(double){0}, error)) &&
         hd_planner_create(worker->program, &cluster, machine->predictor,
                           &(hd_style){.blueprint = coordinator->blueprint,
                                       .recovery = checkpoint ? &checkpoint->recovery : NULL},
                           &coordinator->planner, error);
    free(model.groups.items);
    if (!ok)
        return false;
    coordinator->flops = hd_planner_flops(coordinator->planner);
    coordinator->path_share = hd_planner_path_share(coordinator->planner);
    return true;
}

void hd_coordinator_clear(hd_coordinator *coordinator)
{
    hd_planner_destroy(coordinator->planner);
    free(coordinator->blueprint);
    free(coordinator->starving);
    free(coordinator->rolls);
    *coordinator = (hd_coordinator){0};
}

void hd_coordinator_begin(hd_coordinator *coordinator)
{
    if (coordinator->worker->replays) {
        hd_planner_destroy(coordinator->planner);
        coordinator->planner = NULL;
    }
    coordinator->figures->flops = coordinator->flops;
    coordinator->ranks_left = coordinator->worker->crew->machine->size - 1;
    coordinator->recorded = coordinator->completed;
    coordinator->completed = 0;
    coordinator->last_op = NULL;
    coordinator->last_end_s = hd_now() - coordinator->worker->epoch_s;
    memset(coordinator->rolls, 0, (coordinator->ranks_left + 1) * sizeof *coordinator->rolls);
    coordinator->has_news = true;
    coordinator->has_ended = false;
}

void hd_coordinator_end(hd_coordinator *coordinator)
{
    hd_figures *figures = coordinator->figures;
    figures->has_reached_end = !hd_worker_is_stopping(coordinator->worker);
    for (size_t i = 0; i < figures->timeline.events.count; i++) {
        hd_event *event = &figures->timeline.events.items[i];
        const double pace = 1 - figures->workers[event->rank].drift;
        event->start_s *= pace;
        event->length_s *= (float)pace;
    }
    figures->critical_path_s = hd_timeline_settle(&figures->timeline, coordinator->worker->program);
    figures->is_path_measured = figures->critical_path_s > 0;
    for (uint32_t rank = 0; rank < coordinator->worker->crew->machine->size; rank++) {
        const hd_memory_sample last = {rank, (float)figures->run_s,
                                       (float)figures->workers[rank].last_bytes};
        (void)hd_vector_push(&figures->memory, last);
        if (!figures->is_path_measured)
            figures->critical_path_s += coordinator->path_share * figures->ranks[rank].busy_s;
    }
    figures->critical_path_s = HD_MIN(figures->critical_path_s, figures->run_s);
}

/* NULL when out of memory. */
static hd_op_figures *figures_of_op(hd_coordinator *coordinator, const hd_signature *signature)
{
    hd_figures *figures = coordinator->figures;
    size_t i = 0;
    while (i < figures->ops.count && figures->ops.items[i].signature != signature)
        i++;
    if (i < figures->ops.count ||
        hd_vector_push(&figures->ops, (hd_op_figures){.signature = signature}))
        return coordinator->last_op = &figures->ops.items[i];
    hd_error error;
    (void)hd_out_of_memory(&error);
    hd_worker_fail(coordinator->worker, &error);
    return NULL;
}

static void count_for_op(hd_coordinator *coordinator, const hd_stage *stage,
                         const hd_completion *done, double predicted_s)
{
    const hd_graph *graph = coordinator->worker->program->graph;
    const hd_signature *signature = graph->kernels.items[stage->kernel].signature;
    hd_op_figures *op = coordinator->last_op; /* a job has few ops, and they come in runs */
    if ((!op || op->signature != signature) && !(op = figures_of_op(coordinator, signature)))
        return;
    const double measured_s = done->end_s - done->start_s;
    hd_device_figures *device = done->on_gpu ? &op->gpu : &op->cpu;
    if (device->launches++ == 0) {
        device->first_s = measured_s;
        device->first_predicted_s = predicted_s;
    }
    if (done->outcome == HD_FAILED)
        device->failed++;
    if (stage->device == HD_DEVICE_GPU)
        op->fallbacks += !done->on_gpu;
    device->busy_s += measured_s;
    device->longest_s = HD_MAX(device->longest_s, measured_s);
    device->predicted_s += predicted_s;
}

/* Out of memory, the figure is left out. */
static void note_warps(hd_coordinator *coordinator, uint32_t rank, const hd_completion *done)
{
    const hd_worker *worker = coordinator->worker;
    const uint32_t kernel = worker->program->stages.items[done->stage].kernel;
    hd_figures *figures = coordinator->figures;
    if (!figures->occupancy)
        figures->occupancy =
            calloc(worker->program->graph->kernels.count, sizeof *figures->occupancy);
    const double seconds = done->end_s - done->start_s;
    if (!figures->occupancy || seconds < figures->occupancy[kernel].seconds)
        return;
    const hd_warps warps = {done->chain, done->stream, done->on_gpu};
    figures->occupancy[kernel] = (hd_kernel_occupancy){
        hd_occupancy_of(worker->crew->machine->shares[rank].gpus[done->lane].limits, warps),
        seconds};
}

static void count_launch(hd_coordinator *coordinator, uint32_t rank, const hd_completion *done)
{
    hd_figures *figures = coordinator->figures;
    const double measured_s = done->end_s - done->start_s;
    const hd_program *program = coordinator->worker->program;
    const hd_stage *stage = &program->stages.items[done->stage];
    /* With a kernel for each launch, these two would miss the cache. */
    __builtin_prefetch(&program->graph->kernels.items[stage->kernel]);
    __builtin_prefetch(&figures->kernels[stage->kernel], 1);
    const double predicted_s =
        coordinator->planner ? hd_planner_complete(coordinator->planner, done) : 0;
    hd_kernel_figures *kernel = &figures->kernels[stage->kernel];
    if (figures->has_timeline && done->outcome <= HD_FAILED)
        hd_timeline_add(&figures->timeline, rank, done, predicted_s);
    coordinator->last_end_s = HD_MAX(coordinator->last_end_s, done->end_s);
    coordinator->completed++;
    figures->ranks[rank].busy_s += measured_s;
    if (done->on_gpu)
        figures->ranks[rank].gpu_busy_s += measured_s;
    kernel->failed += done->outcome == HD_FAILED;
    kernel->skipped += done->outcome == HD_SKIPPED;
    if (stage->flags & HD_STAGE_PLUMBING || done->outcome > HD_FAILED)
        return;
    kernel->start_s = kernel->launches ? HD_MIN(kernel->start_s, done->start_s) : done->start_s;
    kernel->end_s = HD_MAX(kernel->end_s, done->end_s);
    kernel->launches++;
    kernel->gpu_launches += done->on_gpu;
    figures->ranks[rank].launches++;
    figures->launches++;
    count_for_op(coordinator, stage, done, predicted_s);
    if (predicted_s > 0)
        figures->accuracy_sum += HD_MIN(predicted_s, measured_s) / HD_MAX(predicted_s, measured_s);
}

static void take_note(hd_coordinator *coordinator, uint32_t rank, const hd_completion *note)
{
    hd_figures *figures = coordinator->figures;
    hd_roll *roll = &coordinator->rolls[rank];
    if (note->outcome == HD_NOTE_MEMORY)
        (void)hd_vector_push(&figures->memory,
                             (hd_memory_sample){rank, (float)note->end_s, note->bytes});
    else if (note->outcome == HD_NOTE_SENT)
        hd_timeline_add(&figures->timeline, rank, note, 0);
    else if (note->outcome == HD_NOTE_WARPS)
        note_warps(coordinator, rank, note);
    else if (note->outcome == HD_NOTE_ROLL_CALL)
        *roll = (hd_roll){.called_s = note->end_s};
    else if (roll->count < HD_ROLL_LENGTH)
        roll->notes[roll->count++] = *note;
}

static void take_completions(hd_coordinator *coordinator, uint32_t rank,
                             const hd_completion *completions, size_t count)
{
    const double before = hd_coordinator_progress(coordinator);
    for (const hd_completion *done = completions; done < completions + count; done++)
        if (done->ticket == HD_NONE)
            take_note(coordinator, rank, done);
        else
            count_launch(coordinator, rank, done);
    if (coordinator->planner)
        coordinator->figures->ranks[rank].work_share +=
            hd_coordinator_progress(coordinator) - before;
}

void hd_coordinator_hear(hd_coordinator *coordinator, uint32_t rank, hd_header header,
                         const hd_completion *completions, size_t count)
{
    if (count > 0)
        take_completions(coordinator, rank, completions, count);
    coordinator->is_asked_to_stop |= (header.flags & HD_ASKED_TO_SAVE) != 0;
    if (header.flags & HD_STOPPING)
        hd_worker_stop(coordinator->worker);
    if (header.flags & HD_LAST_MESSAGE)
        coordinator->ranks_left--;
    coordinator->has_news |= count > 0 || header.starving > coordinator->starving[rank];
    coordinator->all_starving += header.starving - coordinator->starving[rank];
    coordinator->starving[rank] = header.starving;
}

static void hand_out(hd_coordinator *coordinator, hd_header header)
{
    hd_worker *worker = coordinator->worker;
    hd_stream none = {0};
    /* Rank 0 last, so that the others are on their way first. */
    for (uint32_t rank = worker->crew->machine->size; rank-- > 0;) {
        hd_stream *stream =
            coordinator->planner ? hd_planner_stream(coordinator->planner, rank) : &none;
        if (rank == 0)
            hd_deliver(worker, stream->items, stream->count);
        else if (stream->count > 0 || header.flags)
            hd_post(worker->channel, rank, header, stream->items, stream->count, sizeof(uint32_t));
        stream->count = 0;
    }
}

void hd_coordinator_step(hd_coordinator *coordinator)
{
    hd_worker *worker = coordinator->worker;
    hd_planner *planner = coordinator->planner;
    if (coordinator->checkpoint && !coordinator->has_ended && !hd_worker_is_stopping(worker))
        coordinator->has_news |=
            hd_checkpoint_tend(coordinator->checkpoint, planner, coordinator->is_asked_to_stop);
    if (coordinator->has_ended || !(coordinator->has_news || hd_worker_is_stopping(worker)))
        return;
    coordinator->has_news = false;
    hd_error error;
    if (planner && !hd_worker_is_stopping(worker) &&
        !hd_planner_advance(planner, coordinator->all_starving, &error))
        hd_worker_fail(worker, &error);
    const bool stopping = hd_worker_is_stopping(worker);
    coordinator->has_ended =
        stopping ||
        (planner ? hd_planner_finished(planner) : coordinator->completed == coordinator->recorded);
    hand_out(coordinator, (hd_header){(stopping ? HD_STOPPING : 0U) |
                                          (coordinator->has_ended ? HD_LAST_MESSAGE : 0U),
                                      0});
}

double hd_coordinator_progress(const hd_coordinator *coordinator)
{
    return coordinator->planner
               ? hd_planner_progress(coordinator->planner)
               : (double)coordinator->completed / (double)HD_MAX(coordinator->recorded, 1);
}
