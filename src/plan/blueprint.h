/* A whole schedule made beforehand, for a small DAG of long launches.
 *
 * There, a short window cannot see which node a critical launch will need, and planning costs
 * next to nothing. So a few schedules are drafted with no window, and one is kept if it simulates
 * better than the usual way. The planner follows it, a window at a time, while its times hold. */
#ifndef HD_PLAN_BLUEPRINT_H
#define HD_PLAN_BLUEPRINT_H

#include "plan/simulate.h"

/* Sets `blueprint` to one that the caller frees, or to NULL where none would pay. `search_s` gets
 * the modelled time of the search. */
bool hd_blueprint_search(const hd_program *program, const hd_cluster_model *model,
                         hd_blueprint **blueprint, double *search_s, hd_error *error);

#endif
