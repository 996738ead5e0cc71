/* Building a graph. Every call goes through is_open() and ends in verdict() or handle(). */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/handles.h"
#include "base/clock.h"
#include "graph/order.h"
#include "io/files.h"
#include "ops/registry.h"
#include "report/report.h"

enum { NO_ARRAY = -1 };

heddle_graph *heddle_graph_create(heddle *context)
{
    heddle_graph *graph = context ? calloc(1, sizeof *graph) : NULL;
    if (graph) {
        graph->context = context;
        graph->graph.registry = &context->registry;
    }
    return graph;
}

void heddle_graph_destroy(heddle_graph *graph)
{
    if (!graph)
        return;
    heddle_cancel(graph);
    if (hd_is_submitted(graph))
        heddle_wait(graph);
    hd_run_destroy(graph->run);
    hd_graph_clear(&graph->graph);
    hd_job_facts_clear(&graph->facts);
    free(graph->reports.items);
    free(graph->arrays.items);
    free(graph->dependencies.items);
    free(graph->order);
    free(graph);
}

/* Whether the graph can still be built on, which makes its last check and run stale. */
static bool is_open(heddle_graph *graph)
{
    if (hd_is_submitted(graph))
        return hd_invalid(&graph->failure, "a graph cannot change between its submit and its wait");
    if (graph && graph->order) {
        if (graph->run)
            hd_run_forget_plan(graph->run);
        free(graph->order);
        graph->order = NULL;
        graph->has_run = false;
    }
    return graph && graph->failure.status == HEDDLE_OK;
}

static heddle_status verdict(heddle_graph *graph)
{
    if (graph && graph->failure.status != HEDDLE_OK)
        graph->context->error = graph->failure;
    return graph ? graph->failure.status : HEDDLE_FAILED;
}

static heddle_array handle(heddle_graph *graph, uint32_t array)
{
    return verdict(graph) == HEDDLE_OK ? (heddle_array)array : NO_ARRAY;
}

static bool is_given(heddle_graph *graph, const void *pointer, const char *what)
{
    return pointer || hd_invalid(&graph->failure, "%s cannot be NULL", what);
}

static bool is_array(heddle_graph *graph, heddle_array array)
{
    return (array >= 0 && (size_t)array < graph->graph.arrays.count) ||
           hd_invalid(&graph->failure, "%d is not an array of this graph", array);
}

static uint32_t kernel_of(const heddle_graph *graph, heddle_array array)
{
    return graph->graph.arrays.items[array].kernel;
}

static const char *keep_text(heddle_graph *graph, const char *text)
{
    const char *copy = hd_arena_text(&graph->graph.arena, text);
    if (!copy)
        (void)hd_out_of_memory(&graph->failure);
    return copy;
}

heddle_status heddle_load(heddle_graph *graph, const char *path, const heddle_job_options *options)
{
    if (is_open(graph) && is_given(graph, path, "a path")) {
        const double start = hd_now();
        if (hd_job_load(path, options ? options : &(heddle_job_options){0}, &graph->graph,
                        &graph->facts, &graph->failure))
            graph->job_path = keep_text(graph, path);
        graph->read_s += hd_now() - start;
    }
    return verdict(graph);
}

heddle_array heddle_input(heddle_graph *graph, const char *id, const void *data, heddle_dtype dtype,
                          size_t ndim, const int64_t *shape)
{
    uint32_t array = 0;
    hd_shape checked;
    if (is_open(graph) && (ndim == 0 || is_given(graph, shape, "a shape")) &&
        hd_shape_make(ndim, shape, &checked, &graph->failure) &&
        (hd_shape_size(&checked) == 0 || is_given(graph, data, "an input's data")) &&
        (hd_dtype_is_known(dtype) || hd_invalid(&graph->failure, "%d is not a dtype", dtype))) {
        hd_source *source = hd_memory_source(data, dtype, &checked, NULL);
        (void)(source ? hd_graph_add_input(&graph->graph, id, source, &array, &graph->failure)
                      : hd_out_of_memory(&graph->failure));
    }
    return handle(graph, array);
}

heddle_array heddle_input_from(heddle_graph *graph, const char *id, const heddle_layout *layout)
{
    uint32_t array = 0;
    hd_source *source = NULL;
    if (is_open(graph) && hd_layout_source(layout, &source, &graph->failure))
        hd_graph_add_input(&graph->graph, id, source, &array, &graph->failure);
    return handle(graph, array);
}

heddle_array heddle_input_file(heddle_graph *graph, const char *id, const char *path)
{
    uint32_t array = 0;
    hd_source *source = NULL;
    if (is_open(graph) && is_given(graph, path, "a path")) {
        const double start = hd_now();
        if (hd_file_source(path, &source, &graph->failure))
            hd_graph_add_input(&graph->graph, id, source, &array, &graph->failure);
        graph->read_s += hd_now() - start;
    }
    return handle(graph, array);
}

heddle_array heddle_constant(heddle_graph *graph, double value)
{
    uint32_t array = 0;
    if (is_open(graph))
        hd_graph_add_constant(&graph->graph, value, &array, &graph->failure);
    return handle(graph, array);
}

static bool are_arrays(heddle_graph *graph, const heddle_array *arrays, size_t count)
{
    if (count > 0 && !is_given(graph, arrays, "a list of inputs"))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!is_array(graph, arrays[i]))
            return false;
    return true;
}

heddle_array heddle_kernel(heddle_graph *graph, const char *id, const char *op, size_t input_count,
                           const heddle_array *inputs)
{
    const hd_op *found = NULL;
    uint32_t kernel = 0;
    const bool ok = is_open(graph) && is_given(graph, op, "an op") &&
                    are_arrays(graph, inputs, input_count) &&
                    hd_op_for(&graph->graph, op, &found, &graph->failure) &&
                    hd_graph_add(&graph->graph, &found->signature, id, &kernel, &graph->failure) &&
                    hd_graph_connect(&graph->graph, kernel, (const uint32_t *)inputs, input_count,
                                     &graph->failure);
    return handle(graph, ok ? graph->graph.kernels.items[kernel].first_result : 0);
}

static bool is_kernel(heddle_graph *graph, heddle_array array)
{
    return is_array(graph, array) &&
           (!graph->graph.kernels.items[kernel_of(graph, array)].signature->unlisted ||
            hd_invalid(&graph->failure, "array %d is an input or a constant, not a kernel", array));
}

static heddle_status set(heddle_graph *graph, heddle_array kernel, const char *name,
                         const hd_given *given)
{
    if (is_open(graph) && is_kernel(graph, kernel) && is_given(graph, name, "a name") &&
        !hd_graph_set(&graph->graph, kernel_of(graph, kernel), name, given, &graph->failure))
        hd_error_prefix(&graph->failure, "%s",
                        hd_kernel_text(&graph->graph, kernel_of(graph, kernel)).text);
    return verdict(graph);
}

heddle_status heddle_set_number(heddle_graph *graph, heddle_array kernel, const char *name,
                                double value)
{
    return set(graph, kernel, name, &(hd_given){HD_GIVEN_NUMBER, .number = value});
}

heddle_status heddle_set_text(heddle_graph *graph, heddle_array kernel, const char *name,
                              const char *value)
{
    return set(graph, kernel, name, &(hd_given){HD_GIVEN_TEXT, .text = value ? value : ""});
}

heddle_status heddle_set_list(heddle_graph *graph, heddle_array kernel, const char *name,
                              size_t count, const int64_t *values)
{
    if (!is_open(graph) || (count > 0 && !is_given(graph, values, "a list")))
        return verdict(graph);
    double *items = calloc(count + 1, sizeof *items);
    if (!items)
        (void)hd_out_of_memory(&graph->failure);
    for (size_t i = 0; items && i < count; i++)
        items[i] = values[i] == HEDDLE_OPEN ? NAN : (double)values[i];
    set(graph, kernel, name, &(hd_given){HD_GIVEN_LIST, .items = items, .count = count});
    free(items);
    return verdict(graph);
}

heddle_status heddle_set_texts(heddle_graph *graph, heddle_array kernel, const char *name,
                               size_t count, const char *const *values)
{
    for (size_t i = 0; i < count && is_open(graph); i++)
        is_given(graph, values ? values[i] : NULL, "a string");
    return set(graph, kernel, name, &(hd_given){HD_GIVEN_LIST, .texts = values, .count = count});
}

heddle_status heddle_after(heddle_graph *graph, heddle_array kernel, heddle_array earlier)
{
    if (is_open(graph) && is_kernel(graph, kernel) && is_array(graph, earlier) &&
        hd_graph_add_after(&graph->graph, kernel_of(graph, kernel), kernel_of(graph, earlier),
                           &graph->failure))
        hd_graph_refuse_new_cycle(&graph->graph, kernel_of(graph, kernel),
                                  kernel_of(graph, earlier), &graph->failure);
    return verdict(graph);
}

heddle_array heddle_find(heddle_graph *graph, const char *name)
{
    uint32_t array = 0;
    if (graph && graph->failure.status == HEDDLE_OK && is_given(graph, name, "a name"))
        hd_graph_find_array(&graph->graph, name, &array, &graph->failure);
    return handle(graph, array);
}

heddle_status heddle_output(heddle_graph *graph, heddle_array array, void *data, size_t bytes)
{
    if (is_open(graph) && is_array(graph, array)) {
        hd_sink *sink = hd_memory_sink(data, bytes);
        (void)(sink ? hd_graph_add_output(&graph->graph, (uint32_t)array, sink, &graph->failure)
                    : hd_out_of_memory(&graph->failure));
    }
    return verdict(graph);
}

heddle_status heddle_output_to(heddle_graph *graph, heddle_array array, const heddle_layout *layout)
{
    hd_sink *sink = NULL;
    if (is_open(graph) && is_array(graph, array) && hd_layout_sink(layout, &sink, &graph->failure))
        hd_graph_add_output(&graph->graph, (uint32_t)array, sink, &graph->failure);
    return verdict(graph);
}

heddle_status heddle_output_file(heddle_graph *graph, heddle_array array, const char *path)
{
    hd_sink *sink = NULL;
    if (is_open(graph) && is_array(graph, array) && is_given(graph, path, "a path") &&
        hd_file_sink(path, &sink, &graph->failure))
        hd_graph_add_output(&graph->graph, (uint32_t)array, sink, &graph->failure);
    return verdict(graph);
}

static heddle_status add_report(heddle_graph *graph, const char *path, bool is_trace)
{
    if (!is_open(graph) || !is_given(graph, path, "a path"))
        return verdict(graph);
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    hd_report_file report = {keep_text(graph, path), NULL};
    if (strcasecmp(extension, ".json") == 0)
        report.print = is_trace ? hd_print_trace : hd_print_json_report;
    else if (strcasecmp(extension, ".html") == 0 && !is_trace)
        report.print = hd_print_page;
    for (size_t i = 0; report.print && i < graph->reports.count; i++)
        if (strcmp(graph->reports.items[i].path, path) == 0 &&
            graph->reports.items[i].print != report.print) {
            (void)hd_invalid(&graph->failure, "%s cannot be both a report and a trace", path);
            return verdict(graph);
        }
    if (!report.print)
        (void)hd_invalid(&graph->failure, "%s: %s", path,
                         is_trace ? "a trace's name ends in .json"
                                  : "a report's name ends in .json or .html");
    else if (report.path && !hd_vector_push(&graph->reports, report))
        (void)hd_out_of_memory(&graph->failure);
    return verdict(graph);
}

heddle_status heddle_report(heddle_graph *graph, const char *path)
{
    return add_report(graph, path, false);
}

heddle_status heddle_trace(heddle_graph *graph, const char *path)
{
    return add_report(graph, path, true);
}

heddle_status heddle_keep_plan(heddle_graph *graph, size_t count, const heddle_array *fixed)
{
    if (!is_open(graph) || !are_arrays(graph, fixed, count))
        return verdict(graph);
    graph->keep_plan = true;
    for (size_t i = 0; i < count; i++) {
        hd_kernel *input = &graph->graph.kernels.items[kernel_of(graph, fixed[i])];
        input->kept = input->source != NULL;
        if (!input->kept)
            (void)hd_invalid(&graph->failure, "%s is not an input, so it cannot be fixed",
                             hd_kernel_text(&graph->graph, kernel_of(graph, fixed[i])).text);
    }
    return verdict(graph);
}

heddle_future *heddle_future_of(heddle_graph *graph, heddle_array kernel)
{
    heddle_future *future = NULL;
    if (is_open(graph) && is_array(graph, kernel)) {
        future = hd_arena_alloc(&graph->graph.arena, sizeof *future);
        if (future && hd_vector_push(&graph->graph.futures,
                                     (hd_future){kernel_of(graph, kernel), &future->met}))
            future->graph = graph;
        else
            (void)hd_out_of_memory(&graph->failure);
    }
    return verdict(graph) == HEDDLE_OK ? future : NULL;
}
