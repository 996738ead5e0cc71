#include "ops/pivoting.h"

#include "gpu/ops/pivoting_kernels.h"
#include "gpu/routines.h"
#include "ops/product.h"

/* The scratch holds the panel, the pivots, and then cuSOLVER's workspace. */
static uint64_t pivots_offset(const hd_view *panel)
{
    return hd_panel_bytes(panel->shape.dim[0], panel->shape.dim[1], panel->dtype);
}

static uint64_t workspace_offset(const hd_view *panel)
{
    return pivots_offset(panel) + hd_round_up((uint64_t)panel->shape.dim[1] * sizeof(int), 256);
}

static bool size_workspace(hd_gpu_call *on, hd_error *error)
{
    const hd_view panel = hd_panel_view(on->call);
    int length = 0;
    /* The workspace is a little larger than the panel. */
    if (!hd_solver_can_count(on, 2 * hd_shape_size(&panel.shape), error))
        return false;
    if (hd_shape_size(&panel.shape) > 0 &&
        !HD_CUSOLVER(error, on->lane, panel.dtype == HEDDLE_F32, getrf_bufferSize,
                     (int)panel.shape.dim[0], (int)panel.shape.dim[1], on->call->in->data,
                     (int)panel.stride[1], &length))
        return false;
    on->scratch_bytes =
        workspace_offset(&panel) + (uint64_t)HD_MAX(length, 1) * hd_dtype_size(panel.dtype);
    return true;
}

static bool lu_panel(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_view panel = hd_panel_view(call), *order = &call->out[call->out_count - 1];
    int *pivots = (int *)((char *)panel.data + pivots_offset(&panel));
    for (uint32_t i = 0; i < call->in_count; i++)
        if (!hd_gpu_copy_overlap(on->lane, &panel, &call->in[i], error))
            return false;
    if (hd_shape_size(&panel.shape) > 0 &&
        !HD_CUSOLVER(error, on->lane, panel.dtype == HEDDLE_F32, getrf, (int)panel.shape.dim[0],
                     (int)panel.shape.dim[1], panel.data, (int)panel.stride[1],
                     (void *)((char *)panel.data + workspace_offset(&panel)), pivots,
                     &on->lane->finding->info))
        return false;
    for (uint32_t i = 0; i <= call->in_count; i++)
        if (!hd_gpu_copy_overlap(on->lane, &call->out[i], &panel, error))
            return false;
    hd_split_lu_args args = {hd_matrix_of(&call->out[0]),
                             hd_matrix_of(&call->out[1]),
                             order->data,
                             order->shape.dim[0],
                             panel.origin[0],
                             pivots};
    return hd_gpu_lane_launch(on->lane, hd_split_lu_kernel, &args,
                              args.u.rows * args.u.rows + args.order_length, error) &&
           hd_gpu_lane_launch(on->lane, hd_swap_order_kernel, &args, args.u.rows > 0, error);
}

const hd_gpu_routine hd_gpu_lu_panel = {
    .name = "lu_panel", .enqueue = lu_panel, .size_scratch = size_workspace};

static bool gather_rows(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    for (uint32_t i = 1; i <= call->flags; i++) {
        hd_rows_args args = {hd_matrix_of(call->out), hd_matrix_of(&call->in[i]),
                             (const double *)call->in->data + call->out->origin[0],
                             call->in[i].origin[0]};
        if (!hd_gpu_lane_launch(on->lane, hd_gather_rows_kernel, &args,
                                hd_shape_size(&call->out->shape), error))
            return false;
    }
    return true;
}

const hd_gpu_routine hd_gpu_gather_rows = {.name = "gather_rows", .enqueue = gather_rows};

static bool pivot_rows(hd_gpu_call *on, hd_error *error)
{
    const hd_call solving = {.in_count = 1,
                             .out_count = 1,
                             .in = &on->call->in[on->call->flags + 1],
                             .out = on->call->out};
    return gather_rows(on, error) &&
           hd_gpu_solve_triangle.enqueue(&(hd_gpu_call){.call = &solving, .lane = on->lane}, error);
}

const hd_gpu_routine hd_gpu_pivot_rows = {.name = "pivot_rows", .enqueue = pivot_rows};

static bool eliminate(hd_gpu_call *on, hd_error *error)
{
    const hd_view *factors = &on->call->in[on->call->flags + 1];
    return gather_rows(on, error) && hd_gpu_multiply(on->lane, *on->call->out, factors[0],
                                                     factors[1], HD_PRODUCT_SUBTRACT, error);
}

const hd_gpu_routine hd_gpu_eliminate = {.name = "eliminate", .enqueue = eliminate};

static bool permutation(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    if (!hd_gpu_zero(on->lane, out, error))
        return false;
    if (on->call->in_count == 0)
        return true;
    hd_rows_args args = {hd_matrix_of(out),
                         .order = (const double *)on->call->in->data + out->origin[1],
                         .first = out->origin[0]};
    return hd_gpu_lane_launch(on->lane, hd_permutation_kernel, &args, args.to.columns, error);
}

const hd_gpu_routine hd_gpu_permutation = {.name = "permutation", .enqueue = permutation};
