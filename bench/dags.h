/* Seeded irregular DAGs of spins, each with a cluster of unequal nodes. */
#ifndef HD_BENCH_DAGS_H
#define HD_BENCH_DAGS_H

#include "plan/simulate.h"

enum { DAG_KINDS = 4, MOST_TASKS = 512, MOST_INPUTS = 128, MOST_NODES = 8, MOST_CORES = 64 };

extern const char *const dag_kind_names[DAG_KINDS];

typedef struct dag_task {
    double us, bytes;
    int input_count;
    int inputs[MOST_INPUTS]; /* earlier tasks */
} dag_task;

typedef struct problem {
    int count;
    dag_task tasks[MOST_TASKS];
    hd_cluster_model cluster; /* with a group for each node */
    hd_node_group groups[MOST_NODES];
} problem;

void make_problem(int kind, unsigned *seed, problem *made);

#endif
