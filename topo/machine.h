/* What topo/ keeps of hwloc's description of this host. */
#ifndef HD_TOPO_MACHINE_H
#define HD_TOPO_MACHINE_H

#include "topo/allowance.h"
#include "topo/cpus.h"

/* A hardware thread. All but `cpu` are counted from 0, in the machine's order. */
typedef struct hd_pu {
    int32_t cpu, core, numa, package;
} hd_pu;

struct hd_topology {
    bool synthetic;
    const char *root; /* the folder that holds proc/ and sys/, or NULL where none describes it */
    hd_limits limits; /* for all of the host's ranks together */
    hd_cpus bound;    /* the process's affinity when this was loaded */
    size_t core_count, pu_count;
    hd_pu pus[]; /* neighbours in the machine are neighbours here */
};

/* Adds the CPUs that are near `gpu`; none where the system does not say. */
void hd_cpus_near_gpu(const hd_topology *topology, const hd_gpu_info *gpu, hd_cpus cpus);

#endif
