/* One rank's part in one run. Its parts are intake.c, dispatch.c, offload.c, exchange.c and
 * worker.c.
 *
 * A failed run is drained, not cut off. Its remaining launches are skipped and its sends go out
 * empty, so every receive ends and the ranks are ready for another run. */
#ifndef HD_RUN_WORKER_H
#define HD_RUN_WORKER_H

#include "run/crew.h"
#include "run/failures.h"
#include "run/notes.h"
#include "run/parcels.h"

typedef struct hd_peer {
    uint64_t serials[2][2]; /* so far, by whether they are parcels and whether they come in */
    hd_mailbox mailbox;
} hd_peer;

/* The part of a worker that only the pump touches. */
typedef struct hd_intake {
    hd_stream commands;
    size_t cursor;
    HD_VECTOR(hd_buffer *) slots;
    size_t outstanding;
    uint64_t reserved, budget;
    hd_peer *peers;
    uint64_t sent_bytes;
    HD_VECTOR(hd_completion) completions;
} hd_intake;

typedef struct hd_worker {
    const hd_program *program;
    hd_crew *crew;
    hd_channel *channel; /* the run's own; NULL on a single rank */
    double epoch_s;
    hd_priority priority; /* against other runs */
    bool keep_going, has_checkpoints, uses_gpus;
    bool records; /* it keeps its commands */
    bool replays; /* they are from an earlier run */

    /* These three are relaxed: where it matters, a task's dependencies order them. */
    atomic_bool stopping;    /* some rank has failed, and the run is being drained */
    atomic_bool any_spoiled; /* some tile here lacks its value */
    atomic_bool failed;      /* this rank has; whoever sets it writes `error` */
    hd_error error;
    hd_failures failures;

    _Alignas(HD_CACHE_LINE) hd_intake intake;
    hd_notes notes;
} hd_worker;

static inline bool hd_worker_is_stopping(const hd_worker *worker)
{
    return atomic_load_explicit(&worker->stopping, memory_order_relaxed);
}

static inline void hd_worker_stop(hd_worker *worker)
{
    atomic_store_explicit(&worker->stopping, true, memory_order_relaxed);
}

/* worker.c */

/* `worker` has its program, crew and channel, and must be cleared even if this fails. */
bool hd_worker_init(hd_worker *worker, hd_error *error);
/* Readies it to take in its recorded commands again. */
void hd_worker_rewind(hd_worker *worker);
/* Needs the pump's lock. */
void hd_worker_clear(hd_worker *worker);
/* Keeps the first error, from any thread. The second also stops the run. */
void hd_worker_note_failure(hd_worker *worker, const hd_error *error);
void hd_worker_fail(hd_worker *worker, const hd_error *error);
/* Fails the run if the program has asked for that. */
void hd_heed_interruption(hd_worker *worker);
/* For when the pump has no memory for its own records. */
void hd_worker_starve(hd_worker *worker);
/* Adds commands to those that it has yet to take in. */
void hd_deliver(hd_worker *worker, const uint32_t *words, size_t count);

/* intake.c, for the pump */

/* Turns commands into tasks, as far as they are whole and memory lasts. True if it took any. */
bool hd_take_in(hd_worker *worker);
/* Lets go of all runs' finished tasks and their tiles, and notes completions. True if any. */
bool hd_retire(hd_crew *crew);
void hd_free_slot(hd_worker *worker, uint32_t slot);

static inline bool hd_worker_is_drained(const hd_worker *worker)
{
    return worker->intake.outstanding == 0 &&
           worker->intake.cursor == worker->intake.commands.count;
}

/* dispatch.c. A task that CPU threads can now run is added to the list `released`. */

/* Makes `operand`'s task wait for `writer`. False if that has already finished. */
bool hd_task_await(hd_task *writer, hd_operand *operand);
/* Counts `met` of the task's dependencies as met, and hands it on once all are. */
void hd_task_release(hd_task *task, uint32_t met, hd_task **released);
/* Releases the task's dependents. The task is the pump's from here on. */
void hd_task_finish(hd_task *task, hd_outcome outcome, hd_lane *lane, hd_task **released);
/* Runs a task from the ready queues. Where that was a launch, gives its work, for the times. */
const hd_work *hd_task_run(hd_task *task, hd_lane *lane);
/* For the pump: ends the ready tasks of stopped runs, which would otherwise wait behind other runs'
 * launches only to be skipped. True if there were any. */
bool hd_skip_stopped(hd_crew *crew);
/* Fills in the dispatch for the launch. False when out of memory. */
bool hd_task_describe(hd_task *task, hd_dispatch *dispatch);
void hd_settle_donor(hd_work *work);
/* Takes the times from work that has ended, and tells the worker of its failure. */
hd_outcome hd_task_conclude(hd_task *task, const hd_work *work, const hd_error *error);

static inline const hd_stage *hd_stage_of(const hd_task *task)
{
    return &task->worker->program->stages.items[task->launch.stage];
}

/* offload.c */

/* Readies a launch for a GPU, if one here could run it. False when out of memory. */
bool hd_task_offload(hd_task *task);
/* Asks the crossover policy about such a launch, now ready. False if that is the CPU's. */
bool hd_task_try_gpu(hd_task *task);
/* Tells the policy of a booked launch's end. `work` is NULL unless it ran. */
void hd_task_leave_cpu(hd_task *task, const hd_work *work);

/* exchange.c, for the pump */

void hd_start_receive(hd_task *task);
/* Starts the sends in the outbox. True if there were any. */
bool hd_start_sends(hd_crew *crew);
void hd_transfer_ended(hd_task *task, bool empty);
bool hd_has_transfers(const hd_worker *worker);

#endif
