#include "run/outputs.h"

#include <stdlib.h>

#include "base/pages.h"
#include "io/files.h"

static bool open_here(const hd_graph *graph, uint32_t rank, uint64_t token, bool is_trial,
                      hd_error *error)
{
    if (rank == 0 && !is_trial &&
        !hd_files_sweep(graph->outputs.items, graph->outputs.count, error))
        return false;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_output *output = &graph->outputs.items[i];
        const hd_array *array = &graph->arrays.items[output->array];
        const hd_sink_start start = {array->shape, array->dtype, (int)rank, token, is_trial};
        if (!output->sink->open(output->sink, &start, error))
            return false;
    }
    return true;
}

bool hd_open_outputs(hd_machine *machine, const hd_graph *graph, uint64_t token, hd_error *error)
{
    const uint32_t rank = machine->rank;
    return graph->outputs.count == 0 ||
           (hd_machine_agree(machine, rank > 0 || open_here(graph, rank, token, false, error),
                             error) &&
            hd_machine_agree(machine, rank == 0 || open_here(graph, rank, token, false, error),
                             error));
}

bool hd_try_outputs(const hd_graph *graph, uint32_t rank, hd_error *error)
{
    const bool ok = open_here(graph, rank, 0, true, error);
    hd_close_outputs(graph);
    return ok;
}

static bool commit(hd_machine *machine, const hd_graph *graph, const bool *lost, hd_error *error)
{
    const hd_output *outputs = graph->outputs.items;
    bool ok = true;
    for (size_t i = 0; ok && i < graph->outputs.count; i++)
        ok = lost[i] || outputs[i].sink->finish(outputs[i].sink, error);
    if (!hd_machine_agree(machine, ok, error))
        return false;
    for (size_t i = 0; ok && machine->rank == 0 && i < graph->outputs.count; i++)
        ok = lost[i] || outputs[i].sink->publish(outputs[i].sink, error);
    return hd_machine_agree(machine, ok, error);
}

bool hd_commit_outputs(hd_machine *machine, const hd_graph *graph, const hd_figures *figures,
                       bool after_failure, hd_error *error)
{
    const size_t count = graph->outputs.count;
    if (count == 0)
        return true;
    bool *lost = hd_table(count, sizeof *lost);
    bool ok = hd_machine_agree(machine, lost || hd_out_of_memory(error), error) && lost;
    if (ok && after_failure) {
        for (size_t i = 0; machine->rank == 0 && i < count; i++)
            lost[i] = !hd_kernel_is_whole(
                &figures->kernels[graph->arrays.items[graph->outputs.items[i].array].kernel]);
        hd_machine_broadcast(machine, lost, count * sizeof *lost);
    }
    ok = ok && commit(machine, graph, lost, error);
    free(lost);
    return ok;
}

void hd_close_outputs(const hd_graph *graph)
{
    for (size_t i = 0; i < graph->outputs.count; i++)
        graph->outputs.items[i].sink->close(graph->outputs.items[i].sink);
}
