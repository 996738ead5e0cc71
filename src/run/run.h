/* A checked graph's whole run, from opening its outputs to publishing them. */
#ifndef HD_RUN_RUN_H
#define HD_RUN_RUN_H

#include "graph/graph.h"
#include "run/figures.h"
#include "run/machine.h"

/* Collective, and every rank gets the same verdict. `checking_s` counts towards its time.
 * `figures` starts empty, and holds what there is even after a failure. */
bool hd_run(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
            const uint32_t *order, double checking_s, hd_figures *figures, hd_error *error);

void hd_figures_clear(hd_figures *figures);

#endif
