#ifndef HD_GRAPH_ORDER_H
#define HD_GRAPH_ORDER_H

#include "graph/graph.h"

/* Fills `order` with every kernel: inputs and constants first, then in dependency order, with the
 * smallest ready id first and digits compared as numbers. A cycle is refused, and spelt out. */
bool hd_graph_order(const hd_graph *graph, uint32_t *order, hd_error *error);

/* Refuses a cycle through the dependency that was just added. It looks only at what `earlier`
 * waits for, and only if the dependency could have closed a cycle at all. */
bool hd_graph_refuse_new_cycle(hd_graph *graph, uint32_t kernel, uint32_t earlier, hd_error *error);

#endif
