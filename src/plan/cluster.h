/* The machine as the planner sees it. A node is one rank. */
#ifndef HD_PLAN_CLUSTER_H
#define HD_PLAN_CLUSTER_H

#include <stdint.h>

typedef struct hd_node {
    uint32_t cores, gpus;
    uint64_t memory; /* for tiles */
} hd_node;

/* The rest is for the system, MPI, BLAS and the graph. */
static inline uint64_t hd_memory_for_tiles(uint64_t memory)
{
    return memory / 8 * 7;
}

typedef struct hd_cluster {
    const hd_node *nodes;
    uint32_t node_count;
    double latency_s, bytes_per_s;
} hd_cluster;

#endif
