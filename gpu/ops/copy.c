#include "ops/copy.h"

#include "gpu/ops/copy_kernels.h"
#include "gpu/routines.h"

static bool move(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from, bool adds,
                 hd_error *error)
{
    hd_copy_args args = {hd_walk_over((hd_view[]){*to, *from}, 2, to->shape.ndim), to->dtype,
                         from->dtype, adds};
    return hd_gpu_lane_launch(lane, hd_copy_kernel, &args, args.walk.size, error);
}

bool hd_gpu_copy_view(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from,
                      hd_error *error)
{
    return move(lane, to, from, false, error);
}

static bool copy_pieces(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    if (call->flags == HD_COPY_TO_DIAGONAL && !hd_gpu_zero(on->lane, call->out, error))
        return false;
    for (uint32_t i = 0; i < call->in_count; i++) {
        hd_view to, from;
        if (hd_copy_pair(call, i, &to, &from) &&
            !move(on->lane, &to, &from, call->flags == HD_COPY_ADD_DIAGONAL, error))
            return false;
    }
    return true;
}

static bool transpose(hd_gpu_call *on, hd_error *error)
{
    hd_view turned = on->call->in[0];
    turned.stride[0] = on->call->in[0].stride[1];
    turned.stride[1] = on->call->in[0].stride[0];
    return hd_gpu_copy_view(on->lane, &on->call->out[0], &turned, error);
}

const hd_gpu_routine hd_gpu_copy = {.name = "copy", .enqueue = copy_pieces};
const hd_gpu_routine hd_gpu_transpose = {.name = "transpose", .enqueue = transpose};
