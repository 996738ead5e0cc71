/* Every op, by name. */
#ifndef HD_OPS_REGISTRY_H
#define HD_OPS_REGISTRY_H

#include "ops/op.h"

/* The listed ops in the order of the manual; NULL past the last. */
const hd_op *hd_op_at(size_t index);

/* The error suggests the nearest name. */
bool hd_op_find(const char *name, const hd_op **op, hd_error *error);

/* Adds an input, and gives its array. The graph owns the source from here on, also on failure. */
bool hd_graph_add_input(hd_graph *graph, const char *id, hd_source *source, uint32_t *array,
                        hd_error *error);

/* Adds a scalar that takes the dtype of the other operand, and gives its array. */
bool hd_graph_add_constant(hd_graph *graph, double value, uint32_t *array, hd_error *error);

#endif
