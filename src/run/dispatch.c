/* A task's way from its last dependency to an executor, and on to its dependents. */
#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "run/worker.h"

/* Closes the list of a task that has finished. */
static hd_operand finished;

bool hd_task_await(hd_task *writer, hd_operand *operand)
{
    /* Acquire: finding the list closed shows the writer's results. Release: the writer sees the
     * operand. */
    operand->next_waiting = atomic_load_explicit(&writer->waiting, memory_order_acquire);
    while (operand->next_waiting != &finished)
        if (atomic_compare_exchange_weak_explicit(&writer->waiting, &operand->next_waiting, operand,
                                                  memory_order_acq_rel, memory_order_acquire))
            return true;
    return false;
}

void hd_task_finish(hd_task *task, hd_outcome outcome, hd_lane *lane, hd_task **released)
{
    task->outcome = (uint8_t)outcome;
    hd_task_enter(task, HD_TASK_OVER);
    if (outcome == HD_FAILED || outcome == HD_SKIPPED) {
        atomic_store_explicit(&task->worker->any_spoiled, true, memory_order_relaxed);
        for (uint32_t i = 0; i < task->write_count; i++)
            task->operands[task->read_count + i].buffer->spoiled = true;
    }
    hd_operand *operand = atomic_exchange_explicit(&task->waiting, &finished, memory_order_acq_rel);
    while (operand) {
        /* Once released, a task may run and be reused at any moment. */
        hd_operand *next = operand->next_waiting;
        __builtin_prefetch(next);
        hd_task_release(operand->task, 1, released);
        operand = next;
    }
    hd_task_stack_push(&lane->done, task);
}

static bool is_pointless(const hd_task *task)
{
    if (atomic_load_explicit(&task->worker->any_spoiled, memory_order_relaxed))
        for (uint32_t i = 0; i < task->read_count + task->write_count; i++)
            if (task->operands[i].buffer->spoiled)
                return true;
    return hd_worker_is_stopping(task->worker);
}

hd_outcome hd_task_conclude(hd_task *task, const hd_work *work, const hd_error *error)
{
    hd_worker *worker = task->worker;
    task->start_s = work->start_s;
    task->end_s = work->end_s;
    if (!error)
        return hd_stage_of(task)->flags & HD_STAGE_DECIDES && *(float *)work->call.out[0].data == 0
                   ? HD_RAN_AND_SAID_NO
                   : HD_RAN;
    /* It gave up for a failure that is told elsewhere. */
    if (error->status == HEDDLE_OK || hd_worker_is_stopping(worker))
        return HD_SKIPPED;
    hd_error named = *error;
    hd_error_prefix(&named, "%s",
                    hd_kernel_text(worker->program->graph, hd_stage_of(task)->kernel).text);
    if (worker->keep_going)
        hd_failures_add(&worker->failures, hd_stage_of(task)->kernel, &named);
    (worker->keep_going ? hd_worker_note_failure : hd_worker_fail)(worker, &named);
    return HD_FAILED;
}

static void cpu_work_done(hd_work *work, const hd_error *error)
{
    const hd_dispatch *dispatch = (const hd_dispatch *)work;
    hd_task *task = dispatch->task;
    if (work->call.routine->wakes_caller)
        hd_bell_ring(&task->worker->crew->caller_bell, UINT_MAX);
    task->lane = (uint16_t)dispatch->lane->thread;
    hd_task_finish(task, hd_task_conclude(task, work, error), dispatch->lane,
                   &dispatch->lane->released);
}

static void booked_work_done(hd_work *work, const hd_error *error)
{
    hd_task_leave_cpu(((const hd_dispatch *)work)->task, error ? NULL : work);
    cpu_work_done(work, error);
}

static bool is_abandoned(const hd_call *call)
{
    const hd_task *task = call->owner;
    hd_heed_interruption(task->worker);
    return is_pointless(task);
}

static void describe(hd_task *task, hd_dispatch *dispatch)
{
    const hd_stage *stage = hd_stage_of(task);
    const hd_launch *launch = &dispatch->launch;
    hd_stage_describe(stage, task->launch.chain, task->launch.step, &dispatch->launch);
    const bool fresh = task->launch.step == 0;
    hd_work *work = &dispatch->work;
    hd_dispatch_reset(dispatch, stage, fresh);
    for (uint32_t i = 0; i < work->call.in_count; i++)
        work->in[i] = &task->operands[i].buffer->block;
    for (uint32_t i = 0; i < launch->write_count; i++)
        work->out[i] = &task->operands[task->read_count + i].buffer->block;
    dispatch->task = task;
    work->call.abandoned = is_abandoned;
    work->call.owner = task;
    work->call.channel = task->worker->channel;
    work->donor = fresh ? launch->reuse : HD_NONE;
    if (fresh && stage->outlet)
        work->destination = hd_launch_destination(stage, launch, task->worker->crew->machine->rank);
    work->priority = stage->priority;
    work->order = task->order;
    work->done = cpu_work_done;
}

/* The input is the launch's to overwrite once its slot has ended and all other readers have. */
void hd_settle_donor(hd_work *work)
{
    if (work->donor == HD_NONE)
        return;
    const hd_buffer *donor = hd_buffer_of(work->in[work->donor]);
    if (atomic_load_explicit(&donor->uses, memory_order_acquire) % HD_WRITER_USE != HD_READER_USE)
        work->donor = HD_NONE;
}

static bool make_room_for(const hd_task *task, hd_dispatch *dispatch)
{
    return hd_dispatch_reserve(dispatch, HD_MAX(task->read_count, task->write_count));
}

bool hd_task_describe(hd_task *task, hd_dispatch *dispatch)
{
    if (!make_room_for(task, dispatch))
        return false;
    describe(task, dispatch);
    return true;
}

static bool can_send_at_once(const hd_task *task)
{
    return task->kind == HD_SIGNAL ||
           !atomic_load_explicit(&task->operands[0].buffer->block.host_stale, memory_order_acquire);
}

void hd_task_release(hd_task *task, uint32_t met, hd_task **released)
{
    /* Acquire and release: whoever meets the last dependency sees the results of them all. */
    if (atomic_load_explicit(&task->unmet, memory_order_acquire) != met &&
        atomic_fetch_sub_explicit(&task->unmet, met, memory_order_acq_rel) != met)
        return;
    if (task->kind != HD_LAUNCH && can_send_at_once(task)) {
        hd_task_stack_push(&task->worker->crew->outbox, task);
    } else if (!hd_task_is_offloaded(task) || is_pointless(task) || !hd_task_try_gpu(task)) {
        task->next = *released;
        *released = task;
    }
}

/* A send comes this way when its tile must first be fetched from a GPU, which takes a while. */
static void fetch_for_send(hd_task *task)
{
    hd_crew *crew = task->worker->crew;
    hd_error error;
    if (!is_pointless(task) && !hd_fetch(crew->machine, &task->operands[0].buffer->block, &error))
        hd_worker_fail(task->worker, &error);
    hd_task_stack_push(&crew->outbox, task);
}

static void skip(hd_task *task, hd_lane *lane, hd_task **released)
{
    if (task->is_booked)
        hd_task_leave_cpu(task, NULL);
    task->start_s = task->end_s = hd_now();
    hd_task_finish(task, HD_SKIPPED, lane, released);
}

/* A gang's member must still tell the others. */
static bool needs_no_thread(const hd_task *task)
{
    return hd_worker_is_stopping(task->worker) &&
           (task->kind != HD_LAUNCH || !(hd_stage_of(task)->flags & HD_STAGE_GANG));
}

bool hd_skip_stopped(hd_crew *crew)
{
    hd_task *tasks = hd_ready_withdraw(&crew->ready, needs_no_thread);
    const bool any = tasks != NULL;
    while (tasks) {
        hd_task *task = tasks;
        tasks = task->next;
        if (!needs_no_thread(task)) {
            task->next = crew->released;
            crew->released = task;
        } else if (task->kind == HD_LAUNCH) {
            skip(task, crew->pumping_lane, &tasks);
        } else {
            fetch_for_send(task);
        }
    }
    hd_queue_released(crew);
    return any;
}

static void fetch_records(const hd_task *task)
{
    hd_task_claim(task);
    if (task->write_count > 0)
        hd_claim_line(task->operands[task->read_count].buffer);
    const hd_operand *waiter = atomic_load_explicit(&task->waiting, memory_order_relaxed);
    __builtin_prefetch(waiter);
}

const hd_work *hd_task_run(hd_task *task, hd_lane *lane)
{
    hd_dispatch *dispatch = &lane->dispatch;
    if (task->kind != HD_LAUNCH) {
        fetch_for_send(task);
        return NULL;
    }
    fetch_records(task);
    if (!make_room_for(task, dispatch)) {
        hd_error error;
        (void)hd_out_of_memory(&error);
        if (hd_stage_of(task)->flags & HD_STAGE_GANG)
            hd_channel_abort(task->worker->channel, error.message);
        hd_worker_fail(task->worker, &error);
    }
    const bool is_gang = hd_stage_of(task)->flags & HD_STAGE_GANG;
    if (!is_gang && is_pointless(task)) {
        skip(task, lane, &lane->released);
        return NULL;
    }
    describe(task, dispatch);
    dispatch->lane = lane;
    if (task->is_booked)
        dispatch->work.done = booked_work_done;
    dispatch->work.is_gang = is_gang;
    hd_settle_donor(&dispatch->work);
    if (dispatch->launch.cores > 1)
        hd_cores_widen(&task->worker->crew->cores, lane->thread, dispatch->launch.cores);
    hd_task_enter(task, HD_TASK_RUNNING);
    lane->cpu.executor.submit(&lane->cpu.executor, &dispatch->work);
    return &dispatch->work;
}
