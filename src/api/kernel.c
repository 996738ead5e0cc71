/* What can be said about one kernel without running it. */
#include <stdlib.h>

#include "api/handles.h"
#include "base/occupancy.h"
#include "ops/family.h"
#include "ops/user_op.h"
#include "run/calibrator.h"

static int by_value(const void *a, const void *b)
{
    return *(const heddle_array *)a - *(const heddle_array *)b;
}

static bool list_dependencies(heddle_graph *graph, const hd_kernel *kernel,
                              heddle_kernel_info *info)
{
    const hd_graph *g = &graph->graph;
    if (!hd_vector_reserve(&graph->dependencies, hd_dependency_count(kernel) + 1))
        return hd_out_of_memory(&graph->context->error);
    heddle_array *list = graph->dependencies.items;
    size_t count = 0;
    for (uint32_t i = 0; i < hd_dependency_count(kernel); i++) {
        const hd_kernel *earlier = &g->kernels.items[hd_dependency(g, kernel, i)];
        if (!earlier->signature->unlisted)
            list[count++] = (heddle_array)earlier->first_result;
    }
    qsort(list, count, sizeof *list, by_value);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || list[i] != list[info->dependency_count - 1])
            list[info->dependency_count++] = list[i];
    info->dependencies = list;
    return true;
}

/* All cores against one GPU, which must also get the inputs and give back the result. */
static hd_device faster_device(const hd_calibration *speeds, size_t cores, const hd_graph *graph,
                               const hd_kernel *kernel)
{
    const hd_array *result = hd_result(graph, kernel, 0);
    const hd_speeds *gpu = &speeds->gpus[0];
    const hd_op *op = hd_op_of(kernel);
    const hd_probe probe = op->flops ? HD_PROBE_GEMM : HD_PROBE_ELEMENTWISE;
    double elements = (double)hd_shape_size(&result->shape), bytes = 0;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        bytes += hd_array_bytes(hd_input(graph, kernel, i));
        elements = fmax(elements, (double)hd_shape_size(&hd_input(graph, kernel, i)->shape));
    }
    const double work = fmax(op->flops ? op->flops(graph, kernel) : elements, 1);
    const double gpu_s = gpu->latency_s + hd_copy_seconds(&gpu->upload, bytes) +
                         hd_probe_seconds(gpu, probe, result->dtype, work) +
                         hd_copy_seconds(&gpu->download, hd_array_bytes(result));
    return gpu_s < hd_probe_seconds(&speeds->cpu, probe, result->dtype, work) / (double)cores
               ? HD_DEVICE_GPU
               : HD_DEVICE_CPU;
}

static bool choose_device(heddle_graph *graph, const hd_kernel *kernel, heddle_kernel_info *info)
{
    heddle *context = graph->context;
    const hd_share *share = hd_own_share(&context->machine);
    const hd_op *op = hd_op_of(kernel);
    const hd_device setting = hd_device_of(&context->settings);
    hd_device device = kernel->device == HD_DEVICE_AUTO ? setting : kernel->device;
    if (setting == HD_DEVICE_CPU || share->gpu_count == 0 || op == &hd_exec_op ||
        hd_is_user_op_without_cuda(op))
        device = HD_DEVICE_CPU;
    hd_calibration *calibration = NULL;
    if (device == HD_DEVICE_AUTO && !hd_calibration_find(share, &calibration, &context->error))
        return false;
    if (calibration)
        device = faster_device(calibration, share->thread_count, &graph->graph, kernel);
    free(calibration);
    info->device = hd_device_names[device];
    return true;
}

static bool model_occupancy(const hd_kernel *kernel, hd_warp_limits limits,
                            heddle_kernel_info *info, hd_error *error)
{
    hd_warps warps = {0};
    if (limits.sms == 0 || kernel->work_groups == 0 || kernel->threads_per_group == 0)
        return true;
    if (!hd_model_warps(limits, kernel->work_groups, kernel->threads_per_group, &warps, error))
        return false;
    const hd_occupancy modelled = hd_occupancy_of(limits, warps);
    info->warps = modelled.warps;
    info->active_warps = modelled.active_warps;
    info->stalled_warps = modelled.stalled_warps;
    info->warp_utilization = modelled.warp_utilization;
    info->occupancy = modelled.occupancy;
    return true;
}

heddle_status heddle_describe_kernel(heddle_graph *graph, heddle_array kernel, uint32_t sms,
                                     uint32_t warps_per_sm, heddle_kernel_info *info)
{
    if (!graph)
        return HEDDLE_FAILED;
    heddle *context = graph->context;
    hd_error *error = &context->error;
    if (heddle_start(context) != HEDDLE_OK ||
        !hd_machine_share(&context->machine, &context->settings,
                          hd_device_of(&context->settings) != HD_DEVICE_CPU, error) ||
        !hd_check(graph, error))
        return error->status;
    const hd_graph *g = &graph->graph;
    if (kernel < 0 || (size_t)kernel >= g->arrays.count)
        return hd_status(context, hd_invalid(error, "%d is not an array of this graph", kernel));
    const hd_kernel *asked = &g->kernels.items[g->arrays.items[kernel].kernel];
    const hd_share *share = hd_own_share(&context->machine);
    const hd_warp_limits limits = sms == 0 && share->gpu_count > 0
                                      ? share->gpus[0].limits
                                      : (hd_warp_limits){sms, warps_per_sm};
    heddle_kernel_info found = {0};
    const bool ok = list_dependencies(graph, asked, &found) &&
                    choose_device(graph, asked, &found) &&
                    model_occupancy(asked, limits, &found, error);
    if (ok)
        *info = found;
    return hd_status(context, ok);
}
