/* What a run measured. Only rank 0 has the launches' figures. All zeros is empty. */
#ifndef HD_RUN_FIGURES_H
#define HD_RUN_FIGURES_H

#include "graph/graph.h"

/* Launches that only move data or order others count as busy time, and as nothing else. */
typedef struct hd_kernel_figures {
    uint32_t launches, gpu_launches;
    uint32_t failed, skipped; /* these two count the other launches too */
    double start_s, end_s;
} hd_kernel_figures;

static inline bool hd_kernel_is_whole(const hd_kernel_figures *kernel)
{
    return kernel->failed == 0 && kernel->skipped == 0;
}

/* One op's launches on one kind of device. */
typedef struct hd_device_figures {
    uint64_t launches, failed; /* the first counts the second too */
    double busy_s, longest_s, first_s;
    double predicted_s;
} hd_device_figures;

typedef struct hd_op_figures {
    const hd_signature *signature;
    hd_device_figures cpu, gpu;
    uint64_t fallbacks; /* launches that ran on the CPU although a GPU was asked for */
} hd_op_figures;

typedef struct hd_rank_figures {
    uint64_t launches;
    double busy_s;
    double gpu_busy_s; /* a part of that */
} hd_rank_figures;

typedef struct hd_memory_figures {
    uint64_t peak_bytes, sent_bytes;
} hd_memory_figures;

typedef struct hd_figures {
    double run_s, write_s, flops;
    int64_t tile;
    bool is_replay; /* it had no planning, and so no predictions */
    uint64_t launches;
    double accuracy_sum; /* over launches: the lesser of predicted and measured over the greater */
    hd_kernel_figures *kernels;
    HD_VECTOR(hd_op_figures) ops; /* those that have had a launch */
    hd_rank_figures *ranks;
    hd_memory_figures *memory; /* for each rank */
} hd_figures;

#endif
