/* The CUDA objects that one GPU's launches share. */
#ifndef HD_GPU_DEVICE_H
#define HD_GPU_DEVICE_H

#include "gpu/lane.h"
#include "gpu/pool.h"
#include "gpu/staging.h"
#include "graph/graph.h"

/* A second lane fills the SMs that a small launch leaves idle. */
enum { HD_LANES_PER_PRIORITY = 2, HD_MAX_LANES = HD_LANES_PER_PRIORITY * HD_PRIORITIES };

typedef struct hd_device_state {
    struct cudaDeviceProp properties;
    hd_gpu_lane lanes[HD_MAX_LANES]; /* lane i has priority i % HD_PRIORITIES */
    size_t lane_count;
    hd_staging upload, download;
    cudaEvent_t uploaded;
    hd_gpu_pool pool;
    /* A moment that is known on both the device's clock and hd_now()'s. */
    cudaEvent_t anchor;
    double anchor_s;
} hd_device_state;

/* On the current device, from all zeros. After a failure it still needs closing. */
bool hd_device_open(hd_device_state *device, int ordinal, const hd_libraries *libraries,
                    hd_error *error);
void hd_device_close(hd_device_state *device);

/* Makes the lane wait for the uploads so far. */
bool hd_device_await_uploads(hd_device_state *device, const hd_gpu_lane *lane, hd_error *error);

/* Renews the anchor if it is old, since CUDA gives times as floats. Events that were recorded
 * before then can no longer be timed. */
bool hd_device_set_clock(hd_device_state *device, hd_error *error);

/* When an event was reached, on hd_now()'s clock. */
bool hd_device_time_of(const hd_device_state *device, cudaEvent_t event, double *seconds,
                       hd_error *error);

#endif
