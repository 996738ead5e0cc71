#ifndef HD_PLAN_GLANCE_H
#define HD_PLAN_GLANCE_H

#include "ops/op.h"
#include "plan/cluster.h"

/* Refuses a job of very many tiles that is far too large for these nodes, in a small part of the
 * time that planning it would take. One that passes may still be refused by the planner. */
bool hd_glance(const hd_graph *graph, const uint32_t *order, const hd_setup *setup,
               const hd_node *nodes, hd_error *error);

#endif
