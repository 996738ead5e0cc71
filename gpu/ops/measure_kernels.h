#ifndef HD_GPU_OPS_MEASURE_KERNELS_H
#define HD_GPU_OPS_MEASURE_KERNELS_H

#include "gpu/kernel.h"
#include "ops/formulas.h"

/* The rows of `a`, or with `down` its columns. */
typedef struct hd_measure_args {
    hd_matrix a;
    bool down, lower, upper;
    const double *factors; /* of the lines that cross them, or NULL */
    double *sizes;
    hd_finding *finding;
} hd_measure_args;

HD_KERNEL(hd_measure_kernel, hd_measure_args)
{
    const hd_matrix *a = &args->a;
    const bool down = args->down;
    for (int64_t line = thread.index; line < (down ? a->columns : a->rows); line += thread.count) {
        double size = 0;
        for (int64_t along = 0; along < (down ? a->rows : a->columns); along++) {
            const int64_t i = down ? along : line, j = down ? line : along;
            if ((args->lower && j > i) || (args->upper && j < i))
                continue;
            const int64_t at = i * a->columns + j;
            const double entry = fabs(hd_entry(a, i, j));
            if (args->factors)
                size += entry * args->factors[along] * (entry * args->factors[along]);
            else if (!hd_is_finite(entry))
                hd_atomic_min(&args->finding->first, (unsigned long long)at);
            else if (entry > size)
                size = entry;
        }
        args->sizes[line] = size;
    }
}

#endif
