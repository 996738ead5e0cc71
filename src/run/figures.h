/* What a run measured. Only rank 0 has the launches' figures. All zeros is empty. */
#ifndef HD_RUN_FIGURES_H
#define HD_RUN_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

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

typedef struct hd_rank_figures {
    uint64_t launches;
    double busy_s;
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
    hd_rank_figures *ranks;
    hd_memory_figures *memory; /* for each rank */
} hd_figures;

#endif
