/* Checking and running a graph, and asking about it. */
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/clock.h"
#include "base/pages.h"
#include "graph/check.h"
#include "io/files.h"
#include "report/report.h"

static bool check(heddle_graph *graph, hd_error *error)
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
    return graph ? hd_status(graph->context, check(graph, &graph->context->error)) : HEDDLE_FAILED;
}

static hd_report report_of(const heddle_graph *graph, const hd_error *failure)
{
    return (hd_report){&graph->graph,   graph->order,  &graph->facts,  &graph->context->machine,
                       &graph->figures, graph->read_s, graph->total_s, failure};
}

static bool can_write_reports(const heddle_graph *graph, hd_error *error)
{
    for (size_t i = 0; graph->context->machine.rank == 0 && i < graph->reports.count; i++)
        if (!hd_file_check_writable(graph->reports.items[i], error))
            return false;
    return true;
}

/* The run's own failure counts for more than a report's. */
static bool write_reports(const heddle_graph *graph, bool ran, hd_error *error)
{
    hd_machine *machine = &graph->context->machine;
    hd_report report = report_of(graph, ran ? NULL : error);
    hd_error own = {0};
    bool ok = true;
    for (size_t i = 0; ok && machine->rank == 0 && i < graph->reports.count; i++)
        ok = hd_file_replace(graph->reports.items[i], hd_print_json_report, &report, &own);
    ok = hd_machine_agree(machine, ok, &own);
    if (ran && !ok)
        *error = own;
    return ran && ok;
}

heddle_status heddle_run(heddle_graph *graph)
{
    if (!graph)
        return HEDDLE_FAILED;
    heddle *context = graph->context;
    hd_machine *machine = &context->machine;
    hd_error *error = &context->error;
    graph->has_run = false;
    if (heddle_start(context) != HEDDLE_OK)
        return error->status;
    const double start_s = hd_now();
    const bool valid = check(graph, error) && can_write_reports(graph, error);
    const double checking_s = hd_now() - start_s;
    if (!hd_machine_agree(machine, valid, error))
        return error->status;

    hd_figures_clear(&graph->figures);
    graph->has_run = hd_run(machine, &context->settings, &graph->graph, graph->order, checking_s,
                            &graph->figures, error);
    atomic_store_explicit(&machine->interrupted, false, memory_order_relaxed);
    graph->total_s = graph->read_s + hd_now() - start_s;
    return hd_status(context, write_reports(graph, graph->has_run, error));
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

const char *heddle_summary(heddle_graph *graph)
{
    if (!graph || !graph->has_run || graph->context->machine.rank != 0)
        return "";
    const hd_report report = report_of(graph, NULL);
    const char *text = hd_answer(graph->context, hd_print_summary, &report);
    return text ? text : "";
}
