/* The routines behind arithmetic on matching elements. In each, all views have one dtype, the
 * inputs broadcast, origins mean nothing, and the output is packed. */
#ifndef HD_OPS_ELEMENTWISE_H
#define HD_OPS_ELEMENTWISE_H

#include "ops/recipe.h"
#include "ops/routine.h"

/* "binary", whose flags are an hd_formula, with no params: out[0] = formula(in[0], in[1]).
 * Either input, or both, may be at the output's address. */
extern const hd_routine hd_binary_routine;

/* "map": the same for recipe number `flags` of the list that the params start with a pointer to. */
extern const hd_routine hd_map_routine;

/* "reduce", whose params start with this: the recipe's values, combined along some axes. */
typedef struct hd_reduction {
    const hd_recipe *recipe;
    hd_formula combine;
    int first_axis, end_axis;
} hd_reduction;

extern const hd_routine hd_reduce_routine;

/* `view` with the axes of `shape`, matched from the last, and stride 0 where it is repeated.
 * Its last `kept` axes stay as they are: 2 for a batch of matrices. */
static inline hd_view hd_broadcast_view(const hd_view *view, const hd_shape *shape, int kept)
{
    hd_view wide = *view;
    wide.shape = *shape;
    for (int axis = 0; axis < shape->ndim; axis++) {
        const int own = axis - shape->ndim + view->shape.ndim;
        const bool is_kept = axis >= shape->ndim - kept;
        if (is_kept)
            wide.shape.dim[axis] = view->shape.dim[own];
        wide.stride[axis] =
            is_kept || (own >= 0 && view->shape.dim[own] != 1) ? view->stride[own] : 0;
        wide.origin[axis] = 0;
    }
    return wide;
}

#endif
