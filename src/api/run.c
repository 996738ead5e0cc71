/* Running a graph, and telling what it did. */
#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "base/clock.h"
#include "io/files.h"
#include "ops/blas_library.h"
#include "report/report.h"

static hd_report report_of(const heddle_graph *graph, const hd_error *failure)
{
    return (hd_report){.graph = &graph->graph,
                       .order = graph->order,
                       .facts = &graph->facts,
                       .machine = &graph->context->machine,
                       .figures = &graph->run->figures,
                       .read_s = graph->read_s,
                       .total_s = graph->total_s,
                       .failure = failure,
                       .job_path = graph->job_path,
                       .blas_kernels = hd_blas_kernels(),
                       .better_blas_kernels = hd_better_blas_kernels(hd_blas_kernels())};
}

static bool needs_timeline(const heddle_graph *graph)
{
    for (size_t i = 0; i < graph->reports.count; i++)
        if (graph->reports.items[i].print != hd_print_json_report)
            return true;
    return false;
}

static bool can_write_reports(const heddle_graph *graph, hd_error *error)
{
    for (size_t i = 0; graph->context->machine.rank == 0 && i < graph->reports.count; i++)
        if (!hd_file_check_writable(graph->reports.items[i].path, error))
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
    /* A run that failed before it had its machine and its figures has nothing to tell. */
    const bool writes = machine->rank == 0 && machine->is_shared && graph->run->figures.ranks;
    hd_rank_speeds *speeds = hd_gather_speeds(machine, writes && graph->reports.count > 0);
    report.speeds = speeds;
    for (size_t i = 0; ok && writes && i < graph->reports.count; i++)
        ok = hd_file_replace(graph->reports.items[i].path, graph->reports.items[i].print, &report,
                             &own);
    free(speeds);
    ok = hd_machine_agree(machine, ok, &own);
    if (ran && !ok)
        *error = own;
    return ran && ok;
}

static heddle_status conclude(heddle_graph *graph, bool ran)
{
    graph->has_run = ran;
    graph->has_gone_on = !ran && graph->run->figures.has_reached_end;
    graph->total_s = graph->read_s + hd_now() - graph->submitted_s;
    return hd_status(graph->context, write_reports(graph, ran, &graph->context->error));
}

static bool can_start(heddle_graph *graph, heddle_priority priority, hd_error *error)
{
    if (hd_is_submitted(graph))
        return hd_invalid(error, "the graph is already submitted; wait for it first");
    if ((unsigned)priority > HEDDLE_CRITICAL)
        return hd_invalid(error, "%d is not a priority", priority);
    if (!graph->run && !(graph->run = hd_run_create(&graph->context->machine)))
        return hd_out_of_memory(error);
    return hd_check(graph, error) && can_write_reports(graph, error);
}

heddle_status heddle_submit(heddle_graph *graph, heddle_priority priority)
{
    if (!graph)
        return HEDDLE_FAILED;
    heddle *context = graph->context;
    hd_error *error = &context->error;
    graph->has_run = graph->has_gone_on = false;
    if (heddle_start(context) != HEDDLE_OK)
        return error->status;
    const double start_s = hd_now();
    const bool valid = hd_has_same_ops(context) && can_start(graph, priority, error);
    const hd_run_request request = {
        &graph->graph,    graph->order,       &context->settings,    (hd_priority)priority,
        graph->keep_plan, hd_now() - start_s, needs_timeline(graph), graph->reports.count > 0};
    if (!hd_machine_agree(&context->machine, valid, error))
        return error->status;
    graph->submitted_s = start_s;
    if (!hd_run_start(graph->run, &request, error))
        return conclude(graph, false);
    heddle_graph **last = &context->submitted;
    while (*last)
        last = &(*last)->next_submitted;
    *last = graph;
    graph->next_submitted = NULL;
    return HEDDLE_OK;
}

heddle_status heddle_wait(heddle_graph *graph)
{
    if (!graph)
        return HEDDLE_FAILED;
    heddle *context = graph->context;
    if (!hd_is_submitted(graph))
        return hd_status(context, hd_invalid(&context->error, "the graph is not submitted"));
    heddle_graph **link = &context->submitted;
    while (*link != graph)
        link = &(*link)->next_submitted;
    *link = graph->next_submitted;
    const bool ran = hd_run_finish(graph->run, &context->error);
    if (context->machine.rank == 0)
        hd_statistics_add(&context->totals, graph->run, &graph->graph);
    if (!ran) {
        free(context->failures);
        context->failures = graph->run->failures;
        graph->run->failures = NULL;
    }
    return conclude(graph, ran);
}

heddle_status heddle_run(heddle_graph *graph)
{
    const heddle_status status = heddle_submit(graph, HEDDLE_NORMAL);
    return status == HEDDLE_OK ? heddle_wait(graph) : status;
}

heddle_status heddle_wait_all(heddle *context)
{
    hd_error first = {0};
    while (context->submitted)
        if (heddle_wait(context->submitted) != HEDDLE_OK && first.status == HEDDLE_OK)
            first = context->error;
    if (first.status != HEDDLE_OK)
        context->error = first;
    return first.status;
}

static void await(const heddle_graph *graph, const atomic_bool *sooner, double seconds)
{
    if (hd_is_submitted(graph))
        hd_engine_await(graph->context->machine.engine, &graph->run->flow, sooner,
                        fmax(seconds, 0));
}

bool heddle_ended(heddle_graph *graph, double seconds)
{
    await(graph, NULL, seconds);
    return !hd_is_submitted(graph) ||
           atomic_load_explicit(&graph->run->flow.finished, memory_order_acquire);
}

bool heddle_future_met(heddle_future *future, double seconds)
{
    if (!future)
        return false;
    await(future->graph, &future->met, seconds);
    return atomic_load_explicit(&future->met, memory_order_acquire);
}

bool heddle_idle(heddle *context)
{
    for (heddle_graph *graph = context->submitted; graph; graph = graph->next_submitted)
        if (!heddle_ended(graph, 0))
            return false;
    return true;
}

void heddle_cancel(heddle_graph *graph)
{
    if (hd_is_submitted(graph))
        hd_run_cancel(graph->run);
}

const char *heddle_summary(heddle_graph *graph)
{
    if (!graph || !(graph->has_run || graph->has_gone_on) || graph->context->machine.rank != 0)
        return "";
    const hd_report report = report_of(graph, graph->has_run ? NULL : &graph->context->error);
    const char *text = hd_answer(graph->context, hd_print_summary, &report);
    return text ? text : "";
}
