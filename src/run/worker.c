#include "run/worker.h"

#include <stdlib.h>
#include <string.h>

bool hd_worker_init(hd_worker *worker, hd_machine *machine, const hd_program *program,
                    hd_error *error)
{
    const hd_share *share = hd_own_share(machine);
    const uint32_t threads = (uint32_t)share->thread_count;
    worker->program = program;
    worker->machine = machine;
    worker->intake.budget = share->memory;
    worker->intake.serials = calloc(machine->size, 2 * sizeof *worker->intake.serials);
    worker->lanes = aligned_alloc(HD_CACHE_LINE, (threads + 1) * sizeof *worker->lanes);
    if (!hd_ready_init(&worker->ready, threads) || !worker->lanes || !worker->intake.serials)
        return hd_out_of_memory(error);
    memset(worker->lanes, 0, (threads + 1) * sizeof *worker->lanes);
    worker->threads = threads;
    for (uint32_t thread = 0; thread < threads; thread++) {
        hd_lane *lane = &worker->lanes[thread];
        lane->queue = thread;
        lane->cpu = hd_cpu_executor_make(machine, (uint32_t)share->numa[thread]);
        if (!hd_dispatch_reserve(&lane->dispatch, program->most_tiles))
            return hd_out_of_memory(error);
    }
    hd_shared_lane(worker)->cpu.numa = (uint32_t)share->numa[0];
    return true;
}

void hd_worker_clear(hd_worker *worker)
{
    hd_intake_clear(worker);
    for (uint32_t thread = 0; thread < worker->threads; thread++) {
        hd_cpu_executor_clear(&worker->lanes[thread].cpu);
        hd_dispatch_clear(&worker->lanes[thread].dispatch);
    }
    free(worker->lanes);
    hd_ready_clear(&worker->ready);
}

void hd_worker_fail(hd_worker *worker, const hd_error *error)
{
    /* Relaxed: the error is read only after the run, when all tasks have been retired. */
    if (!atomic_exchange_explicit(&worker->failed, true, memory_order_relaxed))
        worker->error = *error;
    hd_worker_stop(worker);
}

void hd_worker_starve(hd_worker *worker)
{
    hd_error error;
    (void)hd_out_of_memory(&error);
    if (worker->machine->size > 1)
        hd_channel_abort(worker->machine->channel, error.message);
    /* Alone, nobody waits for the commands that are dropped. */
    hd_worker_fail(worker, &error);
    worker->intake.cursor = worker->intake.commands.count;
}
