#include "ops/elementwise.h"

#include "gpu/ops/elementwise_kernels.h"
#include "gpu/routines.h"

static bool binary(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_shape *shape = &call->out[0].shape;
    const hd_view views[] = {call->out[0], hd_broadcast_view(&call->in[0], shape, 0),
                             hd_broadcast_view(&call->in[1], shape, 0)};
    hd_binary_args args = {hd_walk_over(views, 3, shape->ndim), (hd_binary)call->flags};
    return hd_gpu_lane_launch(on->lane, hd_binary_kernel, &args, args.walk.size, error);
}

const hd_gpu_routine hd_gpu_binary = {.name = "binary", .enqueue = binary};
