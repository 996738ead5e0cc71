/* Predicting a run, here or on a described cluster. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/clock.h"
#include "base/pages.h"
#include "io/cluster_file.h"
#include "ops/tiler.h"
#include "plan/glance.h"
#include "plan/setup.h"
#include "report/forecast.h"
#include "run/audition.h"
#include "run/calibrator.h"
#include "run/outputs.h"

/* With fewer chains, planning is over before it could be timed, and matters as little. */
enum { WORTH_TIMING = 4096, TIMED_LAUNCHES = 300000 };
/* From a plan to its first launch, on threads that were asleep. */
#define WAKING_SECONDS 0.4e-3
#define HANDLING_SECONDS 4e-6

/* What a byte of memory costs when it is first touched, which varies widely between machines. It is
 * the quickest page's: on a virtual machine some are far slower, but not once they have been used.
 */
static double time_fresh_memory(void)
{
    enum { PAGES = 8, STRIDE = 4096 };
    volatile char *memory = hd_table(PAGES, HD_HUGE_PAGE);
    double least_s = memory ? INFINITY : 0;
    for (size_t page = 0; memory && page < PAGES; page++) {
        const double start_s = hd_now();
        for (size_t at = 0; at < HD_HUGE_PAGE; at += STRIDE)
            memory[page * HD_HUGE_PAGE + at] = 1;
        least_s = fmin(least_s, hd_now() - start_s);
    }
    free((void *)memory);
    return least_s / HD_HUGE_PAGE;
}

/* A calibration of the whole host also serves the ranks that share it. */
static bool find_calibration(const hd_machine *machine, hd_calibration **calibration,
                             hd_error *error)
{
    hd_share whole = *hd_own_share(machine);
    for (uint32_t rank = 1; rank < machine->size; rank++)
        if (strcmp(machine->shares[rank].host, whole.host) == 0)
            whole.thread_count += machine->shares[rank].thread_count;
    return hd_calibration_find(hd_own_share(machine), calibration, error) &&
           (*calibration || hd_calibration_find(&whole, calibration, error));
}

/* Rank 0's calibration stands for every rank's. */
static bool model_here(heddle *context, bool is_all, hd_cluster_model *model, bool *is_calibrated)
{
    const hd_machine *machine = &context->machine;
    hd_calibration *calibration = NULL;
    if (!hd_model_of(machine->nodes, machine->size, is_all && hd_is_one_host(machine), model))
        return hd_out_of_memory(&context->error);
    if (!find_calibration(machine, &calibration, &context->error))
        return false;
    for (size_t i = 0; calibration && i < model->groups.count; i++)
        hd_calibrate_group(&model->groups.items[i], calibration);
    *is_calibrated = calibration != NULL;
    free(calibration);
    return true;
}

static bool model_described(heddle *context, const char *path, hd_cluster_model *model)
{
    const hd_node_group here = model->groups.items[0];
    model->groups.count = 0;
    if (!hd_cluster_read(path, &here, model, &context->error))
        return false;
    for (size_t i = 0; context->settings.memory && i < model->groups.count; i++)
        model->groups.items[i].node.memory = context->settings.memory;
    return true;
}

static bool check_devices(const heddle_graph *graph, const hd_cluster_model *model, hd_error *error)
{
    const hd_graph *job = &graph->graph;
    const int device = graph->context->settings.device;
    bool has_gpus = false;
    for (const hd_node_group *group = model->groups.items;
         group < model->groups.items + model->groups.count; group++) {
        has_gpus |= group->node.gpus > 0;
        for (uint32_t i = 0; device != HD_DEVICE_CPU && group->node.gpus && i < job->kernels.count;
             i++)
            if (!hd_model_warps(hd_limits_of(&group->gpu), 1,
                                HD_MAX(job->kernels.items[i].threads_per_group, 1), &(hd_warps){0},
                                error))
                return hd_fail_in(error, "%s", hd_kernel_text(job, i).text);
    }
    return has_gpus || device != HD_DEVICE_GPU ||
           hd_invalid(error, "the device is set to gpu, but no node has a GPU");
}

static bool tile_for(const heddle_graph *graph, const hd_cluster_model *model, hd_program *program,
                     hd_error *error)
{
    const hd_settings *settings = &graph->context->settings;
    const uint32_t count = hd_model_node_count(model);
    hd_setup setup = {settings, .ranks = count,
                      .allows_gangs = count > 1 && !settings->checkpoint[0]};
    hd_node *nodes = hd_model_nodes(model);
    if (!nodes)
        return hd_out_of_memory(error);
    hd_set_up_for(&graph->graph, nodes, settings->device != HD_DEVICE_CPU, &setup);
    const bool may_fit = hd_glance(&graph->graph, graph->order, &setup, nodes, error);
    free(nodes);
    return may_fit && hd_try_outputs(&graph->graph, 0, error) &&
           hd_tile_graph(&graph->graph, graph->order, &setup, program, error);
}

/* On this machine, with this very job. */
static bool time_planning(const hd_program *program, hd_cluster_model *model, hd_error *error)
{
    hd_modelled_planner made = {0};
    uint64_t launches = 0;
    const double start_s = hd_now();
    bool ok = hd_modelled_planner_create(program, model, &(hd_style){0}, &made, error);
    const double surveyed_s = hd_now();
    ok = ok && hd_rehearse(made.planner, TIMED_LAUNCHES, &launches, error);
    model->survey_s = surveyed_s - start_s;
    model->planning_s = (hd_now() - surveyed_s) / (double)HD_MAX(launches, 1);
    hd_modelled_planner_clear(&made);
    return ok;
}

/* A run here would take as long to cut the job into launches and to survey them. */
static bool time_here(heddle *context, const hd_program *program, double tiling_s,
                      hd_cluster_model *model)
{
    model->survey_s += tiling_s + WAKING_SECONDS;
    model->handling_s = HANDLING_SECONDS;
    model->timed = hd_audition(&context->machine, program, &model->groups.items[0].rates);
    model->fresh_byte_s = time_fresh_memory();
    return model->timed || hd_fail(&context->error, "out of memory or threads");
}

static bool predict(heddle_graph *graph, const char *cluster, heddle_form form, FILE *file)
{
    heddle *context = graph->context;
    hd_error *error = &context->error;
    hd_cluster_model model = {0};
    hd_program program = {0};
    hd_prediction prediction = {&program, &model, .is_described = cluster != NULL,
                                .json.file = file};
    const hd_onlooker printer = {hd_print_simulated_launch, &prediction};
    bool ok = model_here(context, !cluster, &model, &prediction.is_calibrated) &&
              (!cluster || model_described(context, cluster, &model)) &&
              check_devices(graph, &model, error);
    const double start_s = hd_now();
    ok = ok && tile_for(graph, &model, &program, error);
    const double tiling_s = hd_now() - start_s;
    ok = ok &&
         ((cluster && program.chain_count < WORTH_TIMING) ||
          time_planning(&program, &model, error)) &&
         (cluster || time_here(context, &program, tiling_s, &model)) &&
         hd_simulate(&program, &model, form == HEDDLE_JSON ? &printer : NULL, &prediction.forecast,
                     error);
    if (ok && form == HEDDLE_JSON)
        hd_print_forecast_json(&prediction);
    else if (ok)
        hd_print_forecast(file, &prediction);
    free(prediction.forecast.nodes);
    hd_program_clear(&program);
    hd_predictor_destroy(model.timed);
    free(model.groups.items);
    return ok;
}

heddle_status heddle_plan(heddle_graph *graph, const char *cluster, heddle_form form, FILE *file)
{
    if (!graph)
        return HEDDLE_FAILED;
    heddle *context = graph->context;
    hd_machine *machine = &context->machine;
    const bool with_gpus =
        !cluster && form != HEDDLE_DOT && context->settings.device != HD_DEVICE_CPU;
    if (heddle_start(context) != HEDDLE_OK ||
        !hd_machine_agree(machine, hd_check(graph, &context->error), &context->error) ||
        !hd_machine_share(machine, &context->settings, with_gpus, &context->error))
        return context->error.status;
    if (machine->rank == 0 && form == HEDDLE_DOT)
        hd_print_dot(file, &graph->graph);
    const bool ok = machine->rank > 0 || form == HEDDLE_DOT || predict(graph, cluster, form, file);
    return hd_status(context, hd_machine_agree(machine, ok, &context->error));
}
