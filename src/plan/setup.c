#include "plan/setup.h"

#include <math.h>

/* The heaviest kernel counts as a factorisation, whose critical path leaves processors idle unless
 * each has some dozens of tiles. Without such a path, several are enough. */
static int64_t default_tile(const hd_graph *graph, double processors, bool on_gpus, double room)
{
    double flops = 0;
    bool independent = true;
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_kernel *kernel = &graph->kernels.items[i];
        if (hd_op_of(kernel)->flops) {
            flops = fmax(flops, hd_op_of(kernel)->flops(graph, kernel));
            independent &= hd_op_of(kernel)->independent_tiles;
        }
    }
    const double order = cbrt(3 * flops);
    /* Below the least, BLAS loses speed, which only a critical path can repay. Above the most it
     * gains none, but a vast job needs fewer launches. */
    const double least = on_gpus ? 1024 : independent || order < 1000 ? 256 : 192;
    const double most = fmax(on_gpus ? 4096 : 1024, fmin(order / 256, 8192));
    const double across = 4.5 * sqrt(processors) + (independent ? 0.5 : 5.5);
    const double edge = fmin(fmax(order / across, least), most);
    return (int64_t)(fmax(fmin(edge, sqrt(room / sizeof(double))), 64) / 64) * 64;
}

void hd_set_up_for(const hd_graph *graph, const hd_node *nodes, bool with_gpus, hd_setup *setup)
{
    double cores = 0;
    double room = INFINITY; /* for a tile, so that every core can have a few launches' */
    for (const hd_node *node = nodes; node < nodes + setup->ranks; node++) {
        cores += node->cores;
        room = fmin(room, (double)node->memory / (16.0 * (node->cores + 1)));
        setup->most_cores = HD_MAX(setup->most_cores, node->cores);
        setup->gpus += with_gpus ? node->gpus : 0;
    }
    setup->tile = setup->settings->tile ? (int64_t)setup->settings->tile
                                        : default_tile(graph, setup->gpus ? setup->gpus : cores,
                                                       setup->gpus > 0, room);
}
