/* What lasts from one run to the next: the ranks, and this rank's threads, memory and GPUs. */
#ifndef HD_RUN_MACHINE_H
#define HD_RUN_MACHINE_H

#include "base/settings.h"
#include "plan/cluster.h"
#include "plan/predictor.h"
#include "run/channel.h"
#include "run/gpu_module.h"
#include "run/policy.h"
#include "run/pool.h"

typedef struct hd_engine hd_engine;

/* What the program has asked for. */
enum { HD_SAVE_AND_STOP = 1, HD_STOP_AT_ONCE = 2 };

/* All zeros is a machine that has not started. */
typedef struct hd_machine {
    hd_channel *channel; /* NULL with no launcher */
    uint32_t rank, size;

    bool is_shared;
    hd_topology *topology;
    hd_share *shares; /* of every rank */
    hd_node *nodes;   /* the same, as the planner sees them */
    hd_pool *pool;
    hd_engine *engine;
    struct hd_run *under_way; /* a list */
    hd_predictor *predictor;

    bool gpus_sought;
    const hd_gpu_module *gpu_module;
    hd_gpu_host gpu_host;
    _Atomic(hd_gpus *) gpus; /* NULL until a run needs them */
    hd_error no_gpus;        /* why this rank found none */
    hd_policy *policy;       /* once they are open */
    double modelled_cpu_s;   /* of all runs so far, on all cores */
    bool tried_gpus, tried_calibration;
    hd_error gpu_trouble; /* why some rank goes without its GPUs, or without their calibration */

    atomic_uint interrupted;
    bool is_interruption_spent; /* a run has failed since, so it ends with the last under way */
} hd_machine;

/* Joins the ranks of a communicator, as heddle_start_on() names it. All the calls below need this,
 * and are collective. */
bool hd_machine_connect(hd_machine *machine, int communicator, hd_error *error);

/* False on every rank, with one rank's error, if `ok` is false on any. */
bool hd_machine_agree(hd_machine *machine, bool ok, hd_error *error);
void hd_machine_gather(hd_machine *machine, const void *mine, size_t bytes, void *all);
/* From rank 0. */
void hd_machine_broadcast(hd_machine *machine, void *data, size_t bytes);

/* Shares out the cores and memory, and the GPUs if asked: looking for those takes long. What is
 * done already is not done again. */
bool hd_machine_share(hd_machine *machine, const hd_settings *settings, bool with_gpus,
                      hd_error *error);

/* Starts this rank's threads, and the GPUs of its share if asked. Not collective. */
bool hd_machine_prepare(hd_machine *machine, bool with_gpus, hd_error *error);

void hd_machine_stop(hd_machine *machine);

static inline hd_gpus *hd_gpus_of(const hd_machine *machine)
{
    /* Acquire: a later run can open them while the threads are at work. */
    return atomic_load_explicit(&machine->gpus, memory_order_acquire);
}

bool hd_is_one_host(const hd_machine *machine);

static inline const hd_share *hd_own_share(const hd_machine *machine)
{
    return &machine->shares[machine->rank];
}

#endif
