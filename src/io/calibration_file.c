#include "io/calibration_file.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>

#include "io/content.h"
#include "report/json.h"

enum { FORMAT = 1 };

#define MEMBER cJSON_GetObjectItemCaseSensitive

/* NaN for what is not a number. */
static double number_in(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(MEMBER(object, key));
}

static bool read_curve(const cJSON *list, hd_curve *curve)
{
    double before = 0;
    if (!cJSON_IsArray(list))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        const hd_sample sample = {number_in(item, "size"), number_in(item, "seconds")};
        if (curve->count == HD_MOST_SAMPLES ||
            !(sample.size > before && sample.size >= 1 && sample.size < 1e15 &&
              sample.seconds > 1e-15 && sample.seconds < 1e9))
            return false;
        curve->samples[curve->count++] = sample;
        before = sample.size;
    }
    return true;
}

static bool read_speeds(const cJSON *device, bool is_gpu, hd_speeds *speeds)
{
    const char *fingerprint = cJSON_GetStringValue(MEMBER(device, "fingerprint"));
    *speeds = (hd_speeds){.latency_s = is_gpu ? number_in(device, "latency_s") : 0};
    (void)snprintf(speeds->fingerprint, sizeof speeds->fingerprint, "%s",
                   fingerprint ? fingerprint : "");
    for (hd_probe probe = 0; probe < HD_PROBES; probe++)
        for (int dtype = 0; dtype < HD_TIMED_DTYPES; dtype++)
            if (!read_curve(MEMBER(MEMBER(device, hd_probe_names[probe]), hd_dtype_names[dtype]),
                            &speeds->curves[probe][dtype]))
                return false;
    return fingerprint && hd_flops_per_s(speeds, HEDDLE_F64) > 0 && hd_bytes_per_s(speeds) > 0 &&
           (!is_gpu || (speeds->latency_s >= 0 && isfinite(speeds->latency_s) &&
                        read_curve(MEMBER(device, "upload"), &speeds->upload) &&
                        read_curve(MEMBER(device, "download"), &speeds->download)));
}

static bool read_devices(const cJSON *root, hd_calibration *calibration)
{
    const cJSON *gpus = MEMBER(root, "gpus");
    calibration->gpu_count = 0;
    if (number_in(root, "heddle_calibration") != FORMAT || !cJSON_IsArray(gpus))
        return false;
    for (const cJSON *gpu = gpus->child; gpu; gpu = gpu->next)
        if (calibration->gpu_count == HD_MOST_CALIBRATED_GPUS ||
            !read_speeds(gpu, true, &calibration->gpus[calibration->gpu_count++]))
            return false;
    return read_speeds(MEMBER(root, "cpu"), false, &calibration->cpu);
}

bool hd_calibration_read(const char *path, hd_calibration *calibration, hd_error *error)
{
    hd_content content;
    if (!hd_content_read(path, &content, error))
        return false;
    cJSON *root = cJSON_ParseWithOpts(content.text, NULL, true);
    const bool ok = read_devices(root, calibration);
    cJSON_Delete(root);
    free(content.text);
    return ok || hd_invalid(error,
                            "%s is damaged, or is not from this version's "
                            "\"heddle calibrate --json\"",
                            path);
}

static void write_curve(hd_json *json, const char *key, const hd_curve *curve)
{
    hd_json_open(json, key, '[');
    for (uint32_t i = 0; i < curve->count; i++) {
        hd_json_open(json, NULL, '{');
        hd_json_count(json, "size", (uint64_t)curve->samples[i].size);
        hd_json_number(json, "seconds", curve->samples[i].seconds);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

static void write_speeds(hd_json *json, const hd_speeds *speeds)
{
    hd_json_text(json, "fingerprint", speeds->fingerprint);
    for (hd_probe probe = 0; probe < HD_PROBES; probe++) {
        hd_json_open(json, hd_probe_names[probe], '{');
        for (int dtype = 0; dtype < HD_TIMED_DTYPES; dtype++)
            write_curve(json, hd_dtype_names[dtype], &speeds->curves[probe][dtype]);
        hd_json_close(json, '}');
    }
}

static const char *work_unit(hd_probe probe)
{
    return probe < HD_PROBE_ELEMENTWISE ? "flops" : "elements";
}

static void write_crossovers(hd_json *json, const hd_speeds *cpu, const hd_speeds *gpu)
{
    hd_json_open(json, "crossovers", '[');
    for (hd_probe probe = 0; probe < HD_PROBES; probe++)
        for (int dtype = 0; dtype < HD_TIMED_DTYPES; dtype++) {
            const hd_crossover crossover = hd_find_crossover(cpu, gpu, probe, (heddle_dtype)dtype);
            hd_json_open(json, NULL, '{');
            hd_json_text(json, "op", hd_probe_names[probe]);
            hd_json_text(json, "dtype", hd_dtype_names[dtype]);
            hd_json_text(json, "source", crossover.is_won ? "measured" : "default");
            hd_json_number(json, work_unit(probe), round(crossover.work));
            if (probe < HD_PROBE_ELEMENTWISE)
                hd_json_number(json, "rows", crossover.size);
            hd_json_close(json, '}');
        }
    hd_json_close(json, ']');
}

void hd_json_calibration(hd_json *json, const hd_speeds *cpu, const hd_speeds *gpus,
                         uint32_t gpu_count)
{
    hd_json_count(json, "heddle_calibration", FORMAT);
    hd_json_number(json, "gflops_per_core", 1e-9 * hd_flops_per_s(cpu, HEDDLE_F64));
    hd_json_open(json, "cpu", '{');
    write_speeds(json, cpu);
    hd_json_close(json, '}');
    hd_json_open(json, "gpus", '[');
    for (const hd_speeds *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
        hd_json_open(json, NULL, '{');
        write_speeds(json, gpu);
        hd_json_number(json, "latency_s", gpu->latency_s);
        write_curve(json, "upload", &gpu->upload);
        write_curve(json, "download", &gpu->download);
        write_crossovers(json, cpu, gpu);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

void hd_print_calibration_json(FILE *file, const void *calibration)
{
    const hd_calibration *node = calibration;
    hd_json json = {.file = file};
    hd_json_open(&json, NULL, '{');
    hd_json_calibration(&json, &node->cpu, node->gpus, node->gpu_count);
    hd_json_close(&json, '}');
}

static void print_crossover(FILE *file, hd_probe probe, hd_crossover crossover)
{
    (void)fprintf(file, "; %s %.0f %s", crossover.is_won ? "beats a core from" : "won no size, so",
                  crossover.work, work_unit(probe));
    if (probe < HD_PROBE_ELEMENTWISE)
        (void)fprintf(file, " (%.0f rows)", crossover.size);
}

static void print_speeds(FILE *file, const hd_speeds *speeds, const hd_speeds *rival)
{
    for (hd_probe probe = 0; probe < HD_PROBES; probe++)
        for (int dtype = 0; dtype < HD_TIMED_DTYPES; dtype++) {
            const hd_curve *curve = &speeds->curves[probe][dtype];
            if (curve->count == 0)
                continue;
            const hd_sample *last = &curve->samples[curve->count - 1];
            (void)fprintf(file, "  %-11s %s %9.2f G%s/s at size %.0f", hd_probe_names[probe],
                          hd_dtype_names[dtype],
                          1e-9 * hd_probe_work(probe, last->size) / last->seconds,
                          probe < HD_PROBE_ELEMENTWISE ? "flop" : "elem", last->size);
            if (rival)
                print_crossover(file, probe,
                                hd_find_crossover(rival, speeds, probe, (heddle_dtype)dtype));
            (void)fputc('\n', file);
        }
}

void hd_print_calibration(FILE *file, const void *calibration)
{
    const hd_calibration *node = calibration;
    (void)fprintf(file, "One core of %s\n", node->cpu.fingerprint);
    print_speeds(file, &node->cpu, NULL);
    for (uint32_t i = 0; i < node->gpu_count; i++) {
        const hd_speeds *gpu = &node->gpus[i];
        (void)fprintf(file, "GPU %u: %s\n  latency %.1f us, upload %.2f GB/s, download %.2f GB/s\n",
                      i, gpu->fingerprint, 1e6 * gpu->latency_s,
                      1 / hd_copy_seconds(&gpu->upload, 1e9),
                      1 / hd_copy_seconds(&gpu->download, 1e9));
        print_speeds(file, gpu, &node->cpu);
    }
    if (node->gpu_count == 0)
        (void)fputs("There is no GPU, and so no crossover: everything runs on the CPU.\n", file);
}
