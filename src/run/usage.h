/* What a rank is doing now, and what its runs have added up to. */
#ifndef HD_RUN_USAGE_H
#define HD_RUN_USAGE_H

#include "run/run.h"

/* Fills in the fields that are about this moment. It takes the pump's lock. */
void hd_sample_usage(const hd_machine *machine, heddle_usage *usage);

/* All zeros is empty; free() the ops' items to destroy it. */
typedef struct hd_statistics {
    HD_VECTOR(heddle_op_statistics) ops;
    uint64_t predicted_launches, sent_bytes;
    double accuracy_sum, sending_s;
} hd_statistics;

/* Adds a run that has been waited for, on rank 0. Without memory, an op is left out. */
void hd_statistics_add(hd_statistics *totals, const hd_run *run, const hd_graph *graph);

#endif
