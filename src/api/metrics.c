/* A run's figures while it is under way. */
#include <math.h>

#include "api/handles.h"
#include "base/clock.h"
#include "report/report.h"

/* Unless a setting says otherwise, a stall is a silence longer than this, and than twice the
 * longest launch so far. */
#define PATIENCE_SECONDS 10.0

static bool has_stalled(const heddle_graph *graph, double elapsed_s)
{
    const hd_figures *figures = &graph->run->figures;
    double patience_s = PATIENCE_SECONDS;
    for (size_t i = 0; i < figures->ops.count; i++) {
        const hd_op_figures *op = &figures->ops.items[i];
        patience_s = fmax(patience_s, 2 * fmax(op->cpu.longest_s, op->gpu.longest_s));
    }
    const uint64_t chosen_s = graph->context->settings.patience;
    return elapsed_s - graph->run->flow.coordinator.last_end_s >
           (chosen_s ? (double)chosen_s : patience_s);
}

/* The pump's lock is held, unless the run has been waited for. */
static heddle_metrics measure(const heddle_graph *graph)
{
    const hd_run *run = graph->run;
    const hd_flow *flow = &run->flow;
    heddle_metrics metrics = {
        .launches = run->figures.launches, .elapsed_s = run->figures.run_s, .done = graph->has_run};
    if (run->is_under_way) {
        const bool finished = atomic_load_explicit(&flow->finished, memory_order_acquire);
        metrics.elapsed_s = (finished ? flow->finished_s : hd_now()) - flow->worker.epoch_s;
        metrics.done = finished && !hd_worker_is_stopping(&flow->worker)
                           ? 1
                           : hd_coordinator_progress(&flow->coordinator);
        if (!finished && has_stalled(graph, metrics.elapsed_s))
            metrics.stall = hd_answer(graph->context, hd_print_stall, &flow->coordinator);
    }
    const double rate = metrics.elapsed_s > 0 ? metrics.done / metrics.elapsed_s : 0;
    metrics.gflops = run->figures.flops * rate * 1e-9;
    metrics.left_s = rate > 0 ? (1 - metrics.done) / rate : NAN;
    return metrics;
}

bool heddle_measure(heddle_graph *graph, heddle_metrics *metrics)
{
    if (!graph || !graph->run || graph->context->machine.rank != 0)
        return false;
    hd_engine *engine = hd_is_submitted(graph) ? graph->context->machine.engine : NULL;
    if (engine)
        hd_engine_lock(engine);
    *metrics = measure(graph);
    if (engine)
        hd_engine_unlock(engine);
    return true;
}

heddle_usage heddle_observe(heddle *context, bool reset)
{
    hd_statistics *totals = &context->totals;
    heddle_usage usage = {
        .prediction_accuracy = totals->accuracy_sum / (double)HD_MAX(totals->predicted_launches, 1),
        .sent_bytes = totals->sent_bytes,
        .sent_gb_per_s =
            totals->sending_s > 0 ? (double)totals->sent_bytes * 1e-9 / totals->sending_s : 0,
        .op_count = totals->ops.count,
        .ops = totals->ops.items};
    hd_sample_usage(&context->machine, &usage);
    if (reset)
        *totals = (hd_statistics){.ops = {totals->ops.items, 0, totals->ops.capacity}};
    return usage;
}
