/* The CPU's routines for LU. */
#include "ops/pivoting.h"

#include <lapacke.h>

#include "ops/matrix.h"

static void write_order(const hd_view *order, int64_t first, const int *pivots, int64_t count)
{
    double *rows = order->data;
    for (int64_t i = 0; i < order->shape.dim[0]; i++)
        rows[i] = (double)i;
    for (int64_t i = 0; i < count; i++) {
        const double moved = rows[first + i];
        rows[first + i] = rows[first + pivots[i] - 1];
        rows[first + pivots[i] - 1] = moved;
    }
}

/* The panel's columns where a tile lies in it, as rows. */
static hd_matrix columns_at(const hd_view *panel, const hd_view *tile)
{
    return (hd_matrix){hd_view_at(panel, (int64_t[]){tile->origin[0] - panel->origin[0]}, 1),
                       tile->shape.dim[1],
                       tile->shape.dim[0],
                       panel->stride[1],
                       panel->dtype,
                       false};
}

static bool lu_panel(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_view panel = hd_panel_view(call);
    const int rows = (int)panel.shape.dim[0], columns = (int)panel.shape.dim[1];
    const int stride = (int)panel.stride[1];
    int *pivots = (int *)((char *)panel.data + hd_panel_bytes(rows, columns, panel.dtype));
    for (uint32_t i = 0; i < call->in_count; i++)
        hd_matrix_transpose(columns_at(&panel, &call->in[i]), hd_matrix_of(&call->in[i]));
    if (panel.dtype == HEDDLE_F32)
        LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, rows, columns, panel.data, stride, pivots);
    else
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, rows, columns, panel.data, stride, pivots);
    for (uint32_t i = 0; i <= call->in_count; i++)
        hd_matrix_transpose(hd_matrix_of(&call->out[i]), columns_at(&panel, &call->out[i]));
    const hd_matrix u = hd_matrix_of(&call->out[0]), l = hd_matrix_of(&call->out[1]);
    for (int64_t i = 0; i < u.rows; i++) {
        hd_matrix_zero(hd_submatrix(u, i, 0, 1, i));
        hd_matrix_zero(hd_submatrix(l, i, i, 1, l.columns - i));
        hd_store(l.dtype == HEDDLE_F32, hd_matrix_at(l, i, i), 0, 1);
    }
    write_order(&call->out[call->out_count - 1], panel.origin[0], pivots, u.rows);
    return true;
}

const hd_routine hd_lu_panel_routine = {.name = "lu_panel", .cpu = lu_panel, .can_be_timed = true};

static bool gather_rows(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix to = hd_matrix_of(call->out);
    const double *order = (const double *)call->in->data + call->out->origin[0];
    const hd_view *sources = &call->in[1];
    for (int64_t i = 0; to.columns > 0 && i < to.rows; i++) {
        /* All but the last are as tall as the first. */
        const int64_t row = (int64_t)order[i] - sources->origin[0], height = sources->shape.dim[0];
        if (row >= 0 && row / height < call->flags)
            memcpy(hd_matrix_at(to, i, 0),
                   hd_matrix_at(hd_matrix_of(&sources[row / height]), row % height, 0),
                   (size_t)to.columns * hd_dtype_size(to.dtype));
    }
    return true;
}

const hd_routine hd_gather_rows_routine = {.name = "gather_rows", .cpu = gather_rows};

static bool pivot_rows(const hd_call *call, hd_error *error)
{
    if (!gather_rows(call, error))
        return false;
    hd_matrix_solve(hd_matrix_of(&call->in[call->flags + 1]), true, hd_matrix_of(call->out));
    return true;
}

const hd_routine hd_pivot_rows_routine = {
    .name = "pivot_rows", .cpu = pivot_rows, .can_be_timed = true};

static bool eliminate(const hd_call *call, hd_error *error)
{
    const hd_view *factors = &call->in[call->flags + 1];
    if (!gather_rows(call, error))
        return false;
    hd_matrix_multiply(hd_matrix_of(call->out), -1, hd_matrix_of(&factors[0]),
                       hd_matrix_of(&factors[1]), true);
    return true;
}

const hd_routine hd_eliminate_routine = {
    .name = "eliminate", .cpu = eliminate, .can_be_timed = true};

static bool permutation(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix p = hd_matrix_of(call->out);
    const int64_t *origin = call->out->origin;
    hd_matrix_zero(p);
    for (int64_t j = 0; call->in_count && j < p.columns; j++) {
        const int64_t i = (int64_t)((const double *)call->in->data)[origin[1] + j] - origin[0];
        if (i >= 0 && i < p.rows)
            hd_store(p.dtype == HEDDLE_F32, hd_matrix_at(p, i, j), 0, 1);
    }
    return true;
}

const hd_routine hd_permutation_routine = {
    .name = "permutation", .cpu = permutation, .streams = true};
