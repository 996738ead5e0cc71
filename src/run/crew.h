/* What the runs on one rank share: its threads' lanes and queues, and the pump's records.
 *
 * Compute threads run tasks and release their dependents, with no lock in common. All else is the
 * pump's: taking in commands, retiring tasks, MPI and, on rank 0, planning. The pump is a role
 * and not a thread: whoever gets its try-lock between launches does a round. */
#ifndef HD_RUN_CREW_H
#define HD_RUN_CREW_H

#include "ops/program.h"
#include "run/cores.h"
#include "run/cpu_executor.h"
#include "run/ready.h"
#include "run/timesheet.h"

enum { HD_RECORDS_PER_SLAB = 64 };

/* A launch on its way through an executor. */
typedef struct hd_dispatch {
    hd_work work;
    hd_task *task;
    struct hd_lane *lane;
    hd_launch launch;
    hd_placement placement; /* where a GPU could run it */
} hd_dispatch;

/* Resets the work to what its launch asks of any executor. The blocks, of the inputs and then of
 * the outputs, are left to the caller. */
static inline void hd_dispatch_reset(hd_dispatch *dispatch, const hd_stage *stage, bool fresh)
{
    const hd_launch *launch = &dispatch->launch;
    const uint32_t inputs = hd_launch_input_count(launch);
    hd_work *work = &dispatch->work;
    hd_view *views = work->call.in;
    hd_block **blocks = work->in;
    for (uint32_t i = 0; i < inputs + launch->write_count; i++)
        views[i] = hd_tile_view(hd_operand_tile(launch, i));
    HD_ZERO(*work);
    work->call = (hd_call){.routine = launch->routine,
                           .epilogue = launch->epilogue,
                           .params = stage->params,
                           .flags = launch->flags,
                           .in_count = inputs,
                           .out_count = launch->write_count,
                           .in = views,
                           .out = views + inputs};
    work->in = blocks;
    work->out = blocks + inputs;
    work->fresh = fresh;
    work->preload = fresh && launch->preload ? launch->reuse : HD_NONE;
    work->scratch_bytes = launch->scratch_bytes;
}

/* What one compute thread owns. All other threads share one more, and use only its `done`. */
typedef struct hd_lane {
    _Alignas(HD_CACHE_LINE) hd_task_stack done;
    _Alignas(HD_CACHE_LINE) uint32_t thread;
    hd_task *released; /* what its last launch has made ready */
    hd_cpu_executor cpu;
    hd_dispatch dispatch;
    hd_timesheet timesheet;
} hd_lane;

typedef struct hd_crew {
    hd_machine *machine;
    uint32_t threads;
    hd_lane *lanes; /* one more than `threads` */
    hd_cores cores;
    hd_ready ready;
    hd_bell caller_bell; /* rings when a run or a future has ended */

    _Alignas(HD_CACHE_LINE) hd_task_stack outbox; /* sends whose tiles are ready */
    atomic_uint on_gpus;                          /* launches whose `done` has not returned */
    /* The pump writes these two, for the figures alone. */
    atomic_uint receives_due;
    _Atomic uint64_t peak_bytes;

    /* The pump's. */
    _Alignas(HD_CACHE_LINE) hd_lane *pumping_lane;
    hd_task *released; /* ready, and not yet in a queue */
    /* Whom to wake once the pump is unlocked. One that shares the pumping thread's core would
     * otherwise take it, and keep the pump locked for a whole time slice. */
    unsigned threads_to_wake;
    bool wakes_caller;
    uint64_t serial;
    hd_task *free_tasks;
    hd_buffer *free_buffers;
    HD_VECTOR(hd_task *) task_slabs;
    HD_VECTOR(hd_buffer *) buffer_slabs;
} hd_crew;

/* `crew` starts as zeros, and must be cleared even if this fails. False when out of memory. */
bool hd_crew_init(hd_crew *crew, hd_machine *machine);
void hd_crew_clear(hd_crew *crew);

/* Each refills its free list. False when out of memory. */
bool hd_stock_tasks(hd_crew *crew);
bool hd_stock_buffers(hd_crew *crew);

/* Gives a dispatch room for launches of this many reads or writes. False when out of memory. */
bool hd_dispatch_reserve(hd_dispatch *dispatch, uint32_t tiles);
void hd_dispatch_clear(hd_dispatch *dispatch);

static inline hd_lane *hd_shared_lane(const hd_crew *crew)
{
    return &crew->lanes[crew->threads];
}

/* For a thread that looks for work: tells its timesheet whether it has found any. */
static inline void hd_clock_in(const hd_crew *crew, hd_lane *lane, bool works, double now)
{
    const bool awaits = !works && atomic_load_explicit(&crew->receives_due, memory_order_relaxed);
    hd_timesheet_mark(&lane->timesheet, works ? HD_WORKING : (awaits ? HD_AWAITING_DATA : HD_IDLE),
                      now);
}

/* Queues the tasks that the pump has made ready. */
static inline void hd_queue_released(hd_crew *crew)
{
    if (!crew->released)
        return;
    const unsigned count = hd_ready_add(&crew->ready, crew->pumping_lane->thread, crew->released);
    crew->released = NULL;
    if (crew->pumping_lane == hd_shared_lane(crew))
        crew->threads_to_wake += count;
    else
        hd_ready_wake(&crew->ready, count);
}

#endif
