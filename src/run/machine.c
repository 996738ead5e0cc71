#include "run/machine.h"

#include <stdlib.h>
#include <string.h>

#include "run/buffer.h"
#include "run/gpu_loader.h"

bool hd_machine_connect(hd_machine *machine, hd_error *error)
{
    if (machine->size > 0)
        return true;
    if (hd_channel_wanted() && !hd_channel_open(&machine->channel, error))
        return false;
    machine->rank = machine->channel ? hd_channel_rank(machine->channel) : 0;
    machine->size = machine->channel ? hd_channel_size(machine->channel) : 1;
    return true;
}

void hd_machine_gather(hd_machine *machine, const void *mine, size_t bytes, void *all)
{
    if (machine->size > 1)
        hd_channel_gather_all(machine->channel, mine, bytes, all);
    else
        memcpy(all, mine, bytes);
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
    if (!machine->shares)
        machine->shares = calloc(machine->size, sizeof *machine->shares);
    if (!machine->shares)
        return hd_out_of_memory(error);
    if ((!machine->topology && !hd_topology_load(&machine->topology, error)) ||
        !hd_topology_claim(machine->topology, claim, error))
        return false;
    if (machine->gpus_sought &&
        !(hd_gpu_module_load(&machine->gpu_module, &machine->no_gpus) &&
          machine->gpu_module->list(claim->gpus, &claim->gpu_count, &machine->no_gpus)))
        claim->gpu_count = 0;
    return true;
}

static bool describe_nodes(hd_machine *machine, hd_error *error)
{
    machine->nodes = calloc(machine->size, sizeof *machine->nodes);
    if (!machine->nodes)
        return hd_out_of_memory(error);
    for (uint32_t rank = 0; rank < machine->size; rank++) {
        const hd_share *share = &machine->shares[rank];
        machine->nodes[rank] =
            (hd_node){(uint32_t)share->thread_count, (uint32_t)share->gpu_count, share->memory};
    }
    return true;
}

static bool share_out(hd_machine *machine, const hd_settings *settings, hd_claim *claims,
                      hd_error *error)
{
    hd_claim claim = {0};
    hd_share share = {0};
    const bool claimed = claims ? make_claim(machine, &claim, error) : hd_out_of_memory(error);
    if (!hd_machine_agree(machine, claimed, error) || !claimed)
        return false;
    hd_machine_gather(machine, &claim, sizeof claim, claims);
    const bool shared = hd_topology_share(machine->topology, claims, machine->size, machine->rank,
                                          settings->threads, &share, error);
    if (!hd_machine_agree(machine, shared, error))
        return false;
    /* The rest is for the system, MPI, BLAS and the graph. */
    share.memory = settings->memory ? settings->memory : share.memory / 8 * 7;
    hd_machine_gather(machine, &share, sizeof share, machine->shares);
    return hd_machine_agree(machine, describe_nodes(machine, error), error);
}

static void forget_shares(hd_machine *machine)
{
    hd_team_destroy(machine->team);
    free(machine->nodes);
    machine->team = NULL;
    machine->nodes = NULL;
}

bool hd_machine_share(hd_machine *machine, const hd_settings *settings, bool with_gpus,
                      hd_error *error)
{
    if (machine->nodes && (machine->gpus_sought || !with_gpus))
        return true;
    /* GPUs have a say in which cores a rank gets. */
    forget_shares(machine);
    machine->gpus_sought = with_gpus;
    hd_claim *claims = calloc(machine->size, sizeof *claims);
    const bool ok = share_out(machine, settings, claims, error);
    free(claims);
    if (!ok)
        forget_shares(machine);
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
    if (!machine->team) {
        int32_t last_numa = 0;
        for (size_t thread = 0; thread < share->thread_count; thread++)
            last_numa = HD_MAX(last_numa, share->numa[thread]);
        hd_pool_destroy(machine->pool);
        machine->pool = hd_pool_create((uint32_t)last_numa + 1, share->memory);
        if (!machine->predictor)
            machine->predictor = hd_predictor_create(machine->size);
        if (!machine->pool || !machine->predictor)
            return hd_out_of_memory(error);
        if (!hd_team_create(machine->topology, share, &machine->team, error))
            return false;
    }
    if (!with_gpus || machine->gpus || share->gpu_count == 0)
        return true;
    machine->gpu_host = (hd_gpu_host){machine, provide_host, bind_near};
    return machine->gpu_module->open(share->gpus, share->gpu_count, &machine->gpu_host,
                                     &machine->gpus, error);
}

void hd_machine_stop(hd_machine *machine)
{
    if (machine->gpus)
        machine->gpu_module->close(machine->gpus);
    forget_shares(machine);
    hd_pool_destroy(machine->pool);
    hd_predictor_destroy(machine->predictor);
    hd_topology_destroy(machine->topology);
    free(machine->shares);
    hd_channel_close(machine->channel);
}
