#include "run/engine.h"

#include <semaphore.h>
#include <string.h>

#include "base/clock.h"
#include "ops/blas_library.h"
#include "run/coordinator.h"

/* A busy thread pumps this often, and a worker reports this often, so both go in batches. */
#define BATCH_SECONDS 20e-6
/* An idle thread counts as starving, and sleeps, after this long. */
#define PATIENCE_SECONDS 200e-6
/* The longest that MPI goes without a call, even while every thread is in a long launch. */
#define WATCH_SECONDS 1e-3
#define DOZE_SECONDS 50e-3

typedef struct engine {
    hd_worker worker;
    bool threads_pump; /* false where only the calling thread may use MPI */
    bool crowded, mixed_priorities;
    atomic_bool finished;
    sem_t finish;

    _Alignas(HD_CACHE_LINE) atomic_uint starving;

    _Alignas(HD_CACHE_LINE) hd_spinlock pump;
    hd_coordinator coordinator; /* on rank 0 */
    /* On the other ranks: */
    bool heard_last;
    hd_header reported;
    double reported_s;
} engine;

static void on_message(void *context, uint32_t peer, const void *data, size_t bytes)
{
    engine *e = context;
    const hd_header *header = data;
    bytes -= sizeof *header;
    if (e->worker.machine->rank == 0) {
        hd_coordinator_hear(&e->coordinator, peer, *header, (const hd_completion *)(header + 1),
                            bytes / sizeof(hd_completion));
        return;
    }
    if (header->flags & HD_STOPPING)
        hd_worker_stop(&e->worker);
    e->heard_last |= (header->flags & HD_LAST_MESSAGE) != 0;
    hd_deliver(&e->worker, (const uint32_t *)(header + 1), bytes / sizeof(uint32_t));
}

static void on_transfer(void *context, void *cookie, bool empty)
{
    hd_transfer_ended(&((engine *)context)->worker, cookie, empty);
}

/* True once this rank has nothing more to tell or to hear. */
static bool coordinate(engine *e, hd_header news)
{
    hd_intake *intake = &e->worker.intake;
    hd_coordinator_hear(&e->coordinator, 0, news, intake->completions.items,
                        intake->completions.count);
    intake->completions.count = 0;
    hd_coordinator_step(&e->coordinator);
    return e->coordinator.has_ended && e->coordinator.ranks_left == 0;
}

static bool report(engine *e, hd_header news)
{
    hd_intake *intake = &e->worker.intake;
    if (e->reported.flags & HD_LAST_MESSAGE)
        return true;
    if (e->heard_last && hd_worker_is_drained(&e->worker))
        news.flags |= HD_LAST_MESSAGE;
    if (news.flags == e->reported.flags && news.starving == e->reported.starving &&
        (intake->completions.count == 0 || hd_now() < e->reported_s + BATCH_SECONDS))
        return false;
    hd_post(e->worker.machine->channel, 0, news, intake->completions.items,
            intake->completions.count, sizeof(hd_completion));
    intake->completions.count = 0;
    e->reported = news;
    e->reported_s = hd_now();
    return news.flags & HD_LAST_MESSAGE;
}

static void heed_interruption(hd_worker *worker)
{
    if (atomic_load_explicit(&worker->machine->interrupted, memory_order_relaxed) &&
        !hd_worker_is_stopping(worker)) {
        hd_error error;
        (void)hd_fail(&error, "interrupted");
        hd_worker_fail(worker, &error);
    }
}

/* One round of the pump. True if anything moved. */
static bool pump_once(engine *e)
{
    hd_worker *worker = &e->worker;
    hd_channel *channel = worker->machine->size > 1 ? worker->machine->channel : NULL;
    heed_interruption(worker);
    bool moved = hd_start_sends(worker);
    if (channel)
        moved |= hd_channel_poll(channel, &(hd_channel_events){e, on_message, on_transfer});
    moved |= hd_retire(worker);
    const hd_header news = {hd_worker_is_stopping(worker) ? HD_STOPPING : 0U,
                            atomic_load_explicit(&e->starving, memory_order_relaxed)};
    const bool over = worker->machine->rank == 0 ? coordinate(e, news) : report(e, news);
    moved |= hd_take_in(worker);
    moved |= hd_start_sends(worker);
    if (over && hd_worker_is_drained(worker) && !(channel && hd_channel_pending(channel))) {
        /* Relaxed: the team's and the semaphore's own locks order what comes after. */
        atomic_store_explicit(&e->finished, true, memory_order_relaxed);
        hd_ready_close(&worker->ready);
        sem_post(&e->finish);
    }
    return moved;
}

static bool is_finished(const engine *e)
{
    return atomic_load_explicit(&e->finished, memory_order_relaxed);
}

static bool has_sends(const engine *e)
{
    return atomic_load_explicit(&e->worker.outbox, memory_order_relaxed) != NULL;
}

/* False only if this thread did a round and nothing moved, so that it may sleep. */
static bool pump(engine *e, hd_lane *lane)
{
    bool moved = false;
    do {
        if (!hd_try_lock(&e->pump))
            return true;
        e->worker.intake.lane = lane;
        moved |= !is_finished(e) && pump_once(e);
        hd_unlock(&e->pump);
        /* A thread that found the pump taken has left its sends to this one. */
    } while (has_sends(e));
    return moved;
}

static hd_task *wait_for_task(engine *e, hd_lane *lane)
{
    const bool alone = e->worker.machine->size == 1 && !e->worker.machine->gpus;
    const double idle_since = hd_now();
    double moved_at = idle_since;
    bool starving = false;
    hd_task *task = NULL;
    while (!is_finished(e)) {
        const bool moved = e->threads_pump && pump(e, lane);
        if ((task = hd_ready_take(&e->worker.ready, lane->queue, e->mixed_priorities)))
            break;
        const double now = hd_now();
        moved_at = moved ? now : moved_at;
        if (!starving && now > idle_since + PATIENCE_SECONDS) {
            starving = true;
            atomic_fetch_add_explicit(&e->starving, 1, memory_order_relaxed);
        } else if (now > moved_at + PATIENCE_SECONDS) {
            hd_ready_sleep(&e->worker.ready,
                           alone ? DOZE_SECONDS : HD_MIN((now - moved_at) / 16, WATCH_SECONDS),
                           DOZE_SECONDS);
        } else if (e->crowded) {
            sched_yield();
        } else {
            hd_relax();
        }
    }
    if (starving)
        atomic_fetch_sub_explicit(&e->starving, 1, memory_order_relaxed);
    return task;
}

static void compute(void *context, uint32_t thread)
{
    engine *e = context;
    hd_lane *lane = &e->worker.lanes[thread];
    double pumped_s = 0;
    bool was_long = false;
    for (;;) {
        hd_task *task = hd_ready_take(&e->worker.ready, thread, was_long || e->mixed_priorities);
        if (!task && !(task = wait_for_task(e, lane)))
            return;
        const hd_work *work = hd_task_run(&e->worker, lane, task);
        was_long = work && work->end_s - work->start_s > BATCH_SECONDS;
        if (e->threads_pump && (!work || has_sends(e) || work->end_s > pumped_s + BATCH_SECONDS)) {
            pump(e, lane);
            pumped_s = hd_now();
        }
    }
}

/* The calling thread mostly sleeps. It keeps transfers and planning going during long launches. */
static void watch(engine *e)
{
    const double longest =
        e->worker.machine->size > 1 || e->worker.machine->gpus || !e->threads_pump ? WATCH_SECONDS
                                                                                   : DOZE_SECONDS;
    double pause = e->threads_pump ? longest : BATCH_SECONDS;
    while (!is_finished(e)) {
        const struct timespec until = hd_timespec(hd_now() + pause);
        sem_clockwait(&e->finish, CLOCK_MONOTONIC, &until);
        const bool moved = pump(e, hd_shared_lane(&e->worker));
        if (!e->threads_pump)
            pause = moved ? BATCH_SECONDS : HD_MIN(2 * pause, longest);
    }
}

static bool has_mixed_priorities(const hd_program *program)
{
    for (size_t i = 1; i < program->stages.count; i++)
        if (program->stages.items[i].priority != program->stages.items[0].priority)
            return true;
    return false;
}

static bool drive(engine *e, double epoch_s, hd_figures *figures, hd_error *error)
{
    hd_worker *worker = &e->worker;
    hd_machine *machine = worker->machine;
    e->threads_pump = machine->size == 1 || hd_channel_allows_threads(machine->channel);
    /* A GPU's threads have no cores of their own. */
    e->crowded = hd_own_share(machine)->crowded || machine->gpus;
    e->mixed_priorities = has_mixed_priorities(worker->program);
    /* The ranks have just met, so this moment is the same for all, to within a message. */
    const double met_s = hd_now();
    double elapsed_s = met_s - epoch_s;
    if (machine->size > 1)
        hd_channel_broadcast(machine->channel, &elapsed_s, sizeof elapsed_s, 0);
    worker->epoch_s = met_s - elapsed_s;

    hd_pool_take_peak(machine->pool);
    sem_init(&e->finish, 0, 0);
    hd_blas_hold();
    hd_team_start(machine->team, compute, e);
    watch(e);
    hd_team_wait(machine->team);
    /* Acquire: a GPU's thread has let go of the worker. */
    while (atomic_load_explicit(&worker->on_gpus, memory_order_acquire) > 0)
        sched_yield();
    hd_blas_release();
    sem_destroy(&e->finish);
    figures->run_s = hd_now() - worker->epoch_s;

    const hd_memory_figures memory = {hd_pool_take_peak(machine->pool), worker->intake.sent_bytes};
    hd_machine_gather(machine, &memory, sizeof memory, figures->memory);
    const bool failed = atomic_load_explicit(&worker->failed, memory_order_relaxed);
    if (failed)
        *error = worker->error;
    return hd_machine_agree(machine, !failed, error);
}

bool hd_engine_run(hd_machine *machine, const hd_program *program, bool ok, double epoch_s,
                   hd_figures *figures, hd_error *error)
{
    if (!ok)
        return hd_machine_agree(machine, false, error);
    engine e;
    memset(&e, 0, sizeof e);
    ok = hd_worker_init(&e.worker, machine, program, error) &&
         (machine->rank > 0 || hd_coordinator_init(&e.coordinator, &e.worker, figures, error));
    ok = hd_machine_agree(machine, ok, error) && drive(&e, epoch_s, figures, error);
    hd_coordinator_clear(&e.coordinator);
    hd_worker_clear(&e.worker);
    return ok;
}
