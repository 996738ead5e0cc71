/* One round of the pump for one run: its messages, its coordinator and its commands. */
#ifndef HD_RUN_PUMP_H
#define HD_RUN_PUMP_H

#include "run/coordinator.h"

/* A run, as the pump sees it. */
typedef struct hd_flow {
    hd_worker worker;
    hd_coordinator coordinator; /* on rank 0 */

    /* On the other ranks: */
    bool heard_last;
    hd_header reported;
    double reported_s;

    struct hd_flow *next;
    double finished_s;
    /* Release and acquire: the engine has let go of the run, and all its figures are written. */
    atomic_bool finished;
} hd_flow;

/* Takes in messages, and ends transfers. True if there were any. A thread that `is_idle` stops
 * at the first that gives it work. */
bool hd_flow_listen(hd_flow *flow, bool is_idle);

/* Reports or plans, and takes in commands. True if it took any. */
bool hd_flow_advance(hd_flow *flow, uint32_t starving);

/* This rank has nothing more to do, to tell or to hear. */
bool hd_flow_is_over(const hd_flow *flow);

#endif
