/* The crossover policy: which of a rank's executors gets a launch that is ready. It reads no clock
 * and knows no tasks. Any thread may call it. */
#ifndef HD_RUN_POLICY_H
#define HD_RUN_POLICY_H

#include "plan/calibration.h"
#include "plan/predictor.h"
#include "run/topology.h"

typedef struct hd_policy hd_policy;

/* In place of a GPU's index. */
enum { HD_THE_CPU = HD_MAX_GPUS };

/* What one launch takes, and where its tiles lie. */
typedef struct hd_demand {
    const hd_routine *routine;
    heddle_dtype dtype;
    hd_probe kind;         /* the nearest of those that are counted in flops */
    double flops, seconds; /* as in hd_launch */
    uint64_t bytes, largest_tile_bytes;
    bool wants_gpu;

    uint64_t stale_bytes;  /* of values that it needs and that the host lacks */
    uint64_t result_bytes; /* that would have to come back */
    struct {
        bool fits;
        uint64_t missing_bytes, stale_bytes; /* the second are on another GPU alone */
    } gpus[HD_MAX_GPUS];
} hd_demand;

typedef struct hd_placement {
    uint32_t device;
    hd_cost cost;
    double booked_s;
} hd_placement;

/* NULL when out of memory. */
hd_policy *hd_policy_create(uint32_t threads, uint32_t gpus);
void hd_policy_destroy(hd_policy *policy);

/* Both copy what they are given. Until it has a calibration, the default rules hold. */
void hd_policy_configure(hd_policy *policy, const hd_settings *settings);
void hd_policy_calibrate(hd_policy *policy, const hd_calibration *calibration);
bool hd_policy_is_calibrated(hd_policy *policy);

/* Whether the GPUs together are predicted to multiply faster than the cores together. */
bool hd_policy_gpus_lead(hd_policy *policy);

/* How many times as fast as its cores alone the rank is predicted to multiply tiles of this edge,
 * if each product copies one of them to the GPU. */
double hd_policy_gain(hd_policy *policy, int64_t tile);

/* Chooses a device, and counts the launch into its queue. */
hd_placement hd_policy_place(hd_policy *policy, const hd_demand *demand);

/* Takes it out of the queue, and learns from its times if it `ran`. */
void hd_policy_settle(hd_policy *policy, const hd_placement *placement, bool ran, double start_s,
                      double end_s);

#endif
