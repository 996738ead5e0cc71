/* A checked graph's whole run, from opening its outputs to publishing them. */
#ifndef HD_RUN_RUN_H
#define HD_RUN_RUN_H

#include "graph/graph.h"
#include "run/engine.h"
#include "run/figures.h"

/* One for each graph. Between runs it holds the figures, and the plan if that is kept. */
typedef struct hd_run {
    hd_flow flow;
    hd_machine *machine;
    hd_channel *channel;
    hd_program program;
    hd_checkpoint *checkpoint; /* NULL without that setting */
    hd_figures figures;        /* what there is, even after a failure */
    char *failures; /* a line for each kernel that failed in a run that kept going, or NULL */

    bool is_under_way; /* from its start to its finish, so alike on all ranks */
    struct hd_run *next_under_way;

    bool has_plan;
    hd_settings planned_with;
    uint64_t hash;
    double best_s;
    uint32_t slow_replays;
} hd_run;

typedef struct hd_run_request {
    const hd_graph *graph;
    const uint32_t *order;
    const hd_settings *settings;
    hd_priority priority;
    bool keep_plan;
    double checking_s;  /* counts towards the run's time */
    bool keep_timeline; /* rank 0's counts */
    bool reports;
} hd_run_request;

/* NULL when out of memory. */
hd_run *hd_run_create(hd_machine *machine);
/* It must not be under way. Accepts NULL. */
void hd_run_destroy(hd_run *run);

/* For when its graph changes. */
void hd_run_forget_plan(hd_run *run);

/* Both are collective, and give every rank the same verdict. A run that has started must be
 * finished. Starting does not wait for launches, unless other runs hold memory that it needs. */
bool hd_run_start(hd_run *run, const hd_run_request *request, hd_error *error);
bool hd_run_finish(hd_run *run, hd_error *error);

/* Any rank may stop a run that is under way, for all. */
void hd_run_cancel(hd_run *run);

#endif
