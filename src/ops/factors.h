/* What the ops that split a matrix into two factors share. */
#ifndef HD_OPS_FACTORS_H
#define HD_OPS_FACTORS_H

#include "ops/family.h"

/* The shape rule for two thin factors, whose product has the shape of the first input. */
static inline bool hd_infer_factors(const hd_graph *graph, const hd_kernel *kernel,
                                    hd_array *factors, hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    if (a->shape.ndim != 2)
        return hd_invalid(error, "A must be a matrix, but its shape is %s",
                          hd_shape_text(&a->shape).text);
    factors[0].shape = factors[1].shape = a->shape;
    factors[0].shape.dim[1] = factors[1].shape.dim[0] = HD_MIN(a->shape.dim[0], a->shape.dim[1]);
    factors[0].dtype = factors[1].dtype = hd_wide_dtype(graph, kernel);
    return true;
}

/* Of Gaussian elimination. Householder's takes twice as many. */
static inline double hd_elimination_flops(const hd_shape *shape)
{
    const double shorter = (double)HD_MIN(shape->dim[0], shape->dim[1]);
    return shorter * ((double)hd_shape_size(shape) - shorter * shorter / 3);
}

#endif
