/* Checking a graph, and asking about its arrays. */
#include "graph/check.h"

#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/pages.h"

bool hd_check(heddle_graph *graph, hd_error *error)
{
    if (graph->failure.status != HEDDLE_OK) {
        *error = graph->failure;
        return false;
    }
    if (graph->order)
        return true;
    uint32_t *order = hd_table(graph->graph.kernels.count, sizeof *order);
    if (!order)
        return hd_out_of_memory(error);
    if (!hd_graph_check(&graph->graph, order, error)) {
        free(order);
        return graph->job_path && hd_fail_in(error, "%s", graph->job_path);
    }
    graph->order = order;
    graph->arrays.count = 0;
    return true;
}

heddle_status heddle_check(heddle_graph *graph)
{
    return graph ? hd_status(graph->context, hd_check(graph, &graph->context->error))
                 : HEDDLE_FAILED;
}

static bool list_arrays(heddle_graph *graph)
{
    const hd_graph *g = &graph->graph;
    if (graph->arrays.count > 0)
        return true;
    if (!hd_vector_reserve(&graph->arrays, g->arrays.count))
        return hd_out_of_memory(&graph->context->error);
    for (size_t i = 0; i < g->kernels.count; i++) {
        const hd_kernel *kernel = &g->kernels.items[graph->order[i]];
        for (uint32_t result = 0; result < hd_result_count(kernel->signature); result++)
            graph->arrays.items[graph->arrays.count++] = kernel->first_result + result;
    }
    return true;
}

bool heddle_describe_array(heddle_graph *graph, size_t index, heddle_array_info *info)
{
    if (heddle_check(graph) != HEDDLE_OK || !list_arrays(graph) || index >= graph->arrays.count)
        return false;
    const uint32_t number = graph->arrays.items[index];
    const hd_array *array = &graph->graph.arrays.items[number];
    const hd_kernel *kernel = &graph->graph.kernels.items[array->kernel];
    const hd_signature *signature = kernel->signature;
    *info = (heddle_array_info){
        .array = (heddle_array)number,
        .id = kernel->id,
        .result =
            signature->result_names ? signature->result_names[number - kernel->first_result] : NULL,
        .op = signature->unlisted ? NULL : signature->name,
        .first_result = number == kernel->first_result,
        .dtype = array->dtype,
        .dtype_name = hd_dtype_names[array->dtype],
        .ndim = (size_t)array->shape.ndim,
        .bytes = (uint64_t)hd_shape_size(&array->shape) * hd_dtype_size(array->dtype)};
    memcpy(info->shape, array->shape.dim, sizeof info->shape);
    return true;
}
