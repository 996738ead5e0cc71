#include "run/worker.h"

#include <stdlib.h>
#include <string.h>

bool hd_worker_init(hd_worker *worker, hd_error *error)
{
    const hd_machine *machine = worker->crew->machine;
    worker->intake.budget = hd_own_share(machine)->memory;
    worker->intake.peers = calloc(machine->size, sizeof *worker->intake.peers);
    return worker->intake.peers || hd_out_of_memory(error);
}

void hd_worker_rewind(hd_worker *worker)
{
    worker->replays = true;
    worker->intake.cursor = 0;
    worker->intake.sent_bytes = 0;
}

void hd_worker_clear(hd_worker *worker)
{
    hd_intake *intake = &worker->intake;
    /* Kept tiles, and those whose readers a failed run never planned. */
    for (uint32_t slot = 0; slot < intake->slots.count; slot++)
        if (intake->slots.items[slot])
            hd_free_slot(worker, slot);
    free(intake->commands.items);
    free(intake->slots.items);
    free(worker->failures.list.items);
    for (uint32_t peer = 0; intake->peers && peer < worker->crew->machine->size; peer++)
        free(intake->peers[peer].mailbox.holes.items);
    free(intake->peers);
    free(intake->completions.items);
    memset(worker, 0, sizeof *worker);
}

void hd_worker_note_failure(hd_worker *worker, const hd_error *error)
{
    if (!atomic_exchange_explicit(&worker->failed, true, memory_order_relaxed))
        worker->error = *error;
}

void hd_worker_fail(hd_worker *worker, const hd_error *error)
{
    hd_worker_note_failure(worker, error);
    hd_worker_stop(worker);
}

void hd_heed_interruption(hd_worker *worker)
{
    const unsigned asked =
        atomic_load_explicit(&worker->crew->machine->interrupted, memory_order_relaxed);
    if (asked && (asked & HD_STOP_AT_ONCE || !worker->has_checkpoints) &&
        !hd_worker_is_stopping(worker)) {
        hd_error error;
        (void)hd_fail(&error, "interrupted");
        hd_worker_fail(worker, &error);
    }
}

void hd_worker_starve(hd_worker *worker)
{
    hd_error error;
    (void)hd_out_of_memory(&error);
    if (worker->channel)
        hd_channel_abort(worker->channel, error.message);
    /* Alone, nobody waits for the commands that are dropped. */
    hd_worker_fail(worker, &error);
    worker->intake.cursor = worker->intake.commands.count;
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
