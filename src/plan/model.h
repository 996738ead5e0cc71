/* A cluster with its speeds: what a simulation needs beyond what the planner sees. */
#ifndef HD_PLAN_MODEL_H
#define HD_PLAN_MODEL_H

#include "base/occupancy.h"
#include "plan/calibration.h"
#include "plan/planner.h"

/* What rank 0 typically spends on each launch. */
#define HD_PLANNING_SECONDS 0.5e-6

typedef struct hd_gpu_model {
    uint32_t sms, warps_per_sm;
    uint64_t memory;
    double flops_per_s; /* in f64 */
    double bytes_per_s, link_bytes_per_s, launch_s;
} hd_gpu_model;

/* About a data-centre card of 2020. */
static const hd_gpu_model hd_typical_gpu = {108,  64,   (uint64_t)40 << 30, 16e12, 1.3e12,
                                            20e9, 10e-6};

static inline hd_warp_limits hd_limits_of(const hd_gpu_model *gpu)
{
    return (hd_warp_limits){gpu->sms, gpu->warps_per_sm};
}

/* Nodes that are alike. */
typedef struct hd_node_group {
    uint32_t count;
    hd_node node;
    double speed; /* divides all times on its cores */
    hd_rates rates;
    hd_gpu_model gpu;
} hd_node_group;

typedef struct hd_cluster_model {
    HD_VECTOR(hd_node_group) groups;
    double latency_s, bytes_per_s; /* of each node's link, each way */
    bool copies_on_cores; /* the ranks share a host, so a receiver's core does the copying */
    double planning_s;    /* rank 0's time for each launch */
    double survey_s;      /* and before the first */
    double handling_s;    /* what a core spends around a launch that has emptied its caches */
    double fresh_byte_s;  /* what a core pays for each byte by which its node's peak rises */
    hd_predictor *timed;  /* NULL, or what some of the program's launches took on such a core */
} hd_cluster_model;

/* What `timed` files a launch under, with its time at these rates. False when out of memory. */
bool hd_classify_timed(hd_predictor *timed, const hd_program *program, const hd_stage *stage,
                       const hd_launch *launch, const hd_rates *rates, hd_cost *cost);

/* Nodes of typical speed on one host or a common interconnect. free() its groups. False when out of
 * memory. */
bool hd_model_of(const hd_node *nodes, uint32_t count, bool share_a_host, hd_cluster_model *model);

void hd_calibrate_group(hd_node_group *group, const hd_calibration *calibration);

uint32_t hd_model_node_count(const hd_cluster_model *model);
/* One by one. free() them. NULL when out of memory. */
hd_node *hd_model_nodes(const hd_cluster_model *model);

/* A planner for a model, with a predictor of its own that knows the nodes' speeds. */
typedef struct hd_modelled_planner {
    hd_planner *planner;
    hd_predictor *predictor;
    hd_node *nodes;
} hd_modelled_planner;

/* `made` starts as zeros, and must be cleared even if this fails. */
bool hd_modelled_planner_create(const hd_program *program, const hd_cluster_model *model,
                                const hd_style *style, hd_modelled_planner *made, hd_error *error);
void hd_modelled_planner_clear(hd_modelled_planner *made);

#endif
