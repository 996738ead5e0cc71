#ifndef HD_PLAN_SETUP_H
#define HD_PLAN_SETUP_H

#include "ops/op.h"
#include "plan/cluster.h"

/* Completes a setup that has its settings and ranks, for a checked graph on these nodes. */
void hd_set_up_for(const hd_graph *graph, const hd_node *nodes, bool with_gpus, hd_setup *setup);

#endif
