#include "run/engine.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/spin.h"
#include "base/thread.h"
#include "ops/blas_library.h"

/* An idle thread lets completions gather this long, since a round disturbs the busy ones. */
#define GATHER_SECONDS 4e-6
/* The longest that MPI goes without a call, even while every thread is in a long launch. */
#define WATCH_SECONDS 1e-3
#define DOZE_SECONDS 50e-3

typedef struct member {
    hd_engine *engine;
    pthread_t thread;
} member;

/* The atomics are hints that order nothing, so relaxed; the pump's lock orders what they guard. */
struct hd_engine {
    hd_crew crew;
    hd_mpi_access access;
    hd_bell watcher_bell;
    member *members; /* the compute threads, then the watcher */
    uint32_t started;

    _Alignas(HD_CACHE_LINE) atomic_bool closing, running, runs_several;
    atomic_bool threads_pump;     /* they may use MPI now */
    atomic_bool mixed_priorities; /* so that even after a tiny launch, a thread looks around */

    _Alignas(HD_CACHE_LINE) atomic_uint starving;
    atomic_uint relying_on_caller; /* idle threads that may not use MPI themselves */

    _Alignas(HD_CACHE_LINE) hd_spinlock pump;
    _Atomic double pumped_s;
    atomic_uint last_pumper;
    hd_flow *flows;
};

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static void note_flows(hd_engine *e)
{
    POKE(e->running, e->flows != NULL);
    POKE(e->runs_several, e->flows && e->flows->next);
    POKE(e->mixed_priorities,
         e->flows && (e->flows->next || e->flows->worker.program->has_mixed_priorities));
}

static void let_go(hd_engine *e, hd_flow **link)
{
    hd_flow *flow = *link;
    *link = flow->next;
    note_flows(e);
    hd_blas_release();
    flow->finished_s = hd_now();
    atomic_store_explicit(&flow->finished, true, memory_order_release);
    e->crew.wakes_caller = true;
}

static bool has_stopped_run(const hd_engine *e)
{
    const hd_flow *flow = e->flows;
    while (flow && !hd_worker_is_stopping(&flow->worker))
        flow = flow->next;
    return flow != NULL;
}

typedef enum turn { SENDS, TRANSFERS, WHOLE_ROUND, CALLERS_ROUND } turn;

/* Transfers, which other ranks wait for; and in a whole round all the rest. True if any moved. */
static bool do_round(hd_engine *e, turn kind)
{
    hd_crew *crew = &e->crew;
    bool moved = hd_start_sends(crew);
    for (hd_flow *flow = e->flows; flow && kind != SENDS; flow = flow->next)
        moved |= hd_flow_listen(flow, kind == TRANSFERS);
    hd_queue_released(crew);
    if (kind < WHOLE_ROUND)
        return moved;
    if (PEEK(e->runs_several) && has_stopped_run(e))
        moved |= hd_skip_stopped(crew);
    moved |= hd_retire(crew);
    for (hd_flow **link = &e->flows; *link;) {
        moved |= hd_flow_advance(*link, PEEK(e->starving));
        if (hd_flow_is_over(*link))
            let_go(e, link);
        else
            link = &(*link)->next;
    }
    POKE(e->pumped_s, hd_now());
    POKE(e->last_pumper, crew->pumping_lane->thread);
    return moved;
}

static bool has_sends(const hd_engine *e)
{
    return PEEK(e->crew.outbox) != NULL;
}

static void unlock_and_wake(hd_engine *e)
{
    hd_crew *crew = &e->crew;
    const unsigned threads = crew->threads_to_wake;
    const bool wakes_caller = crew->wakes_caller;
    crew->threads_to_wake = 0;
    crew->wakes_caller = false;
    hd_unlock(&e->pump);
    hd_ready_wake(&crew->ready, threads);
    if (wakes_caller)
        hd_bell_ring(&crew->caller_bell, UINT_MAX);
}

/* False only if there was nothing for this thread to move, so that it may sleep. */
static bool pump(hd_engine *e, hd_lane *lane, turn kind)
{
    bool moved = false;
    do {
        if (!hd_try_lock(&e->pump))
            return true;
        const bool uses_mpi = e->crew.machine->size > 1;
        const bool may = (kind == CALLERS_ROUND || PEEK(e->threads_pump)) &&
                         (!uses_mpi || hd_channels_begin_round());
        e->crew.pumping_lane = lane;
        moved |= may && do_round(e, kind);
        if (may && uses_mpi)
            hd_channels_end_round();
        e->crew.wakes_caller |= !may;
        unlock_and_wake(e);
        if (!may)
            break;
        /* A thread that found the pump taken has left its sends to this one. */
    } while (has_sends(e));
    return moved;
}

/* Whether anything can happen that no thread of this rank would know of, or one run can end while
 * all of them are in another's long launches. */
static bool needs_watching(const hd_engine *e)
{
    return PEEK(e->running) &&
           (e->crew.machine->size > 1 || hd_gpus_of(e->crew.machine) || PEEK(e->runs_several));
}

static void doze(hd_engine *e, unsigned rings, double idle_s)
{
    const double longest = PEEK(e->running) ? DOZE_SECONDS : INFINITY;
    const bool watches = needs_watching(e) && PEEK(e->threads_pump);
    hd_ready_sleep(&e->crew.ready, rings, watches ? HD_MIN(idle_s / 16, WATCH_SECONDS) : longest,
                   longest);
}

/* NULL once the engine closes. */
static hd_task *wait_for_task(hd_engine *e, hd_lane *lane)
{
    const hd_machine *machine = e->crew.machine;
    const double idle_since = hd_now();
    double moved_s = idle_since;
    bool starving = false;
    hd_task *task = NULL;
    double now = idle_since;
    const bool relies = e->access == HD_CALLER_ONLY;
    if (relies)
        atomic_fetch_add_explicit(&e->relying_on_caller, 1, memory_order_relaxed);
    for (;;) {
        const unsigned rings = hd_bell_rings(&e->crew.ready.bell);
        if (PEEK(e->closing))
            break;
        const bool is_weary = now > moved_s + HD_PATIENCE_SECONDS;
        const bool whole = is_weary || now > PEEK(e->pumped_s) + GATHER_SECONDS;
        const bool pumps = PEEK(e->running) && (PEEK(e->threads_pump) || now == idle_since) &&
                           (whole || machine->size > 1);
        const bool moved = pumps && pump(e, lane, whole ? WHOLE_ROUND : TRANSFERS);
        task = hd_ready_take(&e->crew.ready, lane->thread, PEEK(e->mixed_priorities));
        hd_clock_in(&e->crew, lane, task || moved, now);
        if (task)
            break;
        if (moved)
            moved_s = now;
        if (!starving && now > idle_since + HD_PATIENCE_SECONDS) {
            starving = true;
            atomic_fetch_add_explicit(&e->starving, 1, memory_order_relaxed);
        } else if (is_weary && !moved) {
            doze(e, rings, now - moved_s);
        } else if (e->crew.cores.share->crowded || hd_gpus_of(machine) || !PEEK(e->running) ||
                   !PEEK(e->threads_pump)) {
            /* Another thread may need this core: one that drives a GPU, or the program's own. */
            sched_yield();
        } else {
            hd_relax();
        }
        now = hd_now();
    }
    if (starving)
        atomic_fetch_sub_explicit(&e->starving, 1, memory_order_relaxed);
    if (relies)
        atomic_fetch_sub_explicit(&e->relying_on_caller, 1, memory_order_relaxed);
    return task;
}

static const hd_work *run_on_own_core(hd_crew *crew, hd_lane *lane, hd_task *task)
{
    if (!task->worker->program->has_wide_launches)
        return hd_task_run(task, lane);
    if (hd_cores_enter(&crew->cores, lane->thread)) {
        const hd_work *work = hd_task_run(task, lane);
        hd_cores_leave(&crew->cores, lane->thread);
        return work;
    }
    task->next = NULL;
    hd_ready_push(&crew->ready, lane->thread, task);
    hd_clock_in(crew, lane, false, hd_now());
    hd_cores_await(&crew->cores, lane->thread);
    hd_clock_in(crew, lane, true, hd_now());
    return NULL;
}

static void compute(hd_engine *e, hd_lane *lane)
{
    hd_ready *ready = &e->crew.ready;
    double due_s = 0;
    for (hd_task *task = NULL; task || (task = wait_for_task(e, lane));) {
        const hd_work *work = run_on_own_core(&e->crew, lane, task);
        const bool was_long = !work || work->end_s - work->start_s > HD_BATCH_SECONDS;
        bool is_due = was_long;
        if (!is_due && work->end_s > due_s) {
            /* The planner's state is in the cache of the thread that pumped last. */
            const bool is_usual = PEEK(e->last_pumper) == lane->thread;
            due_s = PEEK(e->pumped_s) + (is_usual ? 1 : 3) * HD_BATCH_SECONDS;
            is_due = work->end_s > due_s;
        }
        /* After a tiny launch, the thread goes straight on to one that it has made ready. */
        const bool looks_around = was_long || PEEK(e->mixed_priorities);
        task = looks_around || is_due ? NULL : lane->released;
        if (task)
            lane->released = task->next;
        if (lane->released)
            hd_ready_push(ready, lane->thread, lane->released);
        lane->released = NULL;
        if (is_due || has_sends(e))
            pump(e, lane, is_due ? WHOLE_ROUND : SENDS);
        if (!task)
            task = hd_ready_take(ready, lane->thread, looks_around);
    }
}

static void watch(hd_engine *e)
{
    for (;;) {
        const unsigned rings = hd_bell_rings(&e->watcher_bell);
        if (PEEK(e->closing))
            return;
        const bool watches = needs_watching(e) && PEEK(e->threads_pump);
        hd_bell_wait(&e->watcher_bell, rings, watches ? WATCH_SECONDS : INFINITY);
        if (watches && hd_now() > PEEK(e->pumped_s) + WATCH_SECONDS / 2)
            pump(e, hd_shared_lane(&e->crew), WHOLE_ROUND);
    }
}

static void *serve(void *argument)
{
    const member *self = argument;
    hd_engine *e = self->engine;
    const hd_machine *machine = e->crew.machine;
    const size_t index = (size_t)(self - e->members);
    if (index == e->crew.threads) {
        hd_topology_bind_near(machine->topology, hd_own_share(machine), NULL);
        watch(e);
    } else {
        hd_topology_bind(machine->topology, hd_own_share(machine)->cpus[index]);
        compute(e, &e->crew.lanes[index]);
    }
    return NULL;
}

static bool start_threads(hd_engine *e, hd_error *error)
{
    int code = 0;
    while (code == 0 && e->started <= e->crew.threads) {
        member *next = &e->members[e->started];
        next->engine = e;
        code = hd_thread_start(&next->thread, serve, next);
        e->started += code == 0;
    }
    return code == 0 ||
           hd_fail(error, "cannot start %u threads: %s", e->crew.threads, strerror(code));
}

bool hd_engine_create(hd_machine *machine, hd_engine **engine, hd_error *error)
{
    hd_engine *e = hd_zeroed_lines(sizeof *e);
    if (!e)
        return hd_out_of_memory(error);
    hd_bell_init(&e->watcher_bell);
    e->access = machine->size > 1 ? hd_channel_access(machine->channel) : HD_ANY_TIME;
    POKE(e->threads_pump, e->access == HD_ANY_TIME);
    e->members = calloc(hd_own_share(machine)->thread_count + 1, sizeof *e->members);
    if (!(hd_crew_init(&e->crew, machine) && e->members ? start_threads(e, error)
                                                        : hd_out_of_memory(error))) {
        hd_engine_destroy(e);
        return false;
    }
    *engine = e;
    return true;
}

void hd_engine_destroy(hd_engine *e)
{
    if (!e)
        return;
    POKE(e->closing, true);
    hd_bell_ring(&e->crew.ready.bell, UINT_MAX);
    hd_bell_ring(&e->watcher_bell, 1);
    for (uint32_t i = 0; i < e->started; i++)
        pthread_join(e->members[i].thread, NULL);
    /* Acquire: the GPUs' threads have let go of the crew. */
    while (atomic_load_explicit(&e->crew.on_gpus, memory_order_acquire) > 0)
        sched_yield();
    hd_crew_clear(&e->crew);
    hd_bell_clear(&e->watcher_bell);
    free(e->members);
    free(e);
}

hd_crew *hd_engine_crew(hd_engine *e)
{
    return &e->crew;
}

void hd_engine_lock(hd_engine *e)
{
    hd_lock(&e->pump);
}

void hd_engine_unlock(hd_engine *e)
{
    hd_unlock(&e->pump);
    if (has_sends(e))
        hd_bell_ring(&e->crew.ready.bell, 1);
}

static void rouse(hd_engine *e)
{
    hd_bell_ring(&e->crew.ready.bell, 1);
    if (needs_watching(e))
        hd_bell_ring(&e->watcher_bell, 1);
}

void hd_engine_add(hd_engine *e, hd_flow *flow)
{
    hd_blas_hold();
    hd_engine_lock(e);
    flow->heard_last = false;
    flow->reported = (hd_header){0};
    POKE(flow->finished, false);
    flow->next = e->flows;
    e->flows = flow;
    note_flows(e);
    hd_engine_unlock(e);
    /* The first round here, so that a busy thread finds an urgent run's launches when it looks. */
    pump(e, hd_shared_lane(&e->crew), CALLERS_ROUND);
    rouse(e);
}

void hd_engine_nudge(void *engine)
{
    hd_engine *e = engine;
    if (!PEEK(e->threads_pump) && PEEK(e->running))
        pump(e, hd_shared_lane(&e->crew), CALLERS_ROUND);
}

static void lend_mpi(hd_engine *e, bool lent)
{
    if (e->access != HD_WITHIN_CALLS)
        return;
    hd_engine_lock(e);
    POKE(e->threads_pump, lent);
    hd_engine_unlock(e);
    if (lent)
        rouse(e);
}

void hd_engine_await(hd_engine *e, const hd_flow *flow, const atomic_bool *sooner, double seconds)
{
    const double deadline_s = hd_now() + seconds;
    double pause_s = HD_BATCH_SECONDS;
    hd_engine_nudge(e);
    lend_mpi(e, true);
    for (;;) {
        const unsigned rings = hd_bell_rings(&e->crew.caller_bell);
        const bool polls = e->access == HD_CALLER_ONLY;
        if (polls && pump(e, hd_shared_lane(&e->crew), CALLERS_ROUND))
            pause_s = HD_BATCH_SECONDS;
        const double left_s = deadline_s - hd_now();
        if (left_s <= 0 || atomic_load_explicit(&flow->finished, memory_order_acquire) ||
            (sooner && atomic_load_explicit(sooner, memory_order_acquire)))
            break;
        pause_s = HD_MIN(2 * pause_s, WATCH_SECONDS);
        /* Waking takes a core from a launch, so only an idle thread is worth frequent looks. */
        const bool all_busy = !PEEK(e->relying_on_caller);
        hd_bell_wait(&e->crew.caller_bell, rings,
                     polls ? HD_MIN(all_busy ? WATCH_SECONDS : pause_s, left_s) : left_s);
        if (all_busy)
            pause_s = HD_BATCH_SECONDS;
    }
    lend_mpi(e, false);
}
