#ifndef HD_GPU_OPS_PIVOTING_KERNELS_H
#define HD_GPU_OPS_PIVOTING_KERNELS_H

#include "gpu/kernel.h"

typedef struct hd_split_lu_args {
    hd_matrix u, l; /* both start as the panel's top */
    double *order;
    int64_t order_length, first;
    const int *pivots;
} hd_split_lu_args;

/* Also starts the order as the identity. */
HD_KERNEL(hd_split_lu_kernel, hd_split_lu_args)
{
    const int64_t size = args->u.rows;
    for (int64_t at = thread.index; at < size * size; at += thread.count) {
        const int64_t i = at / size, j = at % size;
        hd_set_entry(j < i ? &args->u : &args->l, i, j, i == j);
    }
    for (int64_t i = thread.index; i < args->order_length; i += thread.count)
        args->order[i] = (double)i;
}

HD_KERNEL(hd_swap_order_kernel, hd_split_lu_args)
{
    double *rows = args->order + args->first;
    for (int64_t i = 0; thread.index == 0 && i < args->u.rows; i++) {
        /* Nothing is promised of the pivots once a column has overflowed into NaN. */
        const int64_t other = (int64_t)args->pivots[i] - 1;
        if (other <= i || other >= args->order_length - args->first)
            continue;
        const double moved = rows[i];
        rows[i] = rows[other];
        rows[other] = moved;
    }
}

typedef struct hd_rows_args {
    hd_matrix to, from;
    const double *order; /* from the first entry that matters */
    int64_t first;       /* the row where the tile that the order points into starts */
} hd_rows_args;

HD_KERNEL(hd_gather_rows_kernel, hd_rows_args)
{
    const hd_matrix *to = &args->to;
    for (int64_t at = thread.index; at < to->rows * to->columns; at += thread.count) {
        const int64_t i = at / to->columns, j = at % to->columns;
        const int64_t row = (int64_t)args->order[i] - args->first;
        if (row >= 0 && row < args->from.rows)
            hd_set_entry(to, i, j, hd_entry(&args->from, row, j));
    }
}

HD_KERNEL(hd_permutation_kernel, hd_rows_args)
{
    for (int64_t j = thread.index; j < args->to.columns; j += thread.count) {
        const int64_t i = (int64_t)args->order[j] - args->first;
        if (i >= 0 && i < args->to.rows)
            hd_set_entry(&args->to, i, j, 1);
    }
}

#endif
