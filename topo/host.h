/* The ranks on this host, while their shares are worked out. */
#ifndef HD_TOPO_HOST_H
#define HD_TOPO_HOST_H

#include "topo/machine.h"

typedef struct hd_tenant {
    const hd_claim *claim;
    const uint64_t *allowed;
    size_t centre; /* of `allowed`, in the machine's order */
    hd_cpus used;  /* by its threads */
} hd_tenant;

typedef struct hd_host {
    const hd_topology *topology;
    hd_tenant *tenants; /* in the order of their ranks */
    size_t count, self;
} hd_host;

/* Fills in every tenant's `used`, and our own threads in `share`. False when out of memory. */
bool hd_host_share_cores(hd_host *host, size_t threads, hd_share *share);

/* Needs the cores to have been shared. False when out of memory. */
bool hd_host_share_gpus(const hd_host *host, hd_share *share);

#endif
