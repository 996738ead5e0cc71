/* A run's sinks, on all ranks together. */
#ifndef HD_RUN_OUTPUTS_H
#define HD_RUN_OUTPUTS_H

#include "graph/graph.h"
#include "run/figures.h"
#include "run/machine.h"

/* Whether the sinks could take their arrays, and from which ranks. It touches no file. */
bool hd_try_outputs(const hd_graph *graph, uint32_t rank, hd_error *error);

/* Both are collective. */
bool hd_open_outputs(hd_machine *machine, const hd_graph *graph, uint64_t token, hd_error *error);

/* No file takes its name until all are whole, on all ranks. With `after_failure`, the outputs of
 * kernels that failed or were skipped are left out. */
bool hd_commit_outputs(hd_machine *machine, const hd_graph *graph, const hd_figures *figures,
                       bool after_failure, hd_error *error);

void hd_close_outputs(const hd_graph *graph);

#endif
