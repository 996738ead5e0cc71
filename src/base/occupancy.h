/* How far one grid of work groups fills a GPU. */
#ifndef HD_BASE_OCCUPANCY_H
#define HD_BASE_OCCUPANCY_H

#include "base/error.h"

enum { HD_WARP_THREADS = 32 };

typedef struct hd_warp_limits {
    uint32_t sms, warps_per_sm;
} hd_warp_limits;

/* What a grid asks of a GPU. All zeros where that is unknown. */
typedef struct hd_warps {
    uint64_t count;
    uint32_t per_sm; /* that one SM holds at a time */
    bool measured;   /* the grid is from CUPTI's record of the launch */
} hd_warps;

typedef struct hd_occupancy {
    bool measured;
    uint64_t warps, active_warps;
    uint64_t stalled_warps; /* waiting for a place on an SM */
    double warp_utilization, occupancy;
} hd_occupancy;

/* With registers and shared memory unknown. Refuses a group with more warps than an SM has. */
bool hd_model_warps(hd_warp_limits limits, uint64_t work_groups, uint32_t threads_per_group,
                    hd_warps *warps, hd_error *error);

hd_occupancy hd_occupancy_of(hd_warp_limits limits, hd_warps warps);

#endif
