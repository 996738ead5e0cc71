/* What a run measured. Only rank 0 has the launches' figures. All zeros is empty. */
#ifndef HD_RUN_FIGURES_H
#define HD_RUN_FIGURES_H

#include "base/occupancy.h"
#include "run/timeline.h"

/* Launches that only move data or order others count as busy time, and as nothing else. */
typedef struct hd_kernel_figures {
    uint32_t launches, gpu_launches;
    uint32_t failed, skipped; /* these two count the other launches too */
    uint32_t host;            /* 0, or 1 + the kernel that it is fused into */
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
    double predicted_s, first_predicted_s;
} hd_device_figures;

typedef struct hd_op_figures {
    const hd_signature *signature;
    hd_device_figures cpu, gpu;
    uint64_t fallbacks; /* launches that ran on the CPU although a GPU was asked for */
} hd_op_figures;

/* Of a kernel's longest GPU launch whose grid is known. With none, it has no warps. */
typedef struct hd_kernel_occupancy {
    hd_occupancy figures;
    double seconds;
} hd_kernel_occupancy;

typedef struct hd_rank_figures {
    uint64_t launches;
    double busy_s;
    double gpu_busy_s; /* a part of that */
    double work_share; /* of the run's modelled work */
} hd_rank_figures;

/* What each rank measures of itself. Runs that overlap on a rank share its memory and threads. */
typedef struct hd_worker_figures {
    uint64_t peak_bytes, sent_bytes;
    uint64_t last_bytes;          /* the peak since its last sample of memory */
    double setup_s;               /* checking, tiling and surveying, before the first launch */
    double working_s, awaiting_s; /* summed over its threads; see hd_activity */
    double sending_s;             /* with at least one tile on its way out */
    double moving_s;              /* in the MPI calls that start and end transfers */
    double drift;                 /* what its clock gained on rank 0's, each second */
} hd_worker_figures;

/* The most that a rank's tiles took since its sample before. */
typedef struct hd_memory_sample {
    uint32_t rank;
    float until_s, bytes;
} hd_memory_sample;

typedef struct hd_figures {
    double run_s, write_s, flops;
    int64_t tile;
    bool has_reached_end; /* it was not stopped, though kernels may have failed */
    bool is_replay;       /* it had no planning, and so no predictions */
    uint64_t launches;
    double accuracy_sum; /* over launches: the lesser of predicted and measured over the greater */
    hd_kernel_figures *kernels;
    hd_kernel_occupancy *occupancy; /* for each kernel; NULL until one has any */
    HD_VECTOR(hd_op_figures) ops;   /* those that have had a launch */
    hd_rank_figures *ranks;
    hd_worker_figures *workers;
    HD_VECTOR(hd_memory_sample) memory;

    bool has_timeline;
    hd_timeline timeline;
    /* The longest chain of dependent launches; 0 where unknown. Unless it is measured, it is the
     * modelled path's share of the measured work. */
    double critical_path_s;
    bool is_path_measured;
} hd_figures;

/* `figures` is empty, and stays so when out of memory. */
bool hd_figures_init(hd_figures *figures, size_t kernels, uint32_t ranks);
void hd_figures_clear(hd_figures *figures);

/* Seconds of a rank's compute threads, which add up to `threads` × the run's time. */
typedef struct hd_time_split {
    double compute_s, data_wait_s, idle_s, scheduling_s;
} hd_time_split;

hd_time_split hd_split_time(const hd_figures *figures, uint32_t rank, size_t threads);

/* NULL where it is unknown. */
static inline const hd_occupancy *hd_occupancy_of_kernel(const hd_figures *figures, uint32_t kernel)
{
    const hd_occupancy *known = figures->occupancy ? &figures->occupancy[kernel].figures : NULL;
    return known && known->warps ? known : NULL;
}

#endif
