/* Splits a host's GPUs among its ranks. Each rank may see different ones, under its own numbers. */
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/numbers.h"
#include "topo/host.h"
#include "topo/split.h"

static uint32_t index_of(const hd_names *uuids, const hd_gpu_info *gpu)
{
    return hd_names_find(uuids, gpu->uuid, strlen(gpu->uuid));
}

static bool number_gpus(const hd_host *host, hd_names *uuids)
{
    for (size_t tenant = 0; tenant < host->count; tenant++) {
        const hd_claim *claim = host->tenants[tenant].claim;
        for (size_t i = 0; i < claim->gpu_count; i++)
            if (index_of(uuids, &claim->gpus[i]) == HD_NONE &&
                !hd_names_add(uuids, claim->gpus[i].uuid, (uint32_t)uuids->count))
                return false;
    }
    return true;
}

static uint32_t percent_near(const hd_cpus used, const hd_cpus near)
{
    hd_cpus both;
    for (size_t word = 0; word < HD_CPU_WORDS; word++)
        both[word] = used[word] & near[word];
    return (uint32_t)(100 * hd_cpus_count(both) / HD_MAX(hd_cpus_count(used), 1));
}

static bool deal_gpus(const hd_host *host, const hd_names *uuids, hd_split *gpus)
{
    hd_cpus *near = calloc(uuids->count, sizeof *near);
    if (!near)
        return false;
    uint32_t looked_up = 0;
    for (size_t tenant = 0; tenant < host->count; tenant++) {
        const hd_tenant *seer = &host->tenants[tenant];
        for (size_t i = 0; i < seer->claim->gpu_count; i++) {
            const uint32_t gpu = index_of(uuids, &seer->claim->gpus[i]);
            if (gpu == looked_up)
                hd_cpus_near_gpu(host->topology, &seer->claim->gpus[i], near[looked_up++]);
            *hd_split_liking(gpus, tenant, gpu) = 1 + percent_near(seer->used, near[gpu]);
        }
    }
    free(near);
    hd_split_deal(gpus);
    return true;
}

bool hd_host_share_gpus(const hd_host *host, hd_share *share)
{
    hd_names uuids = {0};
    hd_split gpus = {0};
    bool done = number_gpus(host, &uuids);
    if (done && uuids.count > 0) {
        done = hd_split_init(&gpus, host->count, uuids.count) && deal_gpus(host, &uuids, &gpus);
        const hd_claim *own = host->tenants[host->self].claim;
        for (size_t i = 0; done && i < own->gpu_count; i++)
            if (gpus.owner[index_of(&uuids, &own->gpus[i])] == host->self)
                share->gpus[share->gpu_count++] = own->gpus[i];
    }
    hd_split_clear(&gpus);
    hd_names_clear(&uuids);
    return done;
}
