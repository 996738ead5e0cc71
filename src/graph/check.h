#ifndef HD_GRAPH_CHECK_H
#define HD_GRAPH_CHECK_H

#include "graph/graph.h"

/* Checks cycles, inputs, attributes, shapes and dtypes, and fills in every array. `order` has room
 * for all kernels, and gets them as hd_graph_order() gives them. */
bool hd_graph_check(hd_graph *graph, uint32_t *order, hd_error *error);

/* Equal on ranks that have built the same graph. It does not cover the inputs' values. */
uint64_t hd_graph_hash(const hd_graph *graph);

#endif
