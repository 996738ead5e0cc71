/* Every op, by name. */
#ifndef HD_OPS_REGISTRY_H
#define HD_OPS_REGISTRY_H

#include "ops/op.h"

/* The user's own ops, which follow the built-in ones. All zeros is none, and so is NULL. */
typedef struct hd_registry {
    HD_VECTOR(const hd_op *) ops;
    uint64_t hash; /* a sum, since their order does not matter */
    hd_arena arena;
} hd_registry;

bool hd_registry_add(hd_registry *registry, const heddle_op *definition, hd_error *error);
void hd_registry_clear(hd_registry *registry);

/* The listed ops in the order of the manual; NULL past the last. */
const hd_op *hd_op_at(const hd_registry *registry, size_t index);

/* The error suggests the nearest name. */
bool hd_op_find(const hd_registry *registry, const char *name, const hd_op **op, hd_error *error);

/* The same for a graph's next kernel, which most often has the op of the one before. */
bool hd_op_for(const hd_graph *graph, const char *name, const hd_op **op, hd_error *error);

/* Adds an input, and gives its array. The graph owns the source from here on, also on failure. */
bool hd_graph_add_input(hd_graph *graph, const char *id, hd_source *source, uint32_t *array,
                        hd_error *error);

/* Adds a scalar that takes the dtype of the other operand, and gives its array. */
bool hd_graph_add_constant(hd_graph *graph, double value, uint32_t *array, hd_error *error);

#endif
