#include "run/devices.h"

#include <stdlib.h>

#include "plan/cost.h"
#include "plan/setup.h"
#include "run/calibrator.h"
#include "run/engine.h"

/* Times the work that starts the GPUs. */
enum { WORTH_CALIBRATING = 10 };

static bool insists_on_gpus(hd_device device, const hd_graph *graph)
{
    for (size_t i = 0; device == HD_DEVICE_AUTO && i < graph->kernels.count; i++)
        if (graph->kernels.items[i].device == HD_DEVICE_GPU ||
            hd_op_of(&graph->kernels.items[i])->only_on == HD_DEVICE_GPU)
            return true;
    return device == HD_DEVICE_GPU;
}

static double flops_for_gpus(const hd_graph *graph)
{
    double flops = 0;
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_kernel *kernel = &graph->kernels.items[i];
        if (hd_op_of(kernel)->flops && kernel->device != HD_DEVICE_CPU)
            flops += hd_op_of(kernel)->flops(graph, kernel);
    }
    return flops;
}

static bool has_paid_for(const hd_machine *machine, const hd_settings *settings, double times)
{
    return 1e3 * machine->modelled_cpu_s >=
           times * (double)hd_or_default(settings->gpu_start_ms, HD_GPU_START_MS);
}

static hd_node all_nodes(const hd_machine *machine)
{
    hd_node all = {0};
    for (const hd_node *node = machine->nodes; node < machine->nodes + machine->size; node++) {
        all.cores += node->cores;
        all.gpus += node->gpus;
    }
    return all;
}

/* Collective. Keeps a failure that the run can do without, for the report to tell. */
static bool succeeded(hd_machine *machine, bool ok, hd_error *trouble)
{
    if (hd_machine_agree(machine, ok, trouble))
        return true;
    machine->gpu_trouble = *trouble;
    return false;
}

static bool calibrate(hd_machine *machine, const hd_settings *settings, hd_error *error)
{
    const bool lacks = hd_gpus_of(machine) && !hd_policy_is_calibrated(machine->policy);
    const bool measures = settings->device == HD_DEVICE_AUTO && !machine->tried_calibration &&
                          !machine->under_way && has_paid_for(machine, settings, WORTH_CALIBRATING);
    hd_calibration *calibration = NULL;
    const bool looks = lacks && (measures || !machine->tried_gpus);
    const bool ok = hd_machine_agree(
        machine, !looks || hd_calibration_find(hd_own_share(machine), &calibration, error), error);
    if (ok && measures) {
        hd_error trouble;
        machine->tried_calibration = true;
        succeeded(machine,
                  !lacks || calibration || hd_calibrate(machine, settings, &calibration, &trouble),
                  &trouble);
    }
    if (calibration)
        hd_policy_calibrate(machine->policy, calibration);
    free(calibration);
    return ok;
}

static bool start_gpus(hd_machine *machine, const hd_settings *settings, bool insists,
                       bool observes, hd_error *error)
{
    hd_error trouble;
    if (insists && !hd_machine_agree(machine, hd_machine_prepare(machine, true, error), error))
        return false;
    if (!insists && !machine->tried_gpus)
        succeeded(machine,
                  hd_machine_prepare(machine, true, &trouble) ||
                      hd_fail_in(&trouble, "the GPUs could not be opened, so the CPU ran alone"),
                  &trouble);
    /* Only rank 0 need have asked for a report. */
    hd_machine_broadcast(machine, &observes, sizeof observes);
    if (!calibrate(machine, settings, error))
        return false;
    machine->tried_gpus = true;
    if (hd_gpus_of(machine)) {
        hd_policy_configure(machine->policy, settings);
        machine->gpu_module->configure(hd_gpus_of(machine), (hd_strategy)settings->strategy,
                                       observes);
    }
    return true;
}

/* Collective. */
static bool gpus_lead_somewhere(hd_machine *machine)
{
    hd_error unused = {0};
    const bool lead = hd_gpus_of(machine) && hd_policy_gpus_lead(machine->policy);
    return !hd_machine_agree(machine, !lead, &unused);
}

/* Collective. A window is planned before any of it is timed, so the planner has to be told. */
static bool tell_of_gains(hd_machine *machine, int64_t tile, hd_error *error)
{
    const double gain = hd_gpus_of(machine) ? hd_policy_gain(machine->policy, tile) : 1;
    double *gains = calloc(machine->size, sizeof *gains);
    const bool ok = hd_machine_agree(machine, gains || hd_out_of_memory(error), error) && gains;
    if (ok) {
        hd_machine_gather(machine, &gain, sizeof gain, gains);
        hd_engine_lock(machine->engine);
        for (uint32_t rank = 0; rank < machine->size; rank++)
            hd_predictor_assume(machine->predictor, rank, true, 1 / gains[rank]);
        hd_engine_unlock(machine->engine);
    }
    free(gains);
    return ok;
}

bool hd_devices_prepare(hd_machine *machine, const hd_graph *graph, bool observes, hd_setup *setup,
                        hd_error *error)
{
    const hd_settings *settings = setup->settings;
    const hd_device device = hd_device_of(settings);
    if (settings->device == HD_DEVICE_GPU && device != HD_DEVICE_GPU)
        return hd_invalid(error, "the strategy \"compatible\" uses no GPU, but the device is gpu");
    const bool insists = insists_on_gpus(device, graph);
    if (!hd_machine_share(machine, settings, insists, error))
        return false;
    const double cores = all_nodes(machine).cores;
    if (device == HD_DEVICE_AUTO)
        machine->modelled_cpu_s += flops_for_gpus(graph) / (cores * hd_typical_rates.flops_per_s);
    const bool with_gpus = insists || (device == HD_DEVICE_AUTO &&
                                       (machine->tried_gpus || has_paid_for(machine, settings, 1)));
    if (!hd_machine_share(machine, settings, with_gpus, error))
        return false;
    const uint32_t gpus = with_gpus ? all_nodes(machine).gpus : 0;
    if (device == HD_DEVICE_GPU && gpus == 0)
        return hd_machine_agree(machine,
                                hd_fail(error,
                                        "the device is set to gpu, but no rank has a GPU: %s",
                                        machine->no_gpus.message),
                                error);
    if (!hd_machine_agree(machine, hd_machine_prepare(machine, false, error), error) ||
        (gpus > 0 && !start_gpus(machine, settings, insists, observes, error)))
        return false;
    const bool tiles_for_gpus =
        gpus > 0 && (device == HD_DEVICE_GPU || gpus_lead_somewhere(machine));
    hd_set_up_for(graph, machine->nodes, tiles_for_gpus, setup);
    setup->gpus = gpus;
    return gpus == 0 || machine->size == 1 || tell_of_gains(machine, setup->tile, error);
}
