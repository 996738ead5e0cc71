#ifndef HD_GPU_OPS_ELEMENTWISE_KERNELS_H
#define HD_GPU_OPS_ELEMENTWISE_KERNELS_H

#include "gpu/ops/walk.h"
#include "ops/formulas.h"

#define HD_BINARY_CASE(name, expression)                                                           \
    case HD_BINARY_##name:                                                                         \
        return (expression);

#define HD_DEFINE_BINARY(function, type)                                                           \
    HD_ON_DEVICE type function(hd_binary formula, type a, type b)                                  \
    {                                                                                              \
        switch (formula) {                                                                         \
            HD_BINARY_FORMULAS(HD_BINARY_CASE)                                                     \
        default:                                                                                   \
            return NAN;                                                                            \
        }                                                                                          \
    }

HD_DEFINE_BINARY(hd_binary_f64, double)
HD_DEFINE_BINARY(hd_binary_f32, float)

typedef struct hd_binary_args {
    hd_walk walk; /* over the output and both inputs */
    hd_binary formula;
} hd_binary_args;

HD_KERNEL(hd_binary_kernel, hd_binary_args)
{
    const hd_walk *walk = &args->walk;
    void *out = walk->view[0].data;
    const void *a = walk->view[1].data, *b = walk->view[2].data;
    for (int64_t i = thread.index; i < walk->size; i += thread.count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(walk, i, at);
        if (walk->view[0].single)
            ((float *)out)[at[0]] =
                hd_binary_f32(args->formula, ((const float *)a)[at[1]], ((const float *)b)[at[2]]);
        else
            ((double *)out)[at[0]] = hd_binary_f64(args->formula, ((const double *)a)[at[1]],
                                                   ((const double *)b)[at[2]]);
    }
}

#endif
