#include "run/usage.h"

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* A launch is taken to have an SM for each of its work groups, or all of a GPU's. */
static uint32_t sms_taken_by(const hd_task *task, uint32_t sms)
{
    const hd_program *program = task->worker->program;
    const uint32_t kernel = program->stages.items[task->launch.stage].kernel;
    const uint32_t groups = program->graph->kernels.items[kernel].work_groups;
    return groups ? HD_MIN(groups, sms) : sms;
}

static void count_launches(const hd_crew *crew, uint32_t sms_per_gpu, heddle_usage *usage)
{
    for (size_t i = 0; i < crew->task_slabs.count * HD_RECORDS_PER_SLAB; i++) {
        const hd_task *task =
            &crew->task_slabs.items[i / HD_RECORDS_PER_SLAB][i % HD_RECORDS_PER_SLAB];
        const hd_task_phase phase = atomic_load_explicit(&task->phase, memory_order_relaxed);
        if (phase == HD_TASK_OVER || task->kind != HD_LAUNCH)
            continue;
        const bool offloaded = hd_task_is_offloaded(task);
        ++*(offloaded ? &usage->pending_gpu : &usage->pending_cpu);
        if (phase == HD_TASK_RUNNING && offloaded)
            usage->active_sms =
                HD_MIN(usage->active_sms + sms_taken_by(task, sms_per_gpu), usage->sms);
        else if (phase == HD_TASK_RUNNING)
            usage->active_cores = HD_MIN(usage->active_cores + 1, usage->cores);
    }
}

void hd_sample_usage(const hd_machine *machine, heddle_usage *usage)
{
    if (!machine->engine)
        return;
    const hd_share *share = hd_own_share(machine);
    usage->cores = (uint32_t)share->thread_count;
    for (size_t i = 0; i < share->gpu_count; i++)
        usage->sms += share->gpus[i].limits.sms;
    uint64_t reserved = 0;
    hd_engine_lock(machine->engine);
    count_launches(hd_engine_crew(machine->engine), share->gpus[0].limits.sms, usage);
    for (const hd_run *run = machine->under_way; run; run = run->next_under_way) {
        const hd_coordinator *coordinator = &run->flow.coordinator;
        reserved += run->flow.worker.intake.reserved;
        if (coordinator->planner && !coordinator->has_ended)
            usage->queued += hd_planner_queue_length(coordinator->planner);
    }
    hd_engine_unlock(machine->engine);
    usage->cpu_utilization = share_of(usage->active_cores, usage->cores);
    usage->gpu_utilization = share_of(usage->active_sms, usage->sms);
    usage->memory_utilization = share_of((double)reserved, (double)share->memory);
}

/* An op's name lives as long as the context, so its address stands for the op. */
static heddle_op_statistics *find(hd_statistics *totals, const hd_signature *op)
{
    for (size_t i = 0; i < totals->ops.count; i++)
        if (totals->ops.items[i].op == op->name)
            return &totals->ops.items[i];
    return NULL;
}

static void add_bytes(hd_statistics *totals, const hd_figures *figures, const hd_graph *graph)
{
    heddle_op_statistics *op = NULL;
    for (size_t k = 0; k < graph->kernels.count; k++) {
        const hd_kernel *kernel = &graph->kernels.items[k];
        if (figures->kernels[k].launches == 0 || !hd_kernel_is_whole(&figures->kernels[k]))
            continue;
        if (!op || op->op != kernel->signature->name)
            op = find(totals, kernel->signature);
        for (uint32_t i = 0; op && i < kernel->input_count; i++)
            op->bytes += hd_array_bytes(hd_input(graph, kernel, i));
        for (uint32_t i = 0; op && i < hd_result_count(kernel->signature); i++)
            op->bytes += hd_array_bytes(hd_result(graph, kernel, i));
    }
}

static void add_op(hd_statistics *totals, const hd_op_figures *figures)
{
    if (!find(totals, figures->signature) &&
        !hd_vector_push(&totals->ops, (heddle_op_statistics){.op = figures->signature->name}))
        return;
    heddle_op_statistics *op = find(totals, figures->signature);
    op->cpu_launches += figures->cpu.launches;
    op->gpu_launches += figures->gpu.launches;
    op->failed += figures->cpu.failed + figures->gpu.failed;
    op->cpu_s += figures->cpu.busy_s;
    op->gpu_s += figures->gpu.busy_s;
    op->longest_s = HD_MAX(op->longest_s, HD_MAX(figures->cpu.longest_s, figures->gpu.longest_s));
    op->success_rate =
        1 - share_of((double)op->failed, (double)(op->cpu_launches + op->gpu_launches));
}

void hd_statistics_add(hd_statistics *totals, const hd_run *run, const hd_graph *graph)
{
    const hd_figures *figures = &run->figures;
    for (size_t i = 0; i < figures->ops.count; i++)
        add_op(totals, &figures->ops.items[i]);
    add_bytes(totals, figures, graph);
    for (size_t i = 0; i < totals->ops.count; i++) {
        heddle_op_statistics *op = &totals->ops.items[i];
        op->gb_per_s = share_of(op->bytes * 1e-9, op->cpu_s + op->gpu_s);
    }
    totals->accuracy_sum += figures->accuracy_sum;
    totals->predicted_launches += figures->is_replay ? 0 : figures->launches;
    for (uint32_t rank = 0; rank < run->machine->size; rank++) {
        totals->sent_bytes += figures->workers[rank].sent_bytes;
        totals->sending_s += figures->workers[rank].sending_s;
    }
}
