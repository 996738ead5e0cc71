#ifndef HD_GPU_OPS_DISTANCE_KERNELS_H
#define HD_GPU_OPS_DISTANCE_KERNELS_H

#include <math.h>

#include "gpu/kernel.h"

typedef struct hd_distance_args {
    hd_matrix out, a, b;
    bool add, root;
} hd_distance_args;

HD_KERNEL(hd_distance_kernel, hd_distance_args)
{
    const hd_matrix *out = &args->out;
    for (int64_t at = thread.index; at < out->rows * out->columns; at += thread.count) {
        const int64_t i = at / out->columns, j = at % out->columns;
        double sum = args->add ? hd_entry(out, i, j) : 0;
        for (int64_t k = 0; k < args->a.columns; k++) {
            const double difference = hd_entry(&args->a, i, k) - hd_entry(&args->b, j, k);
            sum += difference * difference;
        }
        hd_set_entry(out, i, j, args->root ? sqrt(sum) : sum);
    }
}

#endif
