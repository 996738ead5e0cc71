#include "ops/spin.h"

#include "base/occupancy.h"
#include "gpu/ops/spin_kernels.h"
#include "gpu/routines.h"

#define PASS_S 0.02

static bool spin(hd_gpu_call *on, hd_error *error)
{
    const hd_spin_params *params = on->call->params;
    const uint32_t threads = on->threads_per_group ? on->threads_per_group : HD_WARP_THREADS;
    const double left = params->seconds - (double)on->pass * PASS_S;
    uint64_t nanoseconds = left > 0 ? (uint64_t)(HD_MIN(left, PASS_S) * 1e9) : 0;
    on->again = left > PASS_S;
    return (on->pass > 0 || hd_gpu_zero(on->lane, &on->call->out[0], error)) &&
           hd_gpu_lane_launch_groups(on->lane, hd_spin_kernel, &nanoseconds,
                                     HD_MAX(on->work_groups, 1), threads, error);
}

const hd_gpu_routine hd_gpu_spin = {.name = "spin", .enqueue = spin};
