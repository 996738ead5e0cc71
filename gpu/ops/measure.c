#include "ops/measure.h"

#include "gpu/ops/measure_kernels.h"
#include "gpu/routines.h"

static bool measure(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    for (int axis = 0; axis < 2; axis++) {
        hd_measure_args args = {hd_matrix_of(call->in),
                                axis == 1,
                                call->flags & HD_MEASURE_LOWER,
                                call->flags & HD_MEASURE_UPPER,
                                NULL,
                                call->out[axis].data,
                                on->lane->finding};
        if (call->flags & HD_MEASURE_SCALED)
            args.factors =
                hd_view_at(&call->in[1], (int64_t[]){1 - axis, call->in->origin[1 - axis]}, 2);
        if (!hd_gpu_lane_launch(on->lane, hd_measure_kernel, &args, call->in->shape.dim[axis],
                                error))
            return false;
    }
    return true;
}

static bool judge_entries(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    const int64_t at = (int64_t)finding->first, columns = call->in->shape.dim[1];
    return finding->first == HD_NO_FAULT ||
           hd_fail_not_finite(call->in->origin[0] + at / columns,
                              call->in->origin[1] + at % columns, error);
}

const hd_gpu_routine hd_gpu_measure = {
    .name = "measure", .enqueue = measure, .judge = judge_entries};
