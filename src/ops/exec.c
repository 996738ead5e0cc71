/* exec: one launch that runs the user's program. */
#include <limits.h>
#include <stdio.h>

#include "keeper/keepers.h"
#include "ops/family.h"
#include "ops/lowering.h"

/* Until the predictor has seen some programs run. */
#define GUESSED_SECONDS 10e-3

enum { ARGV, CORES, MEMORY, FOLDER, LOG_FOLDER };

static const hd_attribute exec_attributes[] = {
    [ARGV] = {"argv", HD_TEXTS, true, .help = "the program and its arguments; no shell reads them"},
    [CORES] = {"cores", HD_INTEGER, .fallback = 1, .least = 1, .most = INT16_MAX,
               .help = "how many cores are reserved for it, and it is bound to"},
    [MEMORY] = {"memory", HD_SIZE, .help = "how much of the rank's memory is reserved for it"},
    [FOLDER] = {"folder", HD_PATH, .fallback = HD_JOB_FOLDER,
                .help = "where it runs, if not in the job file's folder"},
    [LOG_FOLDER] = {"log_folder", HD_PATH, .fallback = HD_OUT_FOLDER,
                    .help =
                        "where its output goes, as ID.log, if not to the folder of the outputs"},
};

typedef struct exec_stage {
    const hd_kernel *kernel;
    hd_keepers *keepers;
    hd_grid result;
    hd_grid reserve; /* a tile that nothing touches, so that the planner counts the memory */
} exec_stage;

static bool is_abandoned(const void *context)
{
    const hd_call *call = context;
    return call->abandoned(call);
}

static bool run_program(const hd_call *call, hd_error *error)
{
    const exec_stage *stage = call->params;
    const hd_kernel *kernel = stage->kernel;
    const char *folder = kernel->values[LOG_FOLDER].text;
    char unnamed[32], log[PATH_MAX];
    snprintf(unnamed, sizeof unnamed, "exec.%u", kernel->first_result);
    if (snprintf(log, sizeof log, "%s/%s.log", folder ? folder : ".",
                 kernel->id ? kernel->id : unnamed) >= PATH_MAX)
        return hd_fail(error, "the path of its log is too long");
    *(double *)call->out->data = 0;
    const hd_errand errand = {kernel->values[ARGV].texts, kernel->values[FOLDER].text, log,
                              is_abandoned, call};
    return hd_keepers_run(stage->keepers, &errand, error);
}

static const hd_routine exec_routine = {.name = "exec", .cpu = run_program, .ignores_inputs = true};

static void exec_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)chain, (void)step;
    const exec_stage *stage = params;
    launch->routine = &exec_routine;
    launch->seconds = GUESSED_SECONDS;
    launch->cores = (uint32_t)stage->kernel->values[CORES].integer;
    hd_launch_write(launch, hd_tile_of(stage->result, 0));
    if (stage->reserve.layout)
        hd_launch_write(launch, hd_tile_of(stage->reserve, 0));
}

static bool infer_exec(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    (void)graph;
    results->dtype = HEDDLE_F64;
    return kernel->values[MEMORY].integer <= HD_MAX_ELEMENTS ||
           hd_invalid(error, "\"memory\" is more than any machine has");
}

static bool lower_exec(const hd_lowering *lowering)
{
    const hd_value *values = lowering->kernel->values;
    if (values[CORES].integer > lowering->setup->most_cores)
        return hd_invalid(lowering->error, "it asks for %d cores, but no rank has more than %u",
                          (int)values[CORES].integer, lowering->setup->most_cores);
    exec_stage stage = {.kernel = lowering->kernel, .keepers = &lowering->tiler->program->keepers};
    const hd_extents whole = {{HD_MAX_ELEMENTS}};
    const hd_shape reserve = {1, {hd_ceil_div(values[MEMORY].integer, sizeof(double))}};
    if (!hd_new_result(lowering, &whole) ||
        (reserve.dim[0] && !hd_new_grid(lowering, &reserve, HEDDLE_F64, &whole, &stage.reserve)))
        return false;
    stage.result = lowering->results[0];
    return HD_ADD_STAGE(lowering, stage, .rule = exec_rule, .chains = 1, .most_tiles = 2,
                        .wide = values[CORES].integer > 1);
}

const hd_op hd_exec_op = {
    .signature = {"exec", NULL, "runs a program, which must exit with 0, and gives the scalar 0", 0,
                  0, HD_ATTRIBUTES(exec_attributes), .infer = infer_exec},
    .lower = lower_exec,
    .only_on = HD_DEVICE_CPU,
};
