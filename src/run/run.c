#include "run/run.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pages.h"
#include "graph/check.h"
#include "ops/tiler.h"
#include "run/engine.h"

void hd_figures_clear(hd_figures *figures)
{
    free(figures->kernels);
    free(figures->ranks);
    free(figures->memory);
    *figures = (hd_figures){0};
}

/* What must be the same on all ranks. Rank 0's token also names the run. */
typedef struct identity {
    uint64_t graph, tile, device, token;
} identity;

static bool compare_ranks(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
                          uint64_t *token, hd_error *error)
{
    const double seed[] = {hd_now(), getpid()};
    const identity own = {machine->size > 1 ? hd_graph_hash(graph) : 0, settings->tile,
                          (uint64_t)settings->device, hd_hash(0, seed, sizeof seed)};
    identity first = own;
    if (machine->size > 1)
        hd_channel_broadcast(machine->channel, &first, sizeof first, 0);
    *token = first.token;
    if (own.graph != first.graph)
        return hd_invalid(error, "its job, its inputs' shapes or its version of heddle differ "
                                 "from rank 0's");
    if (own.tile != first.tile || own.device != first.device)
        return hd_invalid(error, "its tile or device setting differs from rank 0's");
    return true;
}

static bool wants_gpus(const hd_settings *settings, const hd_graph *graph)
{
    for (size_t i = 0; settings->device == HD_DEVICE_AUTO && i < graph->kernels.count; i++)
        if (graph->kernels.items[i].device == HD_DEVICE_GPU)
            return true;
    return settings->device == HD_DEVICE_GPU;
}

static bool prepare_machine(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
                            hd_figures *figures, hd_error *error)
{
    const bool with_gpus = wants_gpus(settings, graph);
    if (!hd_machine_share(machine, settings, with_gpus, error))
        return false;
    size_t cores = 0;
    size_t gpus = 0;
    for (uint32_t rank = 0; rank < machine->size; rank++) {
        cores += machine->nodes[rank].cores;
        gpus += with_gpus ? machine->nodes[rank].gpus : 0;
    }
    figures->tile = settings->tile ? (int64_t)settings->tile : hd_default_tile(graph, cores, gpus);
    figures->kernels = hd_table(machine->rank ? 0 : graph->kernels.count, sizeof *figures->kernels);
    figures->ranks = hd_table(machine->size, sizeof *figures->ranks);
    figures->memory = hd_table(machine->size, sizeof *figures->memory);
    bool ok = (figures->kernels && figures->ranks && figures->memory) || hd_out_of_memory(error);
    if (ok && settings->device == HD_DEVICE_GPU && gpus == 0)
        ok = hd_fail(error, "the device is set to gpu, but no rank has a GPU: %s",
                     machine->no_gpus.message);
    return hd_machine_agree(machine, ok && hd_machine_prepare(machine, with_gpus, error), error);
}

static bool open_outputs(const hd_graph *graph, uint32_t rank, uint64_t token, hd_error *error)
{
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_output *output = &graph->outputs.items[i];
        const hd_array *array = &graph->arrays.items[output->array];
        const hd_sink_start start = {array->shape, array->dtype, (int)rank, token};
        if (!output->sink->open(output->sink, &start, error))
            return false;
    }
    return true;
}

/* No file takes its name until all are whole, on all ranks. */
static bool commit_outputs(hd_machine *machine, const hd_graph *graph, hd_error *error)
{
    const hd_output *outputs = graph->outputs.items;
    if (graph->outputs.count == 0)
        return true;
    bool ok = true;
    for (size_t i = 0; ok && i < graph->outputs.count; i++)
        ok = outputs[i].sink->finish(outputs[i].sink, error);
    if (!hd_machine_agree(machine, ok, error))
        return false;
    for (size_t i = 0; ok && machine->rank == 0 && i < graph->outputs.count; i++)
        ok = outputs[i].sink->publish(outputs[i].sink, error);
    return hd_machine_agree(machine, ok, error);
}

bool hd_run(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
            const uint32_t *order, double checking_s, hd_figures *figures, hd_error *error)
{
    uint64_t token = 0;
    if (!hd_machine_agree(machine, compare_ranks(machine, settings, graph, &token, error), error) ||
        !prepare_machine(machine, settings, graph, figures, error))
        return false;

    const double epoch_s = hd_now() - checking_s;
    const uint32_t rank = machine->rank;
    hd_program program = {0};
    bool ok = hd_machine_agree(machine, rank > 0 || open_outputs(graph, rank, token, error), error);
    if (ok) {
        ok = (rank == 0 || open_outputs(graph, rank, token, error)) &&
             hd_tile_graph(graph, order, figures->tile, (hd_device)settings->device, &program,
                           error);
        ok = hd_engine_run(machine, &program, ok, epoch_s, figures, error);
    }
    const double computed_s = hd_now();
    ok = ok && commit_outputs(machine, graph, error);
    for (size_t i = 0; i < graph->outputs.count; i++)
        graph->outputs.items[i].sink->close(graph->outputs.items[i].sink);
    figures->write_s = hd_now() - computed_s;
    hd_program_clear(&program);
    return ok;
}
