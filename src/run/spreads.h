/* Each rank knows only its own part of the program's arrays, but all must cut the same stages. */
#ifndef HD_RUN_SPREADS_H
#define HD_RUN_SPREADS_H

#include "graph/graph.h"
#include "run/machine.h"

/* Collective. Completes the graph's spreads with what the other ranks know of them. */
bool hd_settle_spreads(hd_machine *machine, const hd_graph *graph, hd_error *error);

#endif
