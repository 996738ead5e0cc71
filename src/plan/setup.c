#include "plan/setup.h"

#include <math.h>

#include "plan/model.h"

#include "ops/copy.h"

/* A product that streams the caller's memory keeps no tile in the cache, so larger ones only spare
 * it launches. Gives an edge that leaves each processor some dozens, or 0. */
static double streaming_edge(const hd_graph *graph, const hd_kernel *kernel, double processors)
{
    double elements = 0;
    for (uint32_t i = 0; hd_op_of(kernel)->independent_tiles && i < kernel->input_count; i++)
        if (hd_is_in_memory(graph, kernel->inputs[i]))
            elements = fmax(elements, (double)hd_shape_size(&hd_input(graph, kernel, i)->shape));
    return fmin(sqrt(elements / (32 * processors)), 512);
}

/* The heaviest kernel counts as a factorisation, whose critical path leaves processors idle unless
 * each has some dozens of tiles. Without such a path, several are enough. */
static int64_t default_tile(const hd_graph *graph, double processors, bool on_gpus, double room)
{
    double flops = 0, streaming = 0;
    bool independent = true, is_tall = false;
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_kernel *kernel = &graph->kernels.items[i];
        if (hd_op_of(kernel)->flops) {
            const double own = hd_op_of(kernel)->flops(graph, kernel);
            streaming = own > flops ? streaming_edge(graph, kernel, processors) : streaming;
            if (own > flops && kernel->input_count > 0) {
                const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
                is_tall = shape->ndim == 2 && shape->dim[0] > 4 * shape->dim[1];
            }
            flops = fmax(flops, own);
            independent &= hd_op_of(kernel)->independent_tiles;
        }
    }
    const double order = cbrt(3 * flops);
    /* Below the least, BLAS loses speed, which only a critical path can repay. Above the most it
     * gains none, but a vast job needs fewer launches. */
    const double least = on_gpus ? 1024 : independent || is_tall || order < 1000 ? 256 : 192;
    const double most = fmax(on_gpus ? 4096 : 1024, fmin(order / 256, 8192));
    const double across = 4.5 * sqrt(processors) + (independent ? 0.5 : 5.5);
    /* Rank 0 must plan launches several times faster than all cores together end them; but past
     * the second bound, larger tiles add more to the critical path than they save it. */
    const double planning_flops = 8 * HD_PLANNING_SECONDS * hd_typical_rates.flops_per_s;
    const double plannable =
        fmin(cbrt(planning_flops * processors / 2), pow(planning_flops * order * order / 14, 0.2));
    const double edge = fmax(fmin(fmax(order / across, fmax(least, streaming)), most), plannable);
    return (int64_t)(fmax(fmin(edge, sqrt(room / sizeof(double))), 64) / 64) * 64;
}

void hd_set_up_for(const hd_graph *graph, const hd_node *nodes, bool with_gpus, hd_setup *setup)
{
    double cores = 0, memory = 0;
    double room = INFINITY; /* for a tile, so that every core can have a few launches' */
    for (const hd_node *node = nodes; node < nodes + setup->ranks; node++) {
        cores += node->cores;
        memory += (double)node->memory;
        room = fmin(room, (double)node->memory / (16.0 * (node->cores + 1)));
        setup->most_cores = HD_MAX(setup->most_cores, node->cores);
        setup->gpus += with_gpus ? node->gpus : 0;
    }
    const bool is_frugal = setup->settings->strategy == HD_LEAST_MEMORY;
    setup->spare_room = !is_frugal && 2 * hd_graph_bytes(graph) < memory ? (uint64_t)room : 0;
    setup->tile = setup->settings->tile ? (int64_t)setup->settings->tile
                                        : default_tile(graph, setup->gpus ? setup->gpus : cores,
                                                       setup->gpus > 0, room);
}
