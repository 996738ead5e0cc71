#include "run/calibrator.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/cache.h"
#include "base/names.h"
#include "base/thread.h"
#include "io/calibration_file.h"
#include "io/files.h"
#include "ops/blas_library.h"
#include "run/measure.h"

_Static_assert((int)HD_MAX_GPUS <= (int)HD_MOST_CALIBRATED_GPUS, "each GPU has its speeds");

static hd_text cpu_model(void)
{
    hd_text model = {""};
    char line[256];
    FILE *file = fopen("/proc/cpuinfo", "re");
    /* The second is Arm's. */
    while (file && !model.text[0] && fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && (!strncmp(line, "model name", 10) || !strncmp(line, "CPU part", 8)))
            hd_text_add(&model, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    }
    if (file)
        (void)fclose(file);
    return model;
}

static void describe_gpu(const hd_gpu_info *gpu, hd_speeds *speeds)
{
    (void)snprintf(speeds->fingerprint, sizeof speeds->fingerprint,
                   "%s, compute capability %d.%d, %u SMs of %u threads and %u bytes shared, "
                   "%u bytes of L2, %" PRIu64 " bytes%s%s%s, %s",
                   gpu->name, gpu->capability / 10, gpu->capability % 10, gpu->limits.sms,
                   gpu->limits.warps_per_sm * HD_WARP_THREADS, gpu->shared_bytes, gpu->l2_bytes,
                   gpu->memory, gpu->ecc ? ", ECC" : "", gpu->integrated ? ", integrated" : "",
                   gpu->mig ? ", MIG" : "", gpu->libraries);
}

/* With fingerprints, and nothing else. NULL when out of memory. */
static hd_calibration *blank_for(const hd_share *share)
{
    hd_calibration *blank = calloc(1, sizeof *blank);
    if (!blank)
        return NULL;
    (void)snprintf(blank->cpu.fingerprint, sizeof blank->cpu.fingerprint,
                   "%s, %zu threads, %s with %s kernels, heddle " PACKAGE_VERSION, cpu_model().text,
                   share->thread_count, hd_blas_version().text, hd_blas_kernels());
    for (; blank->gpu_count < share->gpu_count; blank->gpu_count++)
        describe_gpu(&share->gpus[blank->gpu_count], &blank->gpus[blank->gpu_count]);
    return blank;
}

static uint64_t key_of(const hd_calibration *calibration)
{
    uint64_t key = hd_hash(0, calibration->cpu.fingerprint, strlen(calibration->cpu.fingerprint));
    for (uint32_t i = 0; i < calibration->gpu_count; i++)
        key = hd_hash(key, calibration->gpus[i].fingerprint,
                      strlen(calibration->gpus[i].fingerprint) + 1);
    return key;
}

static bool cache_path(uint64_t key, char path[PATH_MAX])
{
    return hd_cache_path("calibration", key, "json", path);
}

/* A file from a node with fewer GPUs of the same kind will do. */
static bool read_named(const char *path, const hd_share *share, hd_calibration *calibration,
                       hd_error *error)
{
    if (!hd_calibration_read(path, calibration, error))
        return hd_fail_in(error, "HEDDLE_CALIBRATION");
    if (calibration->gpu_count == 0 && share->gpu_count > 0)
        return hd_invalid(error, "HEDDLE_CALIBRATION: %s describes no GPU", path);
    for (size_t i = calibration->gpu_count; i < share->gpu_count; i++)
        calibration->gpus[i] = calibration->gpus[0];
    calibration->gpu_count = (uint32_t)share->gpu_count;
    return true;
}

bool hd_calibration_find(const hd_share *share, hd_calibration **calibration, hd_error *error)
{
    const char *named = secure_getenv("HEDDLE_CALIBRATION");
    hd_calibration *found = blank_for(share);
    if (!found)
        return hd_out_of_memory(error);
    const uint64_t key = key_of(found);
    char path[PATH_MAX];
    hd_error stale;
    const bool is_named = named && *named;
    const bool exists = is_named
                            ? read_named(named, share, found, error)
                            : cache_path(key, path) && hd_calibration_read(path, found, &stale) &&
                                  key_of(found) == key;
    *calibration = exists ? found : NULL;
    if (!exists)
        free(found);
    return exists || !is_named;
}

static bool print(FILE *file, void *calibration, hd_error *error)
{
    (void)error;
    hd_print_calibration_json(file, calibration);
    return true;
}

typedef struct measurement {
    hd_machine *machine;
    double seconds;
    hd_calibration *calibration;
    hd_error *error;
    bool ok;
} measurement;

static void *measure(void *argument)
{
    measurement *m = argument;
    m->ok = hd_measure_speeds(m->machine, m->seconds, m->calibration, m->error);
    return NULL;
}

/* The caller's own stack may be too small for a launch. */
static bool measure_on_new_thread(measurement m)
{
    pthread_t thread;
    const int code = hd_thread_start(&thread, measure, &m);
    if (code != 0)
        return hd_fail(m.error, "cannot start a thread: %s", strerror(code));
    pthread_join(thread, NULL);
    return m.ok;
}

bool hd_calibrate(hd_machine *machine, const hd_settings *settings, hd_calibration **calibration,
                  hd_error *error)
{
    hd_calibration *measured = blank_for(hd_own_share(machine));
    if (!measured)
        return hd_out_of_memory(error);
    const double seconds =
        1e-3 * (double)hd_or_default(settings->calibration_ms, HD_CALIBRATION_MS);
    if (!measure_on_new_thread((measurement){machine, seconds, measured, .error = error})) {
        free(measured);
        return hd_fail_in(error,
                          "calibration failed, so launches are placed by the default policy");
    }
    char path[PATH_MAX];
    hd_error unwritable;
    if (cache_path(key_of(measured), path))
        (void)hd_file_replace(path, print, measured, &unwritable);
    *calibration = measured;
    return true;
}
