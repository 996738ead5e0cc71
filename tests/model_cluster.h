/* A model of workers that follows a planner's command streams and asserts that they are sound:
 * every launch finds the right version of each tile, no budget is passed, and all is freed. */
#ifndef TESTS_MODEL_CLUSTER_H
#define TESTS_MODEL_CLUSTER_H

#include "heddle.h"

enum { MODEL_MOST_NODES = 16 };

typedef struct model_setup {
    uint32_t nodes, cores;
    int64_t tile;
    uint64_t memory;                   /* 0: plenty */
    double slowness[MODEL_MOST_NODES]; /* real over modelled time; 0 counts as 1 */
    double gain[MODEL_MOST_NODES];     /* unless 0, it has a GPU that speeds arithmetic up so */
    unsigned jitter_seed;              /* unless 0, each launch takes 0.1 to 10 times as long */
    double longest_delay_s; /* of each batch of commands, tile and completion; drawn by that seed */
    heddle_array overrunning; /* unless 0, a kernel that takes 1,000 times as long */
} model_setup;

typedef struct model_result {
    bool fitted;
    double makespan_s;
    uint64_t launches[MODEL_MOST_NODES], sends[MODEL_MOST_NODES];
    uint64_t large_sends;       /* of a megabyte or more */
    uint64_t repeated_receives; /* of a finished tile by a node that had it before */
    uint64_t overtaken;         /* completions that the planner heard after one that ended later */
    uint64_t peak_bytes, most_in_flight;
} model_result;

model_result model_run(heddle_graph *graph, model_setup setup);

#endif
