#include "gpu/ops/copy_kernels.h"
#include "gpu/routines.h"

static bool copy_view(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from,
                      hd_error *error)
{
    hd_walk walk = hd_walk_over((hd_view[]){*to, *from}, 2, to->shape.ndim);
    return hd_gpu_lane_launch(lane, hd_copy_kernel, &walk, walk.size, error);
}

static bool copy_overlaps(hd_gpu_call *on, hd_error *error)
{
    for (uint32_t i = 0; i < on->call->in_count; i++) {
        hd_view to = on->call->out[0], from = on->call->in[i];
        if (hd_view_intersect(&to, &from) && hd_view_intersect(&from, &to) &&
            !copy_view(on->lane, &to, &from, error))
            return false;
    }
    return true;
}

static bool transpose(hd_gpu_call *on, hd_error *error)
{
    hd_view turned = on->call->in[0];
    turned.stride[0] = on->call->in[0].stride[1];
    turned.stride[1] = on->call->in[0].stride[0];
    return copy_view(on->lane, &on->call->out[0], &turned, error);
}

const hd_gpu_routine hd_gpu_copy = {.name = "copy", .enqueue = copy_overlaps};
const hd_gpu_routine hd_gpu_transpose = {.name = "transpose", .enqueue = transpose};
