/* Decides which node runs each launch, in what order, and when tiles move and end.
 *
 * It is a pure function of the program, the cluster and the completions that it is told of: it has
 * no MPI, no threads and no clock. */
#ifndef HD_PLAN_PLANNER_H
#define HD_PLAN_PLANNER_H

#include "ops/program.h"
#include "plan/cluster.h"
#include "plan/commands.h"
#include "plan/predictor.h"

typedef struct hd_planner hd_planner;

/* One chain's place in a schedule that is made beforehand: see blueprint.h. */
typedef struct hd_blueprint {
    double start_s;
    float seconds;
    uint32_t node;
} hd_blueprint;

typedef struct hd_recovery hd_recovery;

/* All zeros is the usual way to plan. */
typedef struct hd_style {
    const hd_blueprint *blueprint; /* to follow */
    hd_blueprint *draft;           /* to fill in, by planning with no window */
    double aversion; /* in a draft: what a transfer counts for besides its delay, over its time */
    hd_recovery *recovery; /* for checkpoints: see recovery.h */
} hd_style;

/* Refuses a program that does not fit in memory. All that the arguments point to, but the cluster
 * and the style themselves, must outlive it. */
bool hd_planner_create(const hd_program *program, const hd_cluster *cluster,
                       hd_predictor *predictor, const hd_style *style, hd_planner **planner,
                       hd_error *error);
void hd_planner_destroy(hd_planner *planner);

/* Plans until the window is full. With `starving` cores idle for lack of work, it adds up to as
 * many launches beyond the window, of those that could start at once.
 *
 * After a failure it must not be called again. The streams then still hold whole commands, and
 * every send has its receive. */
bool hd_planner_advance(hd_planner *planner, uint32_t starving, hd_error *error);

/* The commands issued to `node` so far. The caller empties it. */
hd_stream *hd_planner_stream(hd_planner *planner, uint32_t node);

/* Finds a node that has had commands since it was last found. False where there is none. */
bool hd_planner_next_stream(hd_planner *planner, uint32_t *node);

/* What `estimated_us` makes of the modelled times of a stage's launches, or 0 without it. */
double hd_planner_estimate_scale(const hd_planner *planner, const hd_stage *stage);

/* What a launch usually reports, for rehearsals and simulations. */
static inline uint8_t hd_expected_outcome(const hd_stage *stage)
{
    return (stage->flags & (HD_STAGE_DECIDES | HD_STAGE_LIKELY)) == HD_STAGE_DECIDES
               ? HD_RAN_AND_SAID_NO
               : HD_RAN;
}

/* Gives the time that was predicted for the launch. */
double hd_planner_complete(hd_planner *planner, const hd_completion *completion);

/* Every launch is planned and has completed. */
bool hd_planner_finished(const hd_planner *planner);

/* How many launches could be planned next. */
size_t hd_planner_queue_length(const hd_planner *planner);

/* The arithmetic of all launches that no verdict guards. */
double hd_planner_flops(const hd_planner *planner);

/* The share of the modelled work that has completed, from 0 to 1. */
double hd_planner_progress(const hd_planner *planner);

/* The share of it that lies on the critical path. */
double hd_planner_path_share(const hd_planner *planner);

/* Plans about `most` launches, or all there are, and takes each prediction as the truth. */
bool hd_rehearse(hd_planner *planner, uint64_t most, uint64_t *launches, hd_error *error);

#endif
