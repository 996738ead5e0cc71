/* How long launches take in a simulation. */
#include <math.h>

#include "plan/simulation.h"

static double core_weight(const hd_node_group *group)
{
    return group->rates.flops_per_s * group->speed;
}

double hd_sim_capacity(const hd_cluster_model *model)
{
    double capacity = 0;
    for (size_t i = 0; i < model->groups.count; i++) {
        const hd_node_group *group = &model->groups.items[i];
        capacity += group->count * (group->node.cores * core_weight(group) +
                                    group->node.gpus * group->gpu.flops_per_s);
    }
    return capacity;
}

static double core_seconds(const hd_simulation *sim, const hd_stage *stage,
                           const hd_node_group *group)
{
    const hd_launch *launch = &sim->launch;
    const double scale = hd_planner_estimate_scale(sim->planner, stage);
    hd_predictor *timed = sim->model->timed;
    hd_cost cost;
    if (scale > 0)
        return scale * hd_modelled_seconds(sim->program, launch);
    return timed && launch->routine->can_be_timed &&
                   hd_classify_timed(timed, sim->program, stage, launch, &group->rates, &cost)
               ? hd_predict(timed, &cost, 0)
               : hd_seconds_at(sim->program, launch, &group->rates);
}

/* Infinite where the launch would not go to a GPU. */
static double gpu_seconds(const hd_simulation *sim, const hd_stage *stage,
                          const hd_node_group *group)
{
    const hd_launch *launch = &sim->launch;
    if (group->node.gpus == 0 || stage->device == HD_DEVICE_CPU || launch->cores > 1 ||
        (stage->device == HD_DEVICE_AUTO && launch->seconds > 0))
        return INFINITY;
    const hd_rates rates = {group->gpu.flops_per_s, group->gpu.bytes_per_s};
    return group->gpu.launch_s + hd_seconds_at(sim->program, launch, &rates);
}

/* The kernel's own grid; or else one warp for a stand-in for work, and a thread for each element of
 * anything else. */
static hd_warps model_warps(const hd_simulation *sim, const hd_stage *stage,
                            const hd_gpu_model *gpu)
{
    const hd_kernel *kernel = &sim->program->graph->kernels.items[stage->kernel];
    const hd_launch *launch = &sim->launch;
    const bool is_spread = launch->write_count && !launch->routine->ignores_inputs;
    uint32_t threads = is_spread ? HD_MIN(8, gpu->warps_per_sm) * HD_WARP_THREADS : HD_WARP_THREADS;
    threads = kernel->threads_per_group ? kernel->threads_per_group : threads;
    const uint64_t elements =
        is_spread ? hd_tile_bytes(launch->writes[0]) / hd_dtype_size(hd_launch_dtype(launch)) : 1;
    hd_warps warps = {0};
    (void)hd_model_warps(hd_limits_of(gpu),
                         kernel->work_groups ? kernel->work_groups
                                             : (elements + threads - 1) / threads,
                         threads, &warps, &(hd_error){0});
    return warps;
}

void hd_sim_cost(hd_simulation *sim, hd_sim_task *task)
{
    const hd_stage *stage = &sim->program->stages.items[task->stage];
    double least_work = INFINITY;
    task->least_s = INFINITY;
    for (size_t i = 0; i < sim->model->groups.count; i++) {
        const hd_node_group *group = &sim->model->groups.items[i];
        const double cpu_s = core_seconds(sim, stage, group) / group->speed;
        const double gpu_s = gpu_seconds(sim, stage, group);
        const uint32_t width = HD_MIN(sim->launch.cores, group->node.cores);
        task->least_s = HD_MIN(task->least_s, HD_MIN(cpu_s, gpu_s));
        least_work = HD_MIN(least_work, cpu_s * width * core_weight(group));
        if (gpu_s < INFINITY)
            least_work = HD_MIN(least_work, gpu_s * group->gpu.flops_per_s);
        if (group == sim->nodes[task->node].group) {
            task->cpu_s = cpu_s;
            task->gpu_s = gpu_s;
            task->width = width;
            if (gpu_s < INFINITY)
                task->warps = model_warps(sim, stage, &group->gpu);
        }
    }
    task->wants_gpu = stage->device == HD_DEVICE_GPU;
    sim->forecast->work_bound_s += least_work / sim->capacity;
}
