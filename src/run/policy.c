#include "run/policy.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "ops/product.h"
#include "plan/model.h"

/* A core that is slower than the GPU takes a launch only if it would end this much sooner, so that
 * an error in the predictions does not leave the GPU waiting. */
#define CPU_MARGIN 1.25
#define PERFORMANCE_MARGIN 2
/* The most that a spill may be predicted to delay a launch. */
#define SPILL_DELAY_S 20e-3

/* A GPU is fully busy with as many launches as its streams of one priority hold. */
enum { GPU_SLOTS = 6, SAMPLES_TO_TRUST = 4 };

typedef struct queue {
    uint32_t launches, slots;
    double seconds, last_end_s;
    hd_speeds speeds;
} queue;

struct hd_policy {
    pthread_mutex_t lock;
    hd_settings settings;
    bool is_calibrated;
    uint32_t gpu_count;
    uint64_t gpu_samples;
    hd_predictor *corrections; /* a device is a variant */
    queue queues[HD_THE_CPU + 1];
};

static hd_curve at_rate(double size, double seconds)
{
    return (hd_curve){1, {{size, seconds}}};
}

static void assume(hd_speeds *speeds, double flops_per_s, double bytes_per_s)
{
    for (int dtype = 0; dtype < HD_TIMED_DTYPES; dtype++) {
        const double share = (double)hd_dtype_size((heddle_dtype)dtype) / sizeof(double);
        speeds->curves[HD_PROBE_GEMM][dtype] = at_rate(1, 2 * share / flops_per_s);
        speeds->curves[HD_PROBE_ELEMENTWISE][dtype] =
            at_rate(1, 3 * sizeof(double) * share / bytes_per_s);
    }
}

hd_policy *hd_policy_create(uint32_t threads, uint32_t gpus)
{
    hd_policy *policy = calloc(1, sizeof *policy);
    if (!policy || !(policy->corrections = hd_predictor_create(1))) {
        free(policy);
        return NULL;
    }
    pthread_mutex_init(&policy->lock, NULL);
    policy->gpu_count = gpus;
    policy->queues[HD_THE_CPU].slots = threads;
    assume(&policy->queues[HD_THE_CPU].speeds, hd_typical_rates.flops_per_s,
           hd_typical_rates.bytes_per_s);
    for (queue *gpu = policy->queues; gpu < policy->queues + gpus; gpu++) {
        gpu->slots = GPU_SLOTS;
        gpu->speeds.latency_s = hd_typical_gpu.launch_s;
        gpu->speeds.upload = gpu->speeds.download = at_rate(hd_typical_gpu.link_bytes_per_s, 1);
        assume(&gpu->speeds, hd_typical_gpu.flops_per_s, hd_typical_gpu.bytes_per_s);
    }
    return policy;
}

void hd_policy_destroy(hd_policy *policy)
{
    if (!policy)
        return;
    hd_predictor_destroy(policy->corrections);
    pthread_mutex_destroy(&policy->lock);
    free(policy);
}

void hd_policy_configure(hd_policy *policy, const hd_settings *settings)
{
    pthread_mutex_lock(&policy->lock);
    policy->settings = *settings;
    pthread_mutex_unlock(&policy->lock);
}

void hd_policy_calibrate(hd_policy *policy, const hd_calibration *calibration)
{
    pthread_mutex_lock(&policy->lock);
    policy->is_calibrated = true;
    policy->queues[HD_THE_CPU].speeds = calibration->cpu;
    for (uint32_t i = 0; i < policy->gpu_count; i++)
        policy->queues[i].speeds = calibration->gpus[i];
    pthread_mutex_unlock(&policy->lock);
}

bool hd_policy_is_calibrated(hd_policy *policy)
{
    pthread_mutex_lock(&policy->lock);
    const bool is_calibrated = policy->is_calibrated;
    pthread_mutex_unlock(&policy->lock);
    return is_calibrated;
}

bool hd_policy_gpus_lead(hd_policy *policy)
{
    const queue *cpu = &policy->queues[HD_THE_CPU];
    pthread_mutex_lock(&policy->lock);
    double lead = -hd_flops_per_s(&cpu->speeds, HEDDLE_F64) * cpu->slots;
    for (uint32_t i = 0; i < policy->gpu_count; i++)
        lead += hd_flops_per_s(&policy->queues[i].speeds, HEDDLE_F64);
    pthread_mutex_unlock(&policy->lock);
    return lead > 0;
}

/* The arithmetic, or one pass over the tiles, whichever is longer. */
static double modelled_seconds(const hd_speeds *speeds, const hd_demand *demand)
{
    const heddle_dtype timed = demand->dtype == HEDDLE_F64 ? HEDDLE_F64 : HEDDLE_F32;
    const double elements = (double)demand->bytes / (double)(3 * hd_dtype_size(timed));
    double computing_s = hd_probe_seconds(speeds, demand->kind, timed, demand->flops);
    if (computing_s == 0)
        computing_s = hd_probe_seconds(speeds, HD_PROBE_GEMM, timed, demand->flops);
    return demand->seconds +
           fmax(computing_s, hd_probe_seconds(speeds, HD_PROBE_ELEMENTWISE, timed, elements));
}

static double copy_seconds(const hd_curve *direction, uint64_t bytes)
{
    return hd_copy_seconds(direction, (double)bytes);
}

double hd_policy_gain(hd_policy *policy, int64_t tile)
{
    const queue *cpu = &policy->queues[HD_THE_CPU];
    const double flops = hd_probe_work(HD_PROBE_GEMM, (double)tile);
    const uint64_t bytes = (uint64_t)tile * (uint64_t)tile * sizeof(double);
    double gain = 1;
    pthread_mutex_lock(&policy->lock);
    const double cores_s =
        hd_probe_seconds(&cpu->speeds, HD_PROBE_GEMM, HEDDLE_F64, flops) / cpu->slots;
    for (const queue *gpu = policy->queues; gpu < policy->queues + policy->gpu_count; gpu++) {
        const double gpu_s = fmax(hd_probe_seconds(&gpu->speeds, HD_PROBE_GEMM, HEDDLE_F64, flops),
                                  copy_seconds(&gpu->speeds.upload, bytes));
        gain += gpu_s > 0 ? cores_s / gpu_s : 0;
    }
    pthread_mutex_unlock(&policy->lock);
    return gain;
}

typedef struct offer {
    hd_placement placement;
    double running_s, finish_s;
} offer;

static offer offer_of(hd_policy *policy, uint32_t device, const hd_demand *demand)
{
    const queue *on = &policy->queues[device];
    offer made = {{.device = device}, .running_s = modelled_seconds(&on->speeds, demand)};
    /* Calibration makes a new model, which earlier corrections do not fit. */
    const uint32_t variant = 2 * device + policy->is_calibrated;
    if (!policy->settings.fixed_model &&
        hd_predictor_classify(policy->corrections, demand->routine, demand->dtype, variant,
                              made.running_s, &made.placement.cost))
        made.running_s = hd_predict(policy->corrections, &made.placement.cost, 0);
    if (device == HD_THE_CPU) {
        made.placement.booked_s =
            made.running_s + copy_seconds(&policy->queues[0].speeds.download, demand->stale_bytes);
        made.finish_s =
            made.placement.booked_s + (on->launches < on->slots ? 0 : on->seconds / on->slots);
        return made;
    }
    const double moving_s = copy_seconds(&on->speeds.upload, demand->gpus[device].missing_bytes) +
                            copy_seconds(&on->speeds.download, demand->gpus[device].stale_bytes);
    /* A launch's copies overlap with the launches before it. */
    made.placement.booked_s = fmax(made.running_s, moving_s);
    made.finish_s = on->seconds + on->speeds.latency_s + moving_s + made.running_s +
                    copy_seconds(&on->speeds.download, demand->result_bytes);
    return made;
}

static bool is_too_small(const hd_settings *settings, const hd_demand *demand)
{
    const uint64_t elements = demand->largest_tile_bytes / hd_dtype_size(demand->dtype);
    if (demand->routine == &hd_product_routine)
        return demand->flops <
               2 * (double)hd_or_default(settings->gpu_min_product, HD_GPU_MIN_PRODUCT);
    return elements < hd_or_default(settings->gpu_min_elements, HD_GPU_MIN_ELEMENTS);
}

static bool is_overrun(const hd_policy *policy, const offer *side)
{
    const queue *on = &policy->queues[side->placement.device];
    return (uint64_t)100 * on->launches >
           hd_or_default(policy->settings.spill_percent, HD_SPILL_PERCENT) * on->slots;
}

static const offer *sooner(const hd_policy *policy, const offer *cpu, const offer *gpu)
{
    const double margin = policy->settings.strategy == HD_PERFORMANCE ? PERFORMANCE_MARGIN
                          : cpu->running_s > gpu->running_s           ? CPU_MARGIN
                                                                      : 1;
    return cpu->finish_s * margin <= gpu->finish_s ? cpu : gpu;
}

static const offer *by_default(const hd_policy *policy, const offer *cpu, const offer *gpu)
{
    const offer *first = policy->gpu_samples < SAMPLES_TO_TRUST ? gpu : sooner(policy, cpu, gpu);
    const offer *other = first == gpu ? cpu : gpu;
    const bool spills = is_overrun(policy, first) && !is_overrun(policy, other) &&
                        other->finish_s < first->finish_s + SPILL_DELAY_S;
    return spills ? other : first;
}

static hd_placement choose(hd_policy *policy, const hd_demand *demand)
{
    offer gpu = {.finish_s = INFINITY};
    for (uint32_t i = 0; i < policy->gpu_count; i++)
        if (demand->gpus[i].fits || !demand->routine->cpu) {
            const offer other = offer_of(policy, i, demand);
            gpu = other.finish_s < gpu.finish_s ? other : gpu;
        }
    const bool fits = gpu.finish_s < INFINITY;
    if (fits && (demand->wants_gpu || !demand->routine->cpu))
        return gpu.placement;
    const offer cpu = offer_of(policy, HD_THE_CPU, demand);
    if (!fits || (!policy->is_calibrated && is_too_small(&policy->settings, demand)))
        return cpu.placement;
    return (policy->is_calibrated ? sooner : by_default)(policy, &cpu, &gpu)->placement;
}

hd_placement hd_policy_place(hd_policy *policy, const hd_demand *demand)
{
    pthread_mutex_lock(&policy->lock);
    const hd_placement placement = choose(policy, demand);
    policy->queues[placement.device].launches++;
    policy->queues[placement.device].seconds += placement.booked_s;
    pthread_mutex_unlock(&policy->lock);
    return placement;
}

void hd_policy_settle(hd_policy *policy, const hd_placement *placement, bool ran, double start_s,
                      double end_s)
{
    queue *on = &policy->queues[placement->device];
    pthread_mutex_lock(&policy->lock);
    on->seconds = --on->launches ? on->seconds - placement->booked_s : 0;
    if (ran && placement->device != HD_THE_CPU) {
        /* Streams share the GPU, so each moment is counted for only one launch. */
        start_s = fmax(start_s, on->last_end_s);
        on->last_end_s = fmax(on->last_end_s, end_s);
    }
    if (ran && placement->cost.modelled_s > 0 && end_s > start_s) {
        hd_predictor_learn(policy->corrections, &placement->cost, 0, end_s - start_s);
        policy->gpu_samples += placement->device != HD_THE_CPU;
    }
    pthread_mutex_unlock(&policy->lock);
}
