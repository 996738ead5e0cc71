/* Rank 0's part in a run: it tells the planner what has completed, and sends out what it plans.
 * Only the pump calls it. */
#ifndef HD_RUN_COORDINATOR_H
#define HD_RUN_COORDINATOR_H

#include "plan/blueprint.h"
#include "run/checkpoint.h"
#include "run/figures.h"
#include "run/protocol.h"
#include "run/worker.h"

typedef struct hd_coordinator {
    hd_planner *planner; /* NULL in a replay */
    hd_blueprint *blueprint;
    hd_checkpoint *checkpoint; /* or NULL */
    bool is_asked_to_stop;
    hd_worker *worker; /* rank 0's own */
    hd_figures *figures;
    hd_op_figures *last_op;
    uint32_t *starving; /* for each rank */
    uint32_t all_starving;
    uint32_t ranks_left;          /* others that have not sent their last message */
    uint64_t completed, recorded; /* launches in this run, and in the one that it replays */
    double flops, path_share;
    double last_end_s; /* of a launch, on the run's clock */
    hd_roll *rolls;    /* the last that each other rank has called */
    bool has_news, has_ended;
} hd_coordinator;

/* `coordinator` starts as zeros, and must be cleared even if this fails. */
bool hd_coordinator_init(hd_coordinator *coordinator, hd_worker *worker, hd_checkpoint *checkpoint,
                         hd_figures *figures, hd_error *error);
void hd_coordinator_clear(hd_coordinator *coordinator);

/* Before each run, and after it, once the workers' figures are in. */
void hd_coordinator_begin(hd_coordinator *coordinator);
void hd_coordinator_end(hd_coordinator *coordinator);

void hd_coordinator_hear(hd_coordinator *coordinator, uint32_t rank, hd_header header,
                         const hd_completion *completions, size_t count);

/* Plans, and hands every worker its new commands. */
void hd_coordinator_step(hd_coordinator *coordinator);

/* The share of the run's work that has completed, from 0 to 1. */
double hd_coordinator_progress(const hd_coordinator *coordinator);

#endif
