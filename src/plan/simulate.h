/* Runs the planner against modelled workers, to tell what a job would do on a cluster. */
#ifndef HD_PLAN_SIMULATE_H
#define HD_PLAN_SIMULATE_H

#include "plan/model.h"

typedef struct hd_simulated_launch {
    const hd_stage *stage;
    const hd_node_group *group;
    uint32_t rank;
    bool on_gpu;
    double start_s, end_s;
    hd_warps warps; /* on a GPU */
} hd_simulated_launch;

typedef struct hd_simulated_node {
    uint64_t launches, peak_bytes, sent_bytes;
    double busy_s;
} hd_simulated_node;

typedef struct hd_forecast {
    double makespan_s;
    double work_bound_s, path_bound_s; /* no schedule is shorter than either */
    double flops;
    uint64_t launches;      /* of the user's kernels */
    uint64_t all_launches;  /* with those that only move data or order others */
    uint64_t command_bytes; /* to and from rank 0 */
    uint32_t node_count;
    hd_simulated_node *nodes; /* free() it */
} hd_forecast;

/* Hears of each launch of the user's kernels as it starts. */
typedef struct hd_onlooker {
    void (*see)(void *context, const hd_simulated_launch *launch);
    void *context;
} hd_onlooker;

/* A verdict comes out as its stage expects. `onlooker` may be NULL. */
bool hd_simulate(const hd_program *program, const hd_cluster_model *model,
                 const hd_onlooker *onlooker, hd_forecast *forecast, hd_error *error);

/* The same with a given blueprint, or none, from `start_s` on. */
bool hd_simulate_with(const hd_program *program, const hd_cluster_model *model,
                      const hd_blueprint *blueprint, double start_s, const hd_onlooker *onlooker,
                      hd_forecast *forecast, hd_error *error);

#endif
