/* The CPUs that this rank may use. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "topo/launcher.h"
#include "topo/machine.h"

/* An affinity mask may name CPUs that are offline or outside the cpuset. */
static void keep_usable(const hd_topology *topology, const hd_cpus cpus, hd_cpus usable)
{
    memset(usable, 0, sizeof(hd_cpus));
    for (size_t i = 0; i < topology->pu_count; i++)
        if (hd_cpus_has(cpus, topology->pus[i].cpu))
            hd_cpus_add(usable, topology->pus[i].cpu);
}

/* Open MPI's default is one whole core, NUMA node or package. Any other set is someone's choice. */
static bool is_one_object(const hd_topology *topology, const hd_cpus cpus)
{
    const hd_pu *first = topology->pus, *end = first + topology->pu_count;
    while (!hd_cpus_has(cpus, first->cpu))
        first++;
    bool core = true, numa = true, package = true;
    for (const hd_pu *pu = topology->pus; pu < end; pu++) {
        const bool inside = hd_cpus_has(cpus, pu->cpu);
        core &= inside == (pu->core == first->core);
        numa &= inside == (pu->numa == first->numa);
        package &= inside == (pu->package == first->package);
    }
    return core || numa || package;
}

static void undo_default_binding(const hd_topology *topology, hd_claim *claim)
{
    hd_cpus launcher, usable;
    const hd_binding_origin origin = hd_binding_find_origin(topology->bound, launcher);
    if (origin == HD_BINDING_CHOSEN)
        return;
    keep_usable(topology, launcher, usable);
    if (hd_cpus_count(usable) == 0)
        return;
    /* No union with our own: under taskset, mpirun binds ranks outside of its mask. */
    claim->saw_default_binding = origin == HD_BINDING_DEFAULT;
    memcpy(claim->saw_default_binding ? claim->cpus : claim->launcher_cpus, usable, sizeof usable);
}

bool hd_topology_claim(const hd_topology *topology, hd_claim *claim, hd_error *error)
{
    memset(claim->host, 0, sizeof claim->host);
    memset(claim->launcher_cpus, 0, sizeof claim->launcher_cpus);
    claim->saw_default_binding = false;
    if (gethostname(claim->host, sizeof claim->host - 1) != 0)
        return hd_fail(error, "cannot get this host's name: %s", strerror(errno));

    keep_usable(topology, topology->bound, claim->cpus);
    if (hd_cpus_count(claim->cpus) == 0)
        return hd_fail(error, "this process is bound to none of the CPUs that hwloc lists");
    if (!topology->synthetic && is_one_object(topology, claim->cpus))
        undo_default_binding(topology, claim);
    return true;
}
