/* spin: one launch that stands for work. */
#include "ops/spin.h"

#include <string.h>

#include "base/clock.h"
#include "ops/family.h"

/* A longer gap between two readings of the clock means that another process had the core. Such
 * time does not count, so a shared core delays a spin as it would delay real work. */
static const double longest_gap = 20e-6;

enum { SMALL_RESULT = 64 };

static void keep_busy(const hd_call *call, double seconds)
{
    double before = hd_now();
    while (seconds > 0 && !call->abandoned(call)) {
        const double now = hd_now();
        seconds -= HD_MIN(now - before, longest_gap);
        before = now;
    }
}

static bool spin(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_spin_params *params = call->params;
    const size_t length = (size_t)call->out->shape.dim[0];
    /* Writing a large result is part of its time. */
    const double start_s = length > SMALL_RESULT ? hd_now() : 0;
    if (length > 0)
        memset(call->out->data, 0, length * sizeof(double));
    if (params->seconds > 0)
        keep_busy(call, params->seconds - (length > SMALL_RESULT ? hd_now() - start_s : 0));
    return true;
}

const hd_routine hd_spin_routine = {.name = "spin", .cpu = spin, .ignores_inputs = true};

typedef struct spin_stage {
    hd_spin_params params;
    hd_grid out;
    const hd_grid *inputs;
    uint32_t input_count;
} spin_stage;

static void spin_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)chain, (void)step;
    const spin_stage *stage = params;
    launch->routine = &hd_spin_routine;
    launch->seconds = stage->params.seconds;
    for (uint32_t i = 0; i < stage->input_count; i++)
        for (uint32_t tile = 0; tile < stage->inputs[i].layout->tile_count; tile++)
            hd_launch_read(launch, hd_tile_of(stage->inputs[i], tile));
    hd_launch_write(launch, hd_tile_of(stage->out, 0));
}

enum { US, BYTES };

static const hd_attribute spin_attributes[] = {
    [US] = {"us", HD_NUMBER, .most = 1e12, .help = "how long, in microseconds"},
    [BYTES] = {"bytes", HD_INTEGER, .fallback = 8, .most = (double)HD_MAX_ELEMENTS,
               .help = "the size of the result, rounded up to a multiple of 8"},
};

static bool infer_spin(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    (void)graph, (void)error;
    results->shape = (hd_shape){1, {hd_ceil_div(kernel->values[BYTES].integer, sizeof(double))}};
    results->dtype = HEDDLE_F64;
    return true;
}

static bool lower_spin(const hd_lowering *lowering)
{
    const hd_kernel *kernel = lowering->kernel;
    hd_grid *inputs = NULL;
    if (kernel->input_count > 0) {
        inputs = hd_lowering_alloc(lowering, kernel->input_count * sizeof *inputs);
        if (!inputs)
            return false;
    }
    uint64_t reads = 0;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        inputs[i] = lowering->inputs[i];
        reads += inputs[i].layout->tile_count;
    }
    if (reads > INT32_MAX)
        return hd_invalid(lowering->error, "its inputs have too many tiles; use larger ones");
    if (!hd_new_result(lowering, &(hd_extents){{HD_MAX_ELEMENTS}}))
        return false;
    const spin_stage stage = {
        {kernel->values[US].number * 1e-6}, lowering->results[0], inputs, kernel->input_count};
    return HD_ADD_STAGE(lowering, stage, .rule = spin_rule, .chains = 1,
                        .most_tiles = (uint32_t)HD_MAX(reads, 1));
}

const hd_op hd_spin_op = {
    .signature = {"spin", "any", "keeps a core busy and gives zeros, for models and benchmarks", 0,
                  UINT32_MAX, HD_ATTRIBUTES(spin_attributes), .infer = infer_spin},
    .takes_narrow = true,
    .lower = lower_spin,
};
