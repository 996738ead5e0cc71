#include "ops/distance.h"

#include "gpu/ops/distance_kernels.h"
#include "gpu/routines.h"

static bool measure(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    hd_distance_args args = {hd_matrix_of(call->out), hd_matrix_of(&call->in[0]),
                             hd_matrix_of(&call->in[1]), call->flags & HD_DISTANCE_ADD,
                             call->flags & HD_DISTANCE_ROOT};
    return hd_gpu_lane_launch(on->lane, hd_distance_kernel, &args, hd_shape_size(&call->out->shape),
                              error);
}

const hd_gpu_routine hd_gpu_distance = {.name = "distance", .enqueue = measure};
