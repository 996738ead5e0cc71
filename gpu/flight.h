/* A flight is one launch on its way through a GPU: it gathers its tiles, runs on a lane, and is
 * reported. Only the GPU's driver touches it. */
#ifndef HD_GPU_FLIGHT_H
#define HD_GPU_FLIGHT_H

#include "gpu/residency.h"
#include "gpu/routines.h"

typedef struct hd_flight {
    hd_gpu *gpu;
    cudaEvent_t started, ended;
    hd_finding *finding; /* pinned */

    hd_work *work;
    const hd_gpu_routine *routine;
    hd_gpu_call on;
    uint32_t gathered; /* of the inputs, the outputs and the scratch, in that order */
    HD_VECTOR(hd_replica *) held;
    hd_replica *donated;
    double issued_s;
    uint64_t kind, mark; /* for CUPTI; 0 where it is not asked */
    bool has_run;        /* the outputs on the device may have changed */
    bool failed;
    hd_error error;
    TAILQ_ENTRY(hd_flight) link;
} hd_flight;

/* From all zeros; `finding` stays the caller's. After a failure it still needs closing. */
bool hd_flight_open(hd_flight *flight, hd_gpu *gpu, hd_finding *finding, hd_error *error);
void hd_flight_close(hd_flight *flight);

void hd_flight_assign(hd_flight *flight, hd_work *work, const hd_gpu_lane *lane);

/* Gathers what it can. True once the launch is on its lane, which a failed one gets to as well.
 * `is_alone` says that no other flight is under way. */
bool hd_flight_try_start(hd_flight *flight, bool is_alone);

/* True once a started launch is over. It never waits. */
bool hd_flight_poll(hd_flight *flight);

/* Releases the tiles and calls the work's `done`. The flight is then free for another. */
void hd_flight_report(hd_flight *flight);

#endif
