/* The way of a launch that a GPU could run. Ranks with no GPU open never come here. */
#include <stdlib.h>

#include "ops/cholesky.h"
#include "ops/product.h"
#include "run/worker.h"

/* No GPU starts and reports a launch in the time that a core needs for less than both of these. */
#define LEAST_FLOPS 1e3
#define LEAST_BYTES 512

static void add_tile(const hd_machine *machine, hd_block *block, hd_demand *demand)
{
    /* Relaxed: it only guides a choice. */
    const bool is_stale = atomic_load_explicit(&block->host_stale, memory_order_relaxed);
    const uint32_t holders = machine->gpu_module->holders(hd_gpus_of(machine), block);
    demand->stale_bytes += is_stale ? block->bytes : 0;
    for (size_t i = 0; i < hd_own_share(machine)->gpu_count; i++)
        if (!(holders & 1U << i)) {
            demand->gpus[i].missing_bytes += block->bytes;
            demand->gpus[i].stale_bytes += is_stale ? block->bytes : 0;
        }
}

static hd_probe kind_of(const hd_launch *launch)
{
    if (launch->routine == &hd_cholesky_routine)
        return HD_PROBE_POTRF;
    return launch->routine == &hd_product_routine && launch->flags & HD_PRODUCT_WEIGHTED
               ? HD_PROBE_XTWX
               : HD_PROBE_GEMM;
}

static hd_demand demand_of(const hd_machine *machine, const hd_dispatch *dispatch)
{
    const hd_work *work = &dispatch->work;
    const hd_launch *launch = &dispatch->launch;
    hd_demand demand = {.routine = launch->routine,
                        .dtype = hd_launch_dtype(launch),
                        .kind = kind_of(launch),
                        .flops = launch->flops,
                        .seconds = launch->seconds,
                        .wants_gpu = hd_stage_of(dispatch->task)->device == HD_DEVICE_GPU};
    uint64_t new_bytes = 0;
    for (uint32_t i = 0; i < work->call.in_count + work->call.out_count; i++) {
        hd_block *block = work->in[i];
        demand.bytes += block->bytes;
        demand.largest_tile_bytes = HD_MAX(demand.largest_tile_bytes, block->bytes);
        if (i < work->call.in_count || !work->fresh)
            add_tile(machine, block, &demand);
        else
            new_bytes += block->bytes;
    }
    /* Where its inputs were made on a GPU, something has to come back in any case. */
    demand.result_bytes = demand.stale_bytes ? 0 : new_bytes;
    const uint64_t taken_over = work->donor == HD_NONE ? 0 : work->in[work->donor]->bytes;
    for (size_t i = 0; i < hd_own_share(machine)->gpu_count; i++)
        demand.gpus[i].fits = demand.bytes - taken_over + work->scratch_bytes <
                              machine->gpu_module->room(hd_gpus_of(machine), i);
    return demand;
}

static void settle(hd_task *task, const hd_work *work, bool ran)
{
    hd_policy_settle(task->worker->crew->machine->policy, &task->offload->placement, ran,
                     work->start_s, work->end_s);
}

void hd_task_leave_cpu(hd_task *task, const hd_work *work)
{
    settle(task, work ? work : &task->offload->work, work != NULL);
}

static void gpu_work_done(hd_work *work, const hd_error *error)
{
    hd_task *task = ((const hd_dispatch *)work)->task;
    hd_crew *crew = task->worker->crew;
    hd_task *released = NULL;
    settle(task, work, !error);
    if (work->lacks_room && work->call.routine->cpu) {
        hd_task_set_offloaded(task, false);
        task->next = NULL;
        released = task;
    } else {
        hd_task_finish(task, hd_task_conclude(task, work, error), hd_shared_lane(crew), &released);
    }
    if (released)
        hd_ready_push(&crew->ready, 0, released);
    /* A GPU's thread does not pump, so some other must. */
    hd_bell_ring(&crew->ready.bell, 1);
    /* Release: this is the thread's last touch of the crew. */
    atomic_fetch_sub_explicit(&crew->on_gpus, 1, memory_order_release);
}

bool hd_task_try_gpu(hd_task *task)
{
    hd_crew *crew = task->worker->crew;
    const hd_machine *machine = crew->machine;
    hd_dispatch *dispatch = task->offload;
    hd_settle_donor(&dispatch->work);
    const hd_demand demand = demand_of(machine, dispatch);
    dispatch->placement = hd_policy_place(machine->policy, &demand);
    if (dispatch->placement.device == HD_THE_CPU) {
        hd_task_set_offloaded(task, false);
        task->is_booked = true;
        return false;
    }
    atomic_fetch_add_explicit(&crew->on_gpus, 1, memory_order_relaxed);
    task->lane = (uint16_t)dispatch->placement.device;
    hd_executor *gpu = machine->gpu_module->executor(hd_gpus_of(machine), task->lane);
    hd_task_enter(task, HD_TASK_RUNNING);
    gpu->submit(gpu, &dispatch->work);
    return true;
}

static hd_text name_of(const hd_work *work)
{
    const hd_task *task = ((const hd_dispatch *)work)->task;
    return hd_kernel_text(task->worker->program->graph, hd_stage_of(task)->kernel);
}

/* A launch that stands for a time, or that keeps several cores, means the CPU unless it says so. */
static bool is_worth_weighing(const hd_dispatch *dispatch)
{
    const hd_launch *launch = &dispatch->launch;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < dispatch->work.call.in_count + dispatch->work.call.out_count; i++)
        bytes += dispatch->work.in[i]->bytes;
    return !launch->routine->ignores_inputs && launch->cores == 1 &&
           (launch->flops >= LEAST_FLOPS || launch->seconds > 0 || bytes >= LEAST_BYTES);
}

bool hd_task_offload(hd_task *task)
{
    const hd_machine *machine = task->worker->crew->machine;
    const hd_stage *stage = hd_stage_of(task);
    if (stage->device == HD_DEVICE_CPU || !task->worker->uses_gpus)
        return true;
    if (!task->offload)
        task->offload = calloc(1, sizeof *task->offload);
    hd_dispatch *dispatch = task->offload;
    if (!dispatch || !hd_task_describe(task, dispatch))
        return false;
    const hd_kernel *kernel = &task->worker->program->graph->kernels.items[stage->kernel];
    dispatch->work.work_groups = kernel->work_groups;
    dispatch->work.threads_per_group = kernel->threads_per_group;
    dispatch->work.name = name_of;
    dispatch->work.done = gpu_work_done;
    const hd_executor *gpu = machine->gpu_module->executor(hd_gpus_of(machine), 0);
    const bool may_go =
        (stage->device == HD_DEVICE_GPU || is_worth_weighing(dispatch)) &&
        gpu->supports(gpu, dispatch->launch.routine, hd_launch_dtype(&dispatch->launch));
    hd_task_set_offloaded(task, may_go);
    return true;
}
