#ifndef HD_GPU_OPS_HOUSEHOLDER_KERNELS_H
#define HD_GPU_OPS_HOUSEHOLDER_KERNELS_H

#include "gpu/kernel.h"
#include "ops/formulas.h"

typedef struct hd_weigh_args {
    hd_matrix panel;
    hd_elements weights; /* or with no data */
    hd_finding *finding;
} hd_weigh_args;

HD_KERNEL(hd_weigh_panel_kernel, hd_weigh_args)
{
    const hd_matrix *panel = &args->panel;
    for (int64_t at = thread.index; at < panel->rows * panel->columns; at += thread.count) {
        const int64_t column = at / panel->columns, row = at % panel->columns;
        const double root = args->weights.data ? sqrt(hd_load(args->weights, row)) : 1;
        hd_set_entry(panel, column, row, root * hd_entry(panel, column, row));
        if (!hd_is_finite(hd_entry(panel, column, row)))
            hd_atomic_min(&args->finding->first,
                          (unsigned long long)(hd_is_finite(root) ? panel->columns + at : row));
    }
}

typedef struct hd_panel_args {
    hd_matrix panel, triangle, r;
    hd_elements tau;
    int64_t first, count; /* of the reflectors */
} hd_panel_args;

/* Parts what geqrf leaves into V, R and the signs. */
HD_KERNEL(hd_split_panel_kernel, hd_panel_args)
{
    const hd_matrix *panel = &args->panel;
    for (int64_t at = thread.index; at < panel->rows * panel->columns; at += thread.count) {
        const int64_t column = at / panel->columns, row = at % panel->columns;
        const int64_t below = row - args->first - column;
        const double value = hd_entry(panel, column, row);
        const bool reflects = column < args->count;
        if (row < args->r.rows)
            hd_set_entry(&args->r, row, column, reflects && below > 0 ? 0 : value);
        if (reflects && below == 0)
            hd_set_entry(&args->triangle, args->triangle.rows - 1, column, value < 0 ? -1 : 1);
        if (reflects && (below < 0 || hd_load(args->tau, column) == 0))
            hd_set_entry(panel, column, row, 0);
        else if (reflects && below == 0)
            hd_set_entry(panel, column, row, 1);
    }
}

HD_KERNEL(hd_weigh_reflectors_kernel, hd_matrix)
{
    for (int64_t i = thread.index; i < args->rows; i += thread.count)
        hd_set_entry(args, i, i, hd_reflector_weight(hd_entry(args, i, i)));
}

typedef struct hd_flip_args {
    hd_elements c;
    int64_t rows, columns, row_step, column_step;
    hd_matrix triangle;
} hd_flip_args;

HD_KERNEL(hd_flip_rows_kernel, hd_flip_args)
{
    for (int64_t at = thread.index; at < args->rows * args->columns; at += thread.count) {
        const int64_t row = at / args->columns, column = at % args->columns;
        const int64_t offset = row * args->row_step + column * args->column_step;
        if (hd_entry(&args->triangle, args->triangle.rows - 1, row) < 0)
            hd_put(args->c, offset, 0 - hd_load(args->c, offset));
    }
}

HD_KERNEL(hd_unit_diagonal_kernel, hd_matrix)
{
    for (int64_t i = thread.index; i < args->columns; i += thread.count)
        hd_set_entry(args, i, i, 1);
}

#endif
