#include "run/machine.h"

#include <stdlib.h>
#include <string.h>

#include "run/engine.h"
#include "run/gpu_loader.h"

/* The first exchange, and the only one that every version must keep as it is. */
static bool compare_versions(hd_machine *machine, hd_error *error)
{
    const char own[32] = PACKAGE_VERSION;
    char(*all)[sizeof own] = calloc(machine->size, sizeof own);
    if (!all)
        hd_channel_abort(machine->channel, "out of memory");
    hd_machine_gather(machine, own, sizeof own, all);
    uint32_t rank = 1;
    while (rank < machine->size && memcmp(all[rank], all[0], sizeof own) == 0)
        rank++;
    const bool same = rank == machine->size ||
                      hd_invalid(error, "rank %u runs heddle %.31s, but rank 0 runs heddle %.31s",
                                 rank, all[rank], all[0]);
    free(all);
    return same;
}

bool hd_machine_connect(hd_machine *machine, int communicator, hd_error *error)
{
    if (machine->size > 0)
        return true;
    const bool alone = communicator == HEDDLE_ALONE ||
                       (communicator == HEDDLE_AS_LAUNCHED && !hd_channel_wanted());
    if (!alone && !hd_channel_open(communicator, &machine->channel, error))
        return false;
    machine->rank = machine->channel ? hd_channel_rank(machine->channel) : 0;
    machine->size = machine->channel ? hd_channel_size(machine->channel) : 1;
    return machine->size == 1 || compare_versions(machine, error);
}

void hd_machine_gather(hd_machine *machine, const void *mine, size_t bytes, void *all)
{
    if (machine->size > 1)
        hd_channel_gather_all(machine->channel, mine, bytes, all);
    else
        memcpy(all, mine, bytes);
}

void hd_machine_broadcast(hd_machine *machine, void *data, size_t bytes)
{
    if (machine->size > 1)
        hd_channel_broadcast(machine->channel, data, bytes, 0);
}

bool hd_machine_agree(hd_machine *machine, bool ok, hd_error *error)
{
    if (machine->size == 1)
        return ok;
    bool *verdicts = malloc(machine->size * sizeof *verdicts);
    if (!verdicts)
        hd_channel_abort(machine->channel, "out of memory");
    hd_machine_gather(machine, &ok, sizeof ok, verdicts);
    uint32_t first = 0;
    while (first < machine->size && verdicts[first])
        first++;
    free(verdicts);
    if (first == machine->size)
        return ok;
    if (first == machine->rank && first > 0)
        hd_error_prefix(error, "rank %u", first);
    hd_channel_broadcast(machine->channel, error, sizeof *error, first);
    return false;
}

static bool make_claim(hd_machine *machine, hd_claim *claim, hd_error *error)
{
    if ((!machine->topology && !hd_topology_load(&machine->topology, error)) ||
        !hd_topology_claim(machine->topology, claim, error))
        return false;
    if (machine->gpus_sought &&
        !(hd_gpu_module_load(&machine->gpu_module, &machine->no_gpus) &&
          machine->gpu_module->list(claim->gpus, &claim->gpu_count, &machine->no_gpus)))
        claim->gpu_count = 0;
    return true;
}

/* Threads may be at work already, so a later call changes only the GPUs. */
static void adopt(hd_machine *machine, const hd_share *shares, bool only_gpus)
{
    for (uint32_t rank = 0; rank < machine->size; rank++) {
        hd_share *share = &machine->shares[rank];
        if (only_gpus) {
            share->gpu_count = shares[rank].gpu_count;
            memcpy(share->gpus, shares[rank].gpus, sizeof share->gpus);
        } else {
            *share = shares[rank];
        }
        machine->nodes[rank] =
            (hd_node){(uint32_t)share->thread_count, (uint32_t)share->gpu_count, share->memory};
    }
}

static bool share_out(hd_machine *machine, const hd_settings *settings, hd_claim *claims,
                      hd_share *shares, hd_error *error)
{
    hd_claim claim = {0};
    hd_share share = {0};
    const bool claimed = claims && shares && machine->shares && machine->nodes
                             ? make_claim(machine, &claim, error)
                             : hd_out_of_memory(error);
    if (!hd_machine_agree(machine, claimed, error) || !claimed)
        return false;
    hd_machine_gather(machine, &claim, sizeof claim, claims);
    const bool shared = hd_topology_share(machine->topology, claims, machine->size, machine->rank,
                                          settings->threads, &share, error);
    if (!hd_machine_agree(machine, shared, error))
        return false;
    share.memory = settings->memory ? settings->memory : hd_memory_for_tiles(share.memory);
    hd_machine_gather(machine, &share, sizeof share, shares);
    if (machine->engine)
        hd_engine_lock(machine->engine);
    adopt(machine, shares, machine->engine != NULL);
    if (machine->engine)
        hd_engine_unlock(machine->engine);
    return machine->is_shared = true;
}

bool hd_machine_share(hd_machine *machine, const hd_settings *settings, bool with_gpus,
                      hd_error *error)
{
    if (machine->is_shared && (machine->gpus_sought || !with_gpus))
        return true;
    if (!machine->shares)
        machine->shares = calloc(machine->size, sizeof *machine->shares);
    if (!machine->nodes)
        machine->nodes = calloc(machine->size, sizeof *machine->nodes);
    hd_claim *claims = calloc(machine->size, sizeof *claims);
    hd_share *shares = calloc(machine->size, sizeof *shares);
    machine->gpus_sought = with_gpus;
    const bool ok = share_out(machine, settings, claims, shares, error);
    machine->gpus_sought = ok && with_gpus;
    free(claims);
    free(shares);
    return ok;
}

static bool provide_host(void *context, hd_block *block, hd_error *error)
{
    const hd_machine *machine = context;
    return hd_buffer_provide(hd_buffer_of(block), machine->pool,
                             (uint32_t)hd_own_share(machine)->numa[0], error);
}

static void bind_near(void *context, const hd_gpu_info *gpu)
{
    const hd_machine *machine = context;
    hd_topology_bind_near(machine->topology, hd_own_share(machine), gpu);
}

bool hd_machine_prepare(hd_machine *machine, bool with_gpus, hd_error *error)
{
    const hd_share *share = hd_own_share(machine);
    if (!machine->engine) {
        int32_t last_numa = 0;
        for (size_t thread = 0; thread < share->thread_count; thread++)
            last_numa = HD_MAX(last_numa, share->numa[thread]);
        hd_pool_destroy(machine->pool);
        machine->pool = hd_pool_create((uint32_t)last_numa + 1, share->memory);
        if (!machine->predictor)
            machine->predictor = hd_predictor_create(machine->size);
        if (!machine->pool || !machine->predictor)
            return hd_out_of_memory(error);
        if (!hd_engine_create(machine, &machine->engine, error))
            return false;
        if (machine->channel)
            hd_channel_while_waiting(machine->channel, hd_engine_nudge, machine->engine);
    }
    if (!with_gpus || hd_gpus_of(machine) || share->gpu_count == 0)
        return true;
    machine->gpu_host = (hd_gpu_host){machine, provide_host, bind_near};
    if (!machine->policy)
        machine->policy =
            hd_policy_create((uint32_t)share->thread_count, (uint32_t)share->gpu_count);
    if (!machine->policy)
        return hd_out_of_memory(error);
    hd_gpus *gpus = NULL;
    if (!machine->gpu_module->open(share->gpus, share->gpu_count, &machine->gpu_host, &gpus, error))
        return false;
    atomic_store_explicit(&machine->gpus, gpus, memory_order_release);
    return true;
}

void hd_machine_stop(hd_machine *machine)
{
    hd_engine_destroy(machine->engine);
    if (hd_gpus_of(machine))
        machine->gpu_module->close(hd_gpus_of(machine));
    free(machine->nodes);
    hd_policy_destroy(machine->policy);
    hd_pool_destroy(machine->pool);
    hd_predictor_destroy(machine->predictor);
    hd_topology_destroy(machine->topology);
    free(machine->shares);
    hd_channel_close(machine->channel);
}

bool hd_is_one_host(const hd_machine *machine)
{
    for (uint32_t rank = 1; rank < machine->size; rank++)
        if (strcmp(machine->shares[rank].host, machine->shares[0].host) != 0)
            return false;
    return true;
}
