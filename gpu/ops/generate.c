#include "gpu/ops/generate_kernels.h"
#include "gpu/routines.h"

static bool generate(hd_gpu_call *on, hd_error *error)
{
    const hd_generate_params *params = on->call->params;
    const hd_view *out = &on->call->out[0];
    const int last = out->shape.ndim - 1;
    hd_generate_args args = {.columns = 1, .params = *params, .dtype = out->dtype};
    hd_view rows = {0}, columns = {0};
    if (last >= 0) {
        columns.stride[last] = 1;
        args.first_column = out->origin[last];
        args.columns = params->shape.dim[last];
    }
    int64_t rows_per_step = 1;
    for (int axis = last - 1; axis >= 0; rows_per_step *= params->shape.dim[axis--]) {
        rows.stride[axis] = rows_per_step;
        args.first_row += out->origin[axis] * rows_per_step;
    }
    args.walk = hd_walk_over((hd_view[]){*out, rows, columns}, 3, out->shape.ndim);
    return hd_gpu_lane_launch(on->lane, hd_generate_kernel, &args, args.walk.size, error);
}

const hd_gpu_routine hd_gpu_generate = {.name = "generate", .enqueue = generate};
