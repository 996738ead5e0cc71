#include "plan/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

bool hd_model_of(const hd_node *nodes, uint32_t count, bool share_a_host, hd_cluster_model *model)
{
    /* The latency includes the time that a busy receiver takes to notice. */
    *model = (hd_cluster_model){.latency_s = share_a_host ? 0.6e-6 : 5e-6,
                                .copies_on_cores = share_a_host,
                                .bytes_per_s = 8e9,
                                .planning_s = HD_PLANNING_SECONDS};
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && memcmp(&nodes[i], &nodes[i - 1], sizeof *nodes) == 0)
            model->groups.items[model->groups.count - 1].count++;
        else if (!hd_vector_push(&model->groups,
                                 (hd_node_group){1, nodes[i], 1, hd_typical_rates, hd_typical_gpu}))
            return false;
    }
    return true;
}

bool hd_classify_timed(hd_predictor *timed, const hd_program *program, const hd_stage *stage,
                       const hd_launch *launch, const hd_rates *rates, hd_cost *cost)
{
    /* A routine's speed depends on its kernel's shapes and attributes. Within one kernel, or among
     * very many, the share of arithmetic tells the shapes apart. */
    enum { KERNELS_TOLD_APART = 256, SHARES = 4 };
    const double seconds = hd_seconds_at(program, launch, rates);
    const double passing_s =
        hd_seconds_at(program, launch, &(hd_rates){INFINITY, rates->bytes_per_s});
    const uint32_t share = (uint32_t)fmin(log2(seconds / passing_s), SHARES - 1);
    return hd_predictor_classify(timed, launch->routine, hd_launch_dtype(launch),
                                 HD_MIN(stage->kernel, KERNELS_TOLD_APART) * SHARES + share,
                                 seconds, cost);
}

uint32_t hd_model_node_count(const hd_cluster_model *model)
{
    uint32_t count = 0;
    for (size_t i = 0; i < model->groups.count; i++)
        count += model->groups.items[i].count;
    return count;
}

static void take_if_measured(double *rate, double measured)
{
    *rate = measured > 0 ? measured : *rate;
}

void hd_calibrate_group(hd_node_group *group, const hd_calibration *calibration)
{
    take_if_measured(&group->rates.flops_per_s, hd_flops_per_s(&calibration->cpu, HEDDLE_F64));
    take_if_measured(&group->rates.bytes_per_s, hd_bytes_per_s(&calibration->cpu));
    if (calibration->gpu_count == 0)
        return;
    const hd_speeds *gpu = calibration->gpus;
    const double copied = 1 << 24;
    take_if_measured(&group->gpu.flops_per_s, hd_flops_per_s(gpu, HEDDLE_F64));
    take_if_measured(&group->gpu.bytes_per_s, hd_bytes_per_s(gpu));
    take_if_measured(&group->gpu.launch_s, gpu->latency_s);
    if (gpu->upload.count > 0)
        group->gpu.link_bytes_per_s = copied / hd_copy_seconds(&gpu->upload, copied);
}

hd_node *hd_model_nodes(const hd_cluster_model *model)
{
    hd_node *nodes = hd_table(hd_model_node_count(model), sizeof *nodes);
    for (uint32_t i = 0, at = 0; nodes && i < model->groups.count; i++)
        for (uint32_t member = 0; member < model->groups.items[i].count; member++)
            nodes[at++] = model->groups.items[i].node;
    return nodes;
}

bool hd_modelled_planner_create(const hd_program *program, const hd_cluster_model *model,
                                const hd_style *style, hd_modelled_planner *made, hd_error *error)
{
    const uint32_t count = hd_model_node_count(model);
    made->nodes = hd_model_nodes(model);
    made->predictor = hd_predictor_create(count);
    if (!made->nodes || !made->predictor)
        return hd_out_of_memory(error);
    const hd_cluster cluster = {made->nodes, count, model->latency_s, model->bytes_per_s};
    if (!hd_planner_create(program, &cluster, made->predictor, style, &made->planner, error))
        return false;
    const bool is_arithmetic = hd_planner_flops(made->planner) > 0;
    for (uint32_t i = 0, at = 0; i < model->groups.count; i++) {
        const hd_node_group *group = &model->groups.items[i];
        const double pace =
            is_arithmetic ? group->rates.flops_per_s / hd_typical_rates.flops_per_s : 1;
        const double gpus_pace = group->node.gpus * group->gpu.flops_per_s /
                                 (group->node.cores * hd_typical_rates.flops_per_s);
        for (uint32_t member = 0; member < group->count; member++, at++) {
            hd_predictor_assume(made->predictor, at, false, 1 / (group->speed * pace));
            hd_predictor_assume(made->predictor, at, true, 1 / (group->speed * pace + gpus_pace));
        }
    }
    return true;
}

void hd_modelled_planner_clear(hd_modelled_planner *made)
{
    hd_planner_destroy(made->planner);
    hd_predictor_destroy(made->predictor);
    free(made->nodes);
}
