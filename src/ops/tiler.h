/* The one pass that fixes every array's tiling and turns kernels into stages. */
#ifndef HD_OPS_TILER_H
#define HD_OPS_TILER_H

#include "ops/op.h"
#include "ops/program.h"

/* Cuts a checked graph, whose sinks are open. On failure the program still needs clearing. */
bool hd_tile_graph(const hd_graph *graph, const uint32_t *order, const hd_setup *setup,
                   hd_program *program, hd_error *error);

#endif
