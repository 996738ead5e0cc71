/* A task's way from its last dependency to an executor, and on to its dependents. */
#include <stdlib.h>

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

void hd_task_finish(hd_worker *worker, hd_lane *lane, hd_task *task)
{
    hd_operand *operand = atomic_exchange_explicit(&task->waiting, &finished, memory_order_acq_rel);
    while (operand) {
        /* Once released, a task may run and be reused at any moment. */
        hd_operand *next = operand->next_waiting;
        hd_task_release(worker, lane, operand->task, 1);
        operand = next;
    }
    hd_task_stack_push(&lane->done, task);
}

bool hd_dispatch_reserve(hd_dispatch *dispatch, uint32_t tiles)
{
    if (dispatch->launch.reads && tiles <= dispatch->launch.capacity)
        return true;
    hd_dispatch_clear(dispatch);
    if (!hd_launch_init(&dispatch->launch, tiles))
        return false;
    const size_t count = 2 * (size_t)dispatch->launch.capacity;
    dispatch->work.call.in = aligned_alloc(HD_CACHE_LINE, count * sizeof(hd_view));
    dispatch->work.in = aligned_alloc(HD_CACHE_LINE, count * sizeof(hd_block *));
    if (dispatch->work.call.in && dispatch->work.in)
        return true;
    hd_dispatch_clear(dispatch);
    return false;
}

void hd_dispatch_clear(hd_dispatch *dispatch)
{
    hd_launch_clear(&dispatch->launch);
    free(dispatch->work.call.in);
    free(dispatch->work.in);
    *dispatch = (hd_dispatch){0};
}

static const hd_stage *stage_of(const hd_worker *worker, const hd_task *task)
{
    return &worker->program->stages.items[task->launch.stage];
}

static void work_done(hd_work *work, const hd_error *error)
{
    const hd_dispatch *dispatch = (const hd_dispatch *)work;
    hd_worker *worker = dispatch->worker;
    hd_task *task = dispatch->task;
    if (error) {
        hd_error named = *error;
        hd_error_prefix(
            &named, "%s",
            hd_kernel_text(worker->program->graph, stage_of(worker, task)->kernel).text);
        hd_worker_fail(worker, &named);
    }
    task->abandoned = error != NULL;
    task->start_s = work->start_s;
    task->end_s = work->end_s;
    const bool offloaded = task->offloaded;
    hd_task_finish(worker, dispatch->lane, task);
    /* A GPU's thread does not pump, so some other must. */
    if (offloaded) {
        hd_ready_wake_one(&worker->ready);
        /* Release: this is the thread's last touch of the worker. */
        atomic_fetch_sub_explicit(&worker->on_gpus, 1, memory_order_release);
    }
}

static bool is_abandoned(const hd_call *call)
{
    return hd_worker_is_stopping(call->owner);
}

static void describe(hd_worker *worker, hd_lane *lane, hd_task *task, hd_dispatch *dispatch)
{
    const hd_stage *stage = stage_of(worker, task);
    const hd_launch *launch = &dispatch->launch;
    hd_stage_describe(stage, task->launch.chain, task->launch.step, &dispatch->launch);
    const uint32_t inputs = hd_launch_input_count(launch);
    hd_view *views = dispatch->work.call.in;
    hd_block **blocks = dispatch->work.in;
    for (uint32_t i = 0; i < inputs; i++) {
        views[i] = hd_tile_view(launch->reads[i]);
        blocks[i] = &task->operands[i].buffer->block;
    }
    for (uint32_t i = 0; i < launch->write_count; i++) {
        views[inputs + i] = hd_tile_view(launch->writes[i]);
        blocks[inputs + i] = &task->operands[task->read_count + i].buffer->block;
    }
    const bool fresh = task->launch.step == 0;
    dispatch->worker = worker;
    dispatch->task = task;
    dispatch->lane = lane;
    dispatch->work = (hd_work){.call = {.routine = launch->routine,
                                        .params = stage->params,
                                        .flags = launch->flags,
                                        .in_count = inputs,
                                        .out_count = launch->write_count,
                                        .in = views,
                                        .out = views + inputs,
                                        .abandoned = is_abandoned,
                                        .owner = worker},
                               .in = blocks,
                               .out = blocks + inputs,
                               .fresh = fresh,
                               .preload = fresh && launch->preload ? launch->reuse : HD_NONE,
                               .donor = fresh ? launch->reuse : HD_NONE,
                               .scratch_bytes = launch->scratch_bytes,
                               .priority = stage->priority,
                               .order = task->order,
                               .done = work_done};
}

/* The input is the launch's to overwrite once its slot has ended and all other readers have. */
static void settle_donor(hd_work *work)
{
    if (work->donor != HD_NONE &&
        atomic_load_explicit(&hd_buffer_of(work->in[work->donor])->uses, memory_order_acquire) %
                HD_WRITER_USE !=
            HD_READER_USE)
        work->donor = HD_NONE;
}

bool hd_task_offload(hd_worker *worker, hd_task *task)
{
    const hd_stage *stage = stage_of(worker, task);
    if (stage->device != HD_DEVICE_GPU)
        return true;
    if (!task->offload)
        task->offload = calloc(1, sizeof *task->offload);
    hd_dispatch *dispatch = task->offload;
    if (!dispatch || !hd_dispatch_reserve(dispatch, HD_MAX(task->read_count, task->write_count)))
        return false;
    describe(worker, hd_shared_lane(worker), task, dispatch);
    const hd_kernel *kernel = &worker->program->graph->kernels.items[stage->kernel];
    dispatch->work.work_groups = kernel->work_groups;
    dispatch->work.threads_per_group = kernel->threads_per_group;
    const hd_executor *gpu = worker->machine->gpu_module->executor(worker->machine->gpus, 0);
    task->offloaded =
        gpu->supports(gpu, dispatch->launch.routine, hd_launch_dtype(&dispatch->launch));
    return true;
}

static void submit_to_gpu(hd_worker *worker, hd_work *work)
{
    const hd_machine *machine = worker->machine;
    settle_donor(work);
    atomic_fetch_add_explicit(&worker->on_gpus, 1, memory_order_relaxed);
    hd_executor *gpu = machine->gpu_module->executor(
        machine->gpus, machine->gpu_module->choose(machine->gpus, work));
    gpu->submit(gpu, work);
}

static bool can_send_at_once(const hd_task *task)
{
    return task->kind == HD_SIGNAL ||
           !atomic_load_explicit(&task->operands[0].buffer->block.host_stale, memory_order_acquire);
}

void hd_task_release(hd_worker *worker, hd_lane *lane, hd_task *task, uint32_t met)
{
    /* Acquire and release: whoever meets the last dependency sees the results of them all. */
    if (atomic_load_explicit(&task->unmet, memory_order_acquire) != met &&
        atomic_fetch_sub_explicit(&task->unmet, met, memory_order_acq_rel) != met)
        return;
    if (task->kind != HD_LAUNCH && can_send_at_once(task))
        hd_task_stack_push(&worker->outbox, task);
    else if (task->offloaded && !hd_worker_is_stopping(worker))
        submit_to_gpu(worker, &task->offload->work);
    else
        hd_ready_push(&worker->ready, lane->queue, task);
}

/* A send comes this way when its tile must first be fetched from a GPU, which takes a while. */
static void fetch_for_send(hd_worker *worker, hd_task *task)
{
    hd_error error;
    if (!hd_worker_is_stopping(worker) &&
        !hd_fetch(worker->machine, &task->operands[0].buffer->block, &error))
        hd_worker_fail(worker, &error);
    hd_task_stack_push(&worker->outbox, task);
}

const hd_work *hd_task_run(hd_worker *worker, hd_lane *lane, hd_task *task)
{
    if (task->kind != HD_LAUNCH) {
        fetch_for_send(worker, task);
        return NULL;
    }
    if (hd_worker_is_stopping(worker)) {
        task->abandoned = true;
        hd_task_finish(worker, lane, task);
        return NULL;
    }
    describe(worker, lane, task, &lane->dispatch);
    settle_donor(&lane->dispatch.work);
    lane->cpu.executor.submit(&lane->cpu.executor, &lane->dispatch.work);
    return &lane->dispatch.work;
}
