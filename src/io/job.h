/* Job files. */
#ifndef HD_IO_JOB_H
#define HD_IO_JOB_H

#include "graph/graph.h"

typedef heddle_job_options hd_job_options;

typedef struct hd_job_param {
    char *name;
    double value;
} hd_job_param;

typedef struct hd_job_drop {
    char *path;
    int64_t rows;
} hd_job_drop;

/* What reports and summaries tell about a job. All zeros is empty. */
typedef struct hd_job_facts {
    HD_VECTOR(hd_job_param) params; /* with the values in force */
    HD_VECTOR(hd_job_drop) drops;   /* the tables that lost rows to "missing": "drop" */
} hd_job_facts;

void hd_job_facts_clear(hd_job_facts *facts);

/* Adds the job's inputs, kernels and outputs to `graph`, without checking shapes or cycles.
 * It writes nothing to disk. A failure names the file, the place and the cause. */
bool hd_job_load(const char *path, const hd_job_options *options, hd_graph *graph,
                 hd_job_facts *facts, hd_error *error);

#endif
