#include "base/occupancy.h"

#include "base/numbers.h"

bool hd_model_warps(hd_warp_limits limits, uint64_t work_groups, uint32_t threads_per_group,
                    hd_warps *warps, hd_error *error)
{
    const uint32_t per_group = (uint32_t)hd_ceil_div(threads_per_group, HD_WARP_THREADS);
    if (per_group > limits.warps_per_sm)
        return hd_invalid(error, "a work group of %u threads needs %u warps, but an SM has %u",
                          threads_per_group, per_group, limits.warps_per_sm);
    *warps = (hd_warps){.count = work_groups * per_group, .per_sm = limits.warps_per_sm};
    return true;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

hd_occupancy hd_occupancy_of(hd_warp_limits limits, hd_warps warps)
{
    const uint64_t sms = limits.sms, active = HD_MIN(warps.count, sms * warps.per_sm);
    return (hd_occupancy){.measured = warps.measured,
                          .warps = warps.count,
                          .active_warps = active,
                          .stalled_warps = warps.count - active,
                          .warp_utilization = share(active, warps.count),
                          .occupancy = share(active, sms * limits.warps_per_sm)};
}
