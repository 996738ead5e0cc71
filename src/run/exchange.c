/* Tiles between workers. A tile goes as a parcel, or in pieces that MPI can count.
 * An empty piece means that a failure has left the tile without its value. */
#include "base/clock.h"
#include "run/worker.h"

/* Reading the clock would take a parcel as long as sending it. */
static bool is_timed(const hd_task *task)
{
    return task->kind == HD_SEND && (!task->transfer.is_parcel || task->worker->notes.traces);
}

static void start_transfer(hd_task *task, char *data, size_t bytes)
{
    task->outcome = HD_RAN;
    if (task->transfer.is_parcel) {
        if (task->kind == HD_RECEIVE)
            hd_expect_parcel(task);
        else
            hd_send_parcel(task, data, bytes);
        return;
    }
    hd_channel *channel = task->worker->channel;
    const double start_s = hd_now();
    atomic_store_explicit(&task->unmet, (unsigned)hd_ceil_div((int64_t)bytes, HD_TRANSFER_BYTES),
                          memory_order_relaxed);
    for (size_t start = 0; start < bytes; start += HD_TRANSFER_BYTES) {
        char *piece = data ? data + start : NULL;
        const size_t length = data ? HD_MIN(bytes - start, HD_TRANSFER_BYTES) : 0;
        if (task->kind == HD_RECEIVE)
            hd_channel_receive(channel, task->transfer.peer, task->transfer.serial, piece, length,
                               task);
        else
            hd_channel_send(channel, task->transfer.peer, task->transfer.serial, piece, length,
                            task);
    }
    task->worker->notes.figures.moving_s += hd_now() - start_s;
}

/* Only the pump counts, so it needs no locked instruction. */
static void count_receives(const hd_task *task, int change)
{
    atomic_uint *due = &task->worker->crew->receives_due;
    atomic_store_explicit(due, atomic_load_explicit(due, memory_order_relaxed) + (unsigned)change,
                          memory_order_relaxed);
    task->worker->notes.receives_under_way += task->transfer.is_parcel ? 0 : (unsigned)change;
}

void hd_start_receive(hd_task *task)
{
    hd_crew *crew = task->worker->crew;
    hd_buffer *buffer = task->operands[0].buffer;
    hd_error error;
    if (!hd_buffer_provide(buffer, crew->machine->pool, crew->pumping_lane->cpu.numa, &error))
        hd_worker_fail(task->worker, &error);
    count_receives(task, 1);
    start_transfer(task, buffer->block.host, buffer->block.bytes);
}

bool hd_start_sends(hd_crew *crew)
{
    static char nothing;
    hd_task *task = hd_task_stack_drain(&crew->outbox);
    const bool any = task != NULL;
    for (hd_task *next = NULL; task; task = next) {
        next = task->next;
        const hd_buffer *buffer = task->operands[0].buffer;
        const size_t bytes = task->kind == HD_SEND ? buffer->block.bytes : 0;
        char *data = NULL;
        if (!buffer->spoiled && !hd_worker_is_stopping(task->worker)) {
            data = bytes ? buffer->block.host : &nothing;
            task->worker->intake.sent_bytes += bytes;
        }
        if (is_timed(task))
            hd_note_send_started(task);
        start_transfer(task, data, bytes);
    }
    return any;
}

void hd_transfer_ended(hd_task *task, bool empty)
{
    hd_crew *crew = task->worker->crew;
    if (empty)
        task->outcome = HD_SKIPPED;
    /* Relaxed: only the pump counts pieces. */
    if (!task->transfer.is_parcel &&
        atomic_fetch_sub_explicit(&task->unmet, 1, memory_order_relaxed) > 1)
        return;
    if (is_timed(task))
        hd_note_send_ended(task);
    else if (task->kind == HD_RECEIVE)
        count_receives(task, -1);
    hd_task_finish(task, task->outcome, crew->pumping_lane, &crew->released);
}

bool hd_has_transfers(const hd_worker *worker)
{
    return worker->notes.sends_under_way > 0 || worker->notes.receives_under_way > 0;
}
