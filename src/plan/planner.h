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

/* The program, the cluster's nodes and the predictor must outlive the planner. */
bool hd_planner_create(const hd_program *program, const hd_cluster *cluster,
                       hd_predictor *predictor, hd_planner **planner, hd_error *error);
void hd_planner_destroy(hd_planner *planner);

/* Plans until the window is full. With `starving` cores idle for lack of work, it adds up to as
 * many launches beyond the window, of those that could start at once.
 *
 * After a failure it must not be called again. The streams then still hold whole commands, and
 * every send has its receive. */
bool hd_planner_advance(hd_planner *planner, uint32_t starving, hd_error *error);

/* The commands issued to `node` so far. The caller empties it. */
hd_stream *hd_planner_stream(hd_planner *planner, uint32_t node);

/* Gives the time that was predicted for the launch. */
double hd_planner_complete(hd_planner *planner, const hd_completion *completion);

/* Every launch is planned and has completed. */
bool hd_planner_finished(const hd_planner *planner);

/* The arithmetic of all launches that no verdict guards. */
double hd_planner_flops(const hd_planner *planner);

/* The share of the modelled work that has completed, from 0 to 1. */
double hd_planner_progress(const hd_planner *planner);

/* Refuses a program that does not fit in the cluster's memory. Unless all its tiles would fit on
 * any one node, this plans it to the end, taking each prediction as the truth. */
bool hd_plan_fits(const hd_program *program, const hd_cluster *cluster, hd_error *error);

#endif
