#ifndef HD_GPU_OPS_SPECTRAL_KERNELS_H
#define HD_GPU_OPS_SPECTRAL_KERNELS_H

#include "gpu/kernel.h"
#include "ops/formulas.h"

typedef struct hd_finite_args {
    hd_elements elements;
    int64_t count;
    hd_finding *finding;
} hd_finite_args;

HD_KERNEL(hd_find_not_finite_kernel, hd_finite_args)
{
    for (int64_t at = thread.index; at < args->count; at += thread.count)
        if (!hd_is_finite(hd_load(args->elements, at))) {
            hd_atomic_min(&args->finding->first, (unsigned long long)at);
            return;
        }
}

/* The columns of `partners`, which may have no rows, turn with the rows of `vectors`. */
typedef struct hd_orient_args {
    hd_matrix vectors, partners;
} hd_orient_args;

HD_KERNEL(hd_orient_kernel, hd_orient_args)
{
    const hd_matrix *vectors = &args->vectors, *partners = &args->partners;
    for (int64_t i = thread.index; i < vectors->rows; i += thread.count) {
        double largest = 0;
        for (int64_t j = 0; j < vectors->columns; j++)
            if (fabs(hd_entry(vectors, i, j)) > fabs(largest))
                largest = hd_entry(vectors, i, j);
        for (int64_t j = 0; largest < 0 && j < vectors->columns; j++)
            hd_set_entry(vectors, i, j, -hd_entry(vectors, i, j));
        for (int64_t j = 0; largest < 0 && j < partners->rows; j++)
            hd_set_entry(partners, j, i, -hd_entry(partners, j, i));
    }
}

#endif
