/* One rank's part in a run. Its parts are intake.c, dispatch.c, exchange.c and worker.c.
 *
 * Compute threads run tasks and release their dependents, with no lock in common. All else is the
 * pump's: taking in commands, retiring tasks, MPI and, on rank 0, planning. The pump is a role
 * and not a thread: whoever gets its try-lock between launches does a round.
 *
 * A failed run is drained, not cut off. Its remaining launches are skipped and its sends go out
 * empty, so every receive ends and the ranks are ready for another run. */
#ifndef HD_RUN_WORKER_H
#define HD_RUN_WORKER_H

#include "base/spin.h"
#include "ops/program.h"
#include "run/cpu_executor.h"
#include "run/ready.h"

typedef struct hd_worker hd_worker;

/* A launch on its way through an executor. */
typedef struct hd_dispatch {
    hd_work work;
    hd_worker *worker;
    hd_task *task;
    struct hd_lane *lane;
    hd_launch launch;
} hd_dispatch;

/* What one compute thread owns. All other threads share one more, and use only its `done`. */
typedef struct hd_lane {
    _Alignas(HD_CACHE_LINE) hd_task_stack done;
    _Alignas(HD_CACHE_LINE) uint32_t queue;
    hd_cpu_executor cpu;
    hd_dispatch dispatch;
} hd_lane;

/* The part of a worker that only the pump touches. */
typedef struct hd_intake {
    hd_stream commands;
    size_t cursor;
    uint64_t serial;
    HD_VECTOR(hd_buffer *) slots;
    HD_VECTOR(void *) slabs;
    HD_VECTOR(hd_task *) tasks; /* all records, in use or not */
    hd_task *free_tasks;
    hd_buffer *free_buffers;
    size_t outstanding;
    uint64_t reserved, budget;
    uint64_t *serials; /* for each peer, how many sends and how many receives so far */
    uint64_t sent_bytes;
    HD_VECTOR(hd_completion) completions;
    hd_lane *lane; /* of the thread that is the pump */
} hd_intake;

struct hd_worker {
    const hd_program *program;
    hd_machine *machine;
    uint32_t threads;
    hd_lane *lanes; /* one more than `threads` */
    double epoch_s;

    atomic_bool stopping; /* some rank has failed. A hint that orders nothing, so relaxed. */
    atomic_bool failed;   /* this one has; whoever sets it writes `error` */
    hd_error error;

    hd_ready ready;
    _Alignas(HD_CACHE_LINE) hd_task_stack outbox; /* sends whose tiles are ready */
    atomic_uint on_gpus;                          /* launches whose `done` has not returned */
    _Alignas(HD_CACHE_LINE) hd_intake intake;
};

static inline bool hd_worker_is_stopping(const hd_worker *worker)
{
    return atomic_load_explicit(&worker->stopping, memory_order_relaxed);
}

static inline void hd_worker_stop(hd_worker *worker)
{
    atomic_store_explicit(&worker->stopping, true, memory_order_relaxed);
}

static inline hd_lane *hd_shared_lane(const hd_worker *worker)
{
    return &worker->lanes[worker->threads];
}

/* worker.c */

/* `worker` starts as zeros, and must be cleared even if this fails. */
bool hd_worker_init(hd_worker *worker, hd_machine *machine, const hd_program *program,
                    hd_error *error);
void hd_worker_clear(hd_worker *worker);
/* Keeps the first error, from any thread. */
void hd_worker_fail(hd_worker *worker, const hd_error *error);
/* For when the pump has no memory for its own records. */
void hd_worker_starve(hd_worker *worker);

/* intake.c, for the pump */

/* Turns commands into tasks, as far as they are whole and memory lasts. True if it took any. */
bool hd_take_in(hd_worker *worker);
/* Lets go of finished tasks and their tiles, and notes completions. True if there were any. */
bool hd_retire(hd_worker *worker);
void hd_intake_clear(hd_worker *worker);

static inline bool hd_worker_is_drained(const hd_worker *worker)
{
    return worker->intake.outstanding == 0 &&
           worker->intake.cursor == worker->intake.commands.count;
}

/* dispatch.c */

/* Makes `operand`'s task wait for `writer`. False if that has already finished. */
bool hd_task_await(hd_task *writer, hd_operand *operand);
/* Counts `met` of the task's dependencies as met, and hands it on once all are. */
void hd_task_release(hd_worker *worker, hd_lane *lane, hd_task *task, uint32_t met);
/* Releases the task's dependents. The task is the pump's from here on. */
void hd_task_finish(hd_worker *worker, hd_lane *lane, hd_task *task);
/* Runs a task from the ready queues. Where that was a launch, gives its work, for the times. */
const hd_work *hd_task_run(hd_worker *worker, hd_lane *lane, hd_task *task);
/* Readies a launch for a GPU, if one here can run it. False when out of memory. */
bool hd_task_offload(hd_worker *worker, hd_task *task);
/* Gives a dispatch room for launches of this many reads or writes. False when out of memory. */
bool hd_dispatch_reserve(hd_dispatch *dispatch, uint32_t tiles);
void hd_dispatch_clear(hd_dispatch *dispatch);

/* exchange.c, for the pump */

void hd_start_receive(hd_worker *worker, hd_task *task);
/* Starts the sends in the outbox. True if there were any. */
bool hd_start_sends(hd_worker *worker);
void hd_transfer_ended(hd_worker *worker, hd_task *task, bool empty);

#endif
