#include "run/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "ops/blas_library.h"
#include "ops/spin.h"
#include "run/trial.h"

#define LONGEST_SAMPLE_S 50e-3
#define BRIEF_S 2e-3
#define CLOCK_TICK_S 1e-9
/* The next size takes at most this many times as long as the last. */
#define GROWTH 4

enum { FEW_REPEATS = 3, MANY_REPEATS = 7, MOST_PROBE_BYTES = 128 << 20 };
enum { LEAST_COPY_BYTES = 64 << 10, MOST_COPY_BYTES = 16 << 20 };

static const int32_t sizes[HD_PROBES][HD_MOST_SAMPLES] = {
    {64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048},
    {64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048},
    {2048, 8192, 32768, 131072},
    {1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22},
    {1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22}};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return fmax(values[count / 2], CLOCK_TICK_S);
}

static hd_executor *gpu_at(const hd_machine *machine, uint32_t index)
{
    return machine->gpu_module->executor(hd_gpus_of(machine), index);
}

/* 0 if the device cannot run it. */
static bool time_trial(hd_trial *trial, hd_executor *gpu, double *seconds, hd_error *error)
{
    double times[MANY_REPEATS];
    if (!hd_trial_run(trial, gpu, seconds, error))
        return false;
    if (trial->dispatch.work.lacks_room)
        return true;
    const size_t repeats = *seconds < BRIEF_S ? MANY_REPEATS : FEW_REPEATS;
    for (size_t i = 0; i < repeats; i++)
        if (!hd_trial_run(trial, gpu, &times[i], error))
            return false;
    *seconds = median(times, repeats);
    return true;
}

/* The result's norm, with weights that tell its elements apart. */
static bool digest(hd_trial *trial, double *norm, hd_error *error)
{
    if (!hd_fetch(trial->machine, trial->result_block, error))
        return false;
    const void *data = trial->result_block->host;
    const int64_t count = hd_shape_size(&trial->result.shape);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = trial->result.dtype == HEDDLE_F32 ? ((const float *)data)[i]
                                                               : ((const double *)data)[i];
        sum += value * value * (double)(1 + i % 61);
    }
    *norm = sqrt(sum);
    return isfinite(sum) || hd_fail(error, "its result is not finite");
}

typedef struct ladder {
    hd_machine *machine;
    hd_calibration *calibration;
    hd_probe probe;
    heddle_dtype dtype;
} ladder;

/* Device 0 is the CPU. NULL for a device that has stopped below this rung. */
static hd_curve *climbing(const ladder *l, uint32_t device, uint32_t rung)
{
    hd_speeds *speeds = device ? &l->calibration->gpus[device - 1] : &l->calibration->cpu;
    hd_curve *curve = &speeds->curves[l->probe][l->dtype];
    return curve->count == rung &&
                   (rung == 0 || curve->samples[rung - 1].seconds <= LONGEST_SAMPLE_S)
               ? curve
               : NULL;
}

static bool measure_rung(const ladder *l, uint32_t rung, hd_trial *trial, hd_error *error)
{
    const double tolerance = l->dtype == HEDDLE_F64 ? 1e-10 : 1e-3;
    const int32_t size = sizes[l->probe][rung];
    double expected = NAN;
    for (uint32_t device = 0; device <= l->calibration->gpu_count; device++) {
        hd_curve *curve = climbing(l, device, rung);
        double seconds = 0, norm = 0;
        if (!curve)
            continue;
        if ((!trial->machine &&
             !hd_trial_init(trial, l->machine, l->probe, l->dtype, size, error)) ||
            !time_trial(trial, device ? gpu_at(l->machine, device - 1) : NULL, &seconds, error))
            return false;
        if (seconds == 0)
            continue;
        if (!digest(trial, &norm, error))
            return false;
        if (fabs(norm - expected) > tolerance * expected)
            return hd_fail(error, "GPU %u gives another result than the other devices", device - 1);
        expected = norm;
        curve->samples[curve->count++] = (hd_sample){size, seconds};
    }
    return true;
}

static bool climb(const ladder *l, double deadline_s, hd_error *error)
{
    const uint64_t room = HD_MIN(hd_own_share(l->machine)->memory / 2, MOST_PROBE_BYTES);
    for (uint32_t rung = 0; sizes[l->probe][rung]; rung++) {
        const double start_s = hd_now();
        hd_trial trial = {0};
        const bool ok = measure_rung(l, rung, &trial, error);
        const uint64_t bytes = trial.program.total_bytes;
        hd_trial_clear(&trial);
        if (!ok)
            return hd_fail_in(error, "%s in %s at size %d", hd_probe_names[l->probe],
                              hd_dtype_names[l->dtype], sizes[l->probe][rung]);
        if (hd_now() + GROWTH * (hd_now() - start_s) > deadline_s || GROWTH * bytes > room)
            break;
    }
    return true;
}

/* Times a launch that does nothing but take in `bytes`, and then the fetching of as many. */
static bool time_copies(const hd_machine *machine, hd_executor *gpu, size_t bytes, double *there_s,
                        double *back_s, hd_error *error)
{
    static const hd_spin_params no_time = {0};
    hd_buffer in = {.block.bytes = bytes}, out = {.block.bytes = bytes};
    hd_block *blocks[] = {&in.block, &out.block};
    hd_view view = hd_view_dense(NULL, HEDDLE_F64, &(hd_shape){1, {(int64_t)bytes / 8}});
    hd_work work = {.call = {.routine = &hd_spin_routine,
                             .params = &no_time,
                             .in_count = 1,
                             .out_count = 1,
                             .in = &view,
                             .out = &view},
                    .in = &blocks[0],
                    .out = &blocks[1],
                    .fresh = true,
                    .preload = HD_NONE,
                    .donor = HD_NONE};
    double there[1 + FEW_REPEATS], back[1 + FEW_REPEATS];
    bool ok =
        hd_buffer_provide(&in, machine->pool, (uint32_t)hd_own_share(machine)->numa[0], error);
    if (ok)
        memset(in.block.host, 0, bytes);
    for (size_t i = 0; ok && i < HD_COUNT(there); i++) {
        hd_forget(machine, &in.block);
        const double start_s = hd_now();
        ok = hd_run_and_wait(gpu, &work, error);
        there[i] = hd_now() - start_s;
        ok = ok && hd_fetch(machine, &out.block, error);
        back[i] = hd_now() - start_s - there[i];
    }
    hd_buffer_clear(machine, &in);
    hd_buffer_clear(machine, &out);
    *there_s = ok ? median(there + 1, FEW_REPEATS) : 0;
    *back_s = ok ? median(back + 1, FEW_REPEATS) : 0;
    return ok || work.lacks_room;
}

static bool measure_link(const hd_machine *machine, uint32_t index, double deadline_s,
                         hd_speeds *speeds, hd_error *error)
{
    hd_executor *gpu = gpu_at(machine, index);
    double there_s = 0, back_s = 0;
    if (!time_copies(machine, gpu, 0, &speeds->latency_s, &back_s, error))
        return false;
    for (size_t bytes = LEAST_COPY_BYTES; bytes <= MOST_COPY_BYTES; bytes *= GROWTH) {
        const double start_s = hd_now();
        if (!time_copies(machine, gpu, bytes, &there_s, &back_s, error))
            return false;
        if (there_s == 0)
            return speeds->upload.count > 0;
        /* A small copy is lost in the latency's noise. */
        const double upload_s = fmax(there_s - speeds->latency_s, there_s / 8);
        speeds->upload.samples[speeds->upload.count++] = (hd_sample){(double)bytes, upload_s};
        speeds->download.samples[speeds->download.count++] = (hd_sample){(double)bytes, back_s};
        if (there_s > LONGEST_SAMPLE_S || hd_now() + GROWTH * (hd_now() - start_s) > deadline_s)
            break;
    }
    return true;
}

bool hd_measure_speeds(hd_machine *machine, double seconds, hd_calibration *calibration,
                       hd_error *error)
{
    /* Each part may take twice an even share of what is left, and the heavy ones come last. */
    const double start_s = hd_now(), end_s = start_s + seconds;
    bool ok = true;
    for (uint32_t i = 0; ok && i < calibration->gpu_count; i++)
        ok = measure_link(machine, i, start_s + seconds / 8 * (i + 1) / calibration->gpu_count,
                          &calibration->gpus[i], error);
    hd_blas_hold();
    for (uint32_t left = HD_PROBES * HD_TIMED_DTYPES; ok && left > 0; left--) {
        const ladder l = {machine, calibration, (left - 1) / HD_TIMED_DTYPES,
                          (left - 1) % HD_TIMED_DTYPES};
        ok = climb(&l, hd_now() + (end_s - hd_now()) * 2 / (left + 1), error);
    }
    hd_blas_release();
    for (uint32_t i = 0; ok && i < calibration->gpu_count; i++)
        if (!(hd_flops_per_s(&calibration->gpus[i], HEDDLE_F64) > 0))
            return hd_fail(error, "GPU %u has no room for the smallest product", i);
    return ok;
}
