/* What was measured on one rank's devices, and what follows from that. io/calibration_file.h
 * reads and writes it, and run/calibrator.h measures and caches it. */
#ifndef HD_PLAN_CALIBRATION_H
#define HD_PLAN_CALIBRATION_H

#include "base/view.h"

typedef enum hd_probe {
    HD_PROBE_GEMM,        /* its size is the matrices' edge */
    HD_PROBE_POTRF,       /* likewise */
    HD_PROBE_XTWX,        /* rows, of HD_XTWX_COLUMNS */
    HD_PROBE_ELEMENTWISE, /* elements */
    HD_PROBE_REDUCTION,   /* likewise */
    HD_PROBES
} hd_probe;

extern const char *const hd_probe_names[HD_PROBES];

enum { HD_XTWX_COLUMNS = 32, HD_MOST_SAMPLES = 16, HD_MOST_CALIBRATED_GPUS = 16 };
enum { HD_TIMED_DTYPES = 2 }; /* f64 and f32 */

typedef struct hd_sample {
    double size, seconds; /* both above 0 */
} hd_sample;

/* By rising size. It is empty where the device has no code for it. */
typedef struct hd_curve {
    uint32_t count;
    hd_sample samples[HD_MOST_SAMPLES];
} hd_curve;

/* One launch on one core, or on one GPU that already has its tiles. */
typedef struct hd_speeds {
    char fingerprint[512];
    hd_curve curves[HD_PROBES][HD_TIMED_DTYPES];
    hd_curve upload, download; /* a GPU's, by bytes */
    double latency_s;          /* a GPU's, from handing it a launch to hearing of the end */
} hd_speeds;

typedef struct hd_calibration {
    hd_speeds cpu;
    uint32_t gpu_count;
    hd_speeds gpus[HD_MOST_CALIBRATED_GPUS];
} hd_calibration;

/* In flops, or in elements for the last two probes. */
double hd_probe_work(hd_probe probe, double size);

/* The time for that much work: between samples by a power law, and beyond them in proportion.
 * 0 for an empty curve. Dtypes below f32 count as f32. */
double hd_probe_seconds(const hd_speeds *speeds, hd_probe probe, heddle_dtype dtype, double work);
double hd_copy_seconds(const hd_curve *direction, double bytes);

/* The rates of large launches: gemm's, and the bytes that an elementwise op reads and writes.
 * 0 where they were not measured. */
double hd_flops_per_s(const hd_speeds *speeds, heddle_dtype dtype);
double hd_bytes_per_s(const hd_speeds *speeds);

/* What a probe takes on a GPU from host to host: with the latency, and copies both ways. */
double hd_round_trip_seconds(const hd_speeds *gpu, hd_probe probe, heddle_dtype dtype, double size);

typedef struct hd_crossover {
    bool is_won; /* otherwise the GPU won no size, and this lies beyond those tried */
    double size, work;
} hd_crossover;

/* The least size from which on the GPU's round trip beats one core. */
hd_crossover hd_find_crossover(const hd_speeds *cpu, const hd_speeds *gpu, hd_probe probe,
                               heddle_dtype dtype);

#endif
