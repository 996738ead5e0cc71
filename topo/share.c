/* A rank's part of its host. */
#include <stdlib.h>
#include <string.h>

#include "topo/host.h"

static bool find_tenants(hd_host *host, const hd_claim *claims, size_t ranks, size_t rank)
{
    bool default_binding = false;
    size_t count = 1;
    for (size_t i = 0; i < ranks; i++) {
        default_binding |= claims[i].saw_default_binding;
        count += i != rank && strcmp(claims[i].host, claims[rank].host) == 0;
    }
    host->tenants = calloc(count, sizeof *host->tenants);
    if (!host->tenants)
        return false;

    for (size_t i = 0; i < ranks; i++) {
        const hd_claim *claim = &claims[i];
        if (strcmp(claim->host, claims[rank].host) != 0)
            continue;
        if (i == rank)
            host->self = host->count;
        const bool widened = default_binding && hd_cpus_count(claim->launcher_cpus) > 0;
        host->tenants[host->count++] =
            (hd_tenant){.claim = claim, .allowed = widened ? claim->launcher_cpus : claim->cpus};
    }
    return true;
}

bool hd_topology_share(const hd_topology *topology, const hd_claim *claims, size_t ranks,
                       size_t rank, size_t threads, hd_share *share, hd_error *error)
{
    if (threads > HD_MAX_THREADS)
        return hd_invalid(error, "%zu threads: a rank has at most %d", threads, HD_MAX_THREADS);

    hd_host host = {.topology = topology};
    hd_share own = {0};
    const bool shared = find_tenants(&host, claims, ranks, rank) &&
                        hd_host_share_cores(&host, threads, &own) &&
                        hd_host_share_gpus(&host, &own);
    free(host.tenants);
    if (!shared)
        return hd_out_of_memory(error);
    if (own.thread_count == 0)
        return hd_fail(error, "rank %zu may use none of the CPUs of %s", rank, claims[rank].host);

    memcpy(own.host, claims[rank].host, sizeof own.host);
    own.memory = topology->limits.memory / host.count;
    *share = own;
    return true;
}
