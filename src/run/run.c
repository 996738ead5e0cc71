#include "run/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pages.h"
#include "graph/check.h"
#include "ops/spectral.h"
#include "ops/tiler.h"
#include "plan/glance.h"
#include "run/devices.h"
#include "run/fingerprint.h"
#include "run/outputs.h"
#include "run/spreads.h"

/* A kept plan is made anew once this many replays in a row take this much longer than the best. */
enum { SLOW_REPLAYS = 3 };
#define DRIFT 1.3

hd_run *hd_run_create(hd_machine *machine)
{
    hd_run *run = hd_zeroed_lines(sizeof *run);
    if (run)
        run->machine = machine;
    return run;
}

void hd_run_forget_plan(hd_run *run)
{
    if (run->flow.worker.crew) {
        hd_engine_lock(run->machine->engine);
        hd_worker_clear(&run->flow.worker);
        hd_engine_unlock(run->machine->engine);
    }
    hd_coordinator_clear(&run->flow.coordinator);
    hd_checkpoint_close(run->checkpoint, false);
    run->checkpoint = NULL;
    hd_program_clear(&run->program);
    run->has_plan = false;
}

void hd_run_destroy(hd_run *run)
{
    if (!run)
        return;
    hd_run_forget_plan(run);
    free(run->failures);
    hd_figures_clear(&run->figures);
    hd_channel_close(run->channel);
    free(run);
}

/* What must be the same on all ranks. Rank 0's token also names the run. */
typedef struct identity {
    uint64_t graph, settings, has_plan, token;
} identity;

static bool compare_ranks(hd_run *run, const hd_run_request *request, uint64_t *token,
                          hd_error *error)
{
    const uint64_t settings = hd_settings_hash(request->settings);
    if (run->has_plan && settings != hd_settings_hash(&run->planned_with))
        hd_run_forget_plan(run);
    if (!run->has_plan && run->machine->size > 1)
        run->hash =
            hd_hash_held_values(request->graph, hd_graph_hash(request->graph) + request->keep_plan);
    const double seed[] = {hd_now(), getpid()};
    const identity own = {run->hash, settings, run->has_plan, hd_hash(0, seed, sizeof seed)};
    identity first = own;
    hd_machine_broadcast(run->machine, &first, sizeof first);
    *token = first.token;
    if (own.graph != first.graph || own.has_plan != first.has_plan)
        return hd_invalid(error, "its job, its params or its inputs differ from rank 0's");
    return own.settings == first.settings ||
           hd_invalid(error, "its settings, other than threads and memory, differ from rank 0's");
}

static bool make_figures(hd_run *run, const hd_graph *graph, hd_error *error)
{
    const hd_machine *machine = run->machine;
    return hd_figures_init(&run->figures, machine->rank ? 0 : graph->kernels.count,
                           machine->size) ||
           hd_out_of_memory(error);
}

static bool prepare_machine(hd_run *run, const hd_run_request *request, hd_setup *setup,
                            hd_error *error)
{
    hd_machine *machine = run->machine;
    const hd_settings *settings = request->settings;
    /* Gangs of two runs could each wait for a rank that the other has. And a checkpoint must suit
     * any number of ranks. */
    *setup = (hd_setup){settings, .ranks = machine->size,
                        .allows_gangs = machine->size > 1 && !machine->under_way &&
                                        !settings->checkpoint[0] &&
                                        hd_channel_access(machine->channel) == HD_ANY_TIME};
    if (!hd_devices_prepare(machine, request->graph, request->reports, setup, error))
        return false;
    if (setup->allows_gangs && hd_wants_gang(request->graph, setup)) {
        hd_error missing = {.status = HEDDLE_FAILED};
        setup->allows_gangs = hd_machine_agree(machine, hd_scalapack_load(), &missing);
    }
    if (!run->channel && machine->size > 1)
        run->channel = hd_channel_duplicate(machine->channel);
    return !settings->checkpoint[0] || hd_checkpoint_open(machine, settings, request->graph,
                                                          &run->checkpoint, &setup->tile, error);
}

static bool plan(hd_run *run, const hd_run_request *request, const hd_setup *setup, hd_error *error)
{
    hd_worker *worker = &run->flow.worker;
    const bool resumes = run->checkpoint && run->checkpoint->manifest.head.generation > 0;
    const bool tiled =
        (resumes || hd_glance(request->graph, request->order, setup, run->machine->nodes, error)) &&
        hd_tile_graph(request->graph, request->order, setup, &run->program, error);
    if (!(run->checkpoint ? hd_machine_agree(run->machine, tiled, error) : tiled))
        return false;
    worker->program = &run->program;
    worker->crew = hd_engine_crew(run->machine->engine);
    worker->channel = run->channel;
    worker->keep_going = request->settings->keep_going;
    worker->uses_gpus = setup->gpus > 0;
    worker->has_checkpoints = run->checkpoint != NULL;
    /* Verdicts may differ from run to run, and a gang needs the planner to drain the ranks. */
    worker->records = request->keep_plan && !run->checkpoint &&
                      !(run->program.stage_flags & (HD_STAGE_DECIDES | HD_STAGE_GANG));
    run->planned_with = *request->settings;
    run->best_s = INFINITY;
    run->slow_replays = 0;
    return (!run->checkpoint ||
            hd_checkpoint_join(run->checkpoint, worker, &run->program, error)) &&
           hd_worker_init(worker, error) &&
           (run->machine->rank > 0 || hd_coordinator_init(&run->flow.coordinator, worker,
                                                          run->checkpoint, &run->figures, error));
}

/* Each run's planner counts on the whole budget, so runs overlap only if all their tiles fit. */
static void make_way(hd_run *run)
{
    const hd_machine *machine = run->machine;
    double bytes = (double)run->program.total_bytes;
    for (const hd_run *other = machine->under_way; other; other = other->next_under_way)
        bytes += (double)other->program.total_bytes;
    bool fits = true;
    for (uint32_t rank = 0; rank < machine->size; rank++)
        fits &= bytes <= (double)machine->nodes[rank].memory;
    for (const hd_run *other = machine->under_way; other && !fits; other = other->next_under_way)
        hd_engine_await(machine->engine, &other->flow, NULL, INFINITY);
}

static void set_off(hd_run *run, const hd_run_request *request, double epoch_s)
{
    hd_machine *machine = run->machine;
    hd_worker *worker = &run->flow.worker;
    make_way(run);
    hd_notes_begin(worker, epoch_s, request->keep_timeline);
    run->figures.has_timeline = request->keep_timeline;
    worker->priority = request->priority;
    run->figures.tile = run->program.tile;
    run->figures.is_replay = run->has_plan;
    if (run->has_plan)
        hd_worker_rewind(worker);
    if (machine->rank == 0)
        hd_coordinator_begin(&run->flow.coordinator);
    for (size_t i = 0; i < request->graph->futures.count; i++)
        atomic_store_explicit(request->graph->futures.items[i].met, false, memory_order_relaxed);
    run->is_under_way = true;
    run->next_under_way = machine->under_way;
    machine->under_way = run;
    hd_engine_add(machine->engine, &run->flow);
}

bool hd_run_start(hd_run *run, const hd_run_request *request, hd_error *error)
{
    hd_machine *machine = run->machine;
    uint64_t token = 0;
    hd_setup setup = {0};
    hd_figures_clear(&run->figures);
    bool ok =
        compare_ranks(run, request, &token, error) && make_figures(run, request->graph, error);
    ok = hd_machine_agree(machine, ok, error) &&
         (run->has_plan || prepare_machine(run, request, &setup, error));
    const double epoch_s = hd_now() - request->checking_s;
    ok = ok && hd_open_outputs(machine, request->graph, token, error) &&
         (run->has_plan || hd_settle_spreads(machine, request->graph, error)) &&
         (run->has_plan || hd_machine_agree(machine, plan(run, request, &setup, error), error));
    if (ok) {
        set_off(run, request, epoch_s);
    } else {
        hd_close_outputs(request->graph);
        hd_run_forget_plan(run);
    }
    return ok;
}

void hd_run_cancel(hd_run *run)
{
    hd_error error;
    (void)hd_fail(&error, "cancelled");
    hd_engine_lock(run->machine->engine);
    if (!atomic_load_explicit(&run->flow.finished, memory_order_relaxed))
        hd_worker_fail(&run->flow.worker, &error);
    hd_engine_unlock(run->machine->engine);
    hd_bell_ring(&run->flow.worker.crew->ready.bell, 1);
}

static void leave_list(hd_run *run)
{
    hd_machine *machine = run->machine;
    hd_run **link = &machine->under_way;
    while (*link != run)
        link = &(*link)->next_under_way;
    *link = run->next_under_way;
    run->is_under_way = false;
}

/* One that came too late to fail any run stays for the next. */
static void spend_interruption(hd_machine *machine, bool ran)
{
    machine->is_interruption_spent |=
        !ran && atomic_load_explicit(&machine->interrupted, memory_order_relaxed);
    if (machine->is_interruption_spent && !machine->under_way) {
        atomic_store_explicit(&machine->interrupted, 0, memory_order_relaxed);
        machine->is_interruption_spent = false;
    }
}

/* On one node there is no placement that could have gone stale. */
static bool has_drifted(hd_run *run)
{
    const double seconds = run->figures.run_s;
    run->slow_replays = seconds > DRIFT * run->best_s + 1e-3 ? run->slow_replays + 1 : 0;
    run->best_s = fmin(run->best_s, seconds);
    return run->machine->size > 1 && run->slow_replays >= SLOW_REPLAYS;
}

bool hd_run_finish(hd_run *run, hd_error *error)
{
    hd_machine *machine = run->machine;
    hd_worker *worker = &run->flow.worker;
    const hd_graph *graph = run->program.graph;
    hd_engine_await(machine->engine, &run->flow, NULL, INFINITY);
    leave_list(run);
    hd_keepers_dismiss(&run->program.keepers);
    const double computed_s = hd_now();
    run->figures.run_s = run->flow.finished_s - worker->epoch_s;
    for (size_t i = 0; run->program.hosts && machine->rank == 0 && i < graph->kernels.count; i++)
        run->figures.kernels[i].host = run->program.hosts[i];
    hd_notes_end(worker, run->flow.finished_s);
    hd_machine_gather(machine, &worker->notes.figures, sizeof(hd_worker_figures),
                      run->figures.workers);

    struct {
        bool was_stopped, has_drifted;
    } root = {hd_worker_is_stopping(worker), has_drifted(run)};
    hd_machine_broadcast(machine, &root, sizeof root);
    const bool failed = atomic_load_explicit(&worker->failed, memory_order_relaxed);
    if (failed)
        *error = worker->error;
    const bool ran = hd_machine_agree(machine, !failed, error);
    spend_interruption(machine, ran);
    if (!ran && worker->keep_going && !root.was_stopped)
        run->failures = hd_failures_gather(&worker->failures, machine, error);
    hd_error later;
    const bool committed = !root.was_stopped && hd_commit_outputs(machine, graph, &run->figures,
                                                                  !ran, ran ? error : &later);
    hd_close_outputs(graph);
    run->figures.write_s = hd_now() - computed_s;
    if (machine->rank == 0)
        hd_coordinator_end(&run->flow.coordinator);

    hd_checkpoint_close(run->checkpoint, ran && committed);
    run->checkpoint = NULL;
    run->has_plan = ran && worker->records && !root.has_drifted;
    if (!run->has_plan)
        hd_run_forget_plan(run);
    return ran && committed;
}
