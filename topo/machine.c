#include "topo/machine.h"

#include <errno.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define ONLY_THREAD __libc_single_threaded
#else
#define ONLY_THREAD false
#endif

#include "base/numbers.h"

/* hwloc's plugins pull in OpenCL, X11 and libxml, which takes longer than all the rest. Only a
 * variable stops that, and changing one is safe only while no other thread can read it. */
static bool init_without_plugins(hwloc_topology_t *hwloc)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    const bool hidden = ONLY_THREAD && !getenv(variable) && !getenv("HWLOC_XMLFILE") &&
                        setenv(variable, "", 0) == 0;
    const bool done = hwloc_topology_init(hwloc) == 0;
    if (hidden)
        unsetenv(variable);
    return done;
}

static bool discover(hwloc_topology_t hwloc, hd_error *error)
{
    /* This back end visits every core with the calling thread, and adds nothing that we use. */
    hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (hwloc_topology_load(hwloc) != 0)
        return hd_fail(error, "hwloc cannot describe this machine: %s", strerror(errno));

    /* Given a description that it cannot read, hwloc silently loads the real machine. */
    static const char *const descriptions[] = {"HWLOC_SYNTHETIC", "HWLOC_XMLFILE"};
    if (!hwloc_topology_is_thissystem(hwloc) || getenv("HWLOC_THISSYSTEM"))
        return true;
    for (size_t i = 0; i < HD_COUNT(descriptions); i++) {
        const char *value = getenv(descriptions[i]);
        if (value && *value)
            return hd_invalid(error, "hwloc cannot read %s=\"%s\"", descriptions[i], value);
    }
    return true;
}

static void add_bitmap(hd_cpus cpus, hwloc_const_bitmap_t bitmap)
{
    for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0 && cpu < HD_MAX_CPUS;
         cpu = hwloc_bitmap_next(bitmap, cpu))
        hd_cpus_add(cpus, cpu);
}

static int32_t index_around(hwloc_topology_t hwloc, hwloc_obj_type_t type, hwloc_obj_t pu)
{
    hwloc_obj_t around = hwloc_get_next_obj_covering_cpuset_by_type(hwloc, pu->cpuset, type, NULL);
    return around ? (int32_t)around->logical_index : 0;
}

static void list_pus(hwloc_topology_t hwloc, hd_topology *topology)
{
    hwloc_obj_t last_core = NULL;
    for (hwloc_obj_t pu = hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PU, 0); pu; pu = pu->next_cousin) {
        if (pu->os_index >= HD_MAX_CPUS)
            continue;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, pu);
        topology->core_count += !core || core != last_core;
        last_core = core;
        topology->pus[topology->pu_count++] = (hd_pu){
            .cpu = (int32_t)pu->os_index,
            .core = (int32_t)topology->core_count - 1,
            .numa = index_around(hwloc, HWLOC_OBJ_NUMANODE, pu),
            .package = index_around(hwloc, HWLOC_OBJ_PACKAGE, pu),
        };
    }
}

/* Of all threads together: an OpenMP program has bound the calling one to a single core. */
static void read_binding(hwloc_topology_t hwloc, hd_topology *topology)
{
    hwloc_bitmap_t bound = topology->synthetic ? NULL : hwloc_bitmap_alloc();
    const bool known = bound && hwloc_get_cpubind(hwloc, bound, HWLOC_CPUBIND_PROCESS) == 0;
    add_bitmap(topology->bound, known ? bound : hwloc_topology_get_topology_cpuset(hwloc));
    hwloc_bitmap_free(bound);
}

static hd_topology *summarise(hwloc_topology_t hwloc)
{
    const size_t pus = (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU);
    hd_topology *topology = calloc(1, sizeof *topology + pus * sizeof(hd_pu));
    if (!topology)
        return NULL;
    topology->synthetic = !hwloc_topology_is_thissystem(hwloc);
    list_pus(hwloc, topology);
    read_binding(hwloc, topology);

    topology->limits.memory = hwloc_get_root_obj(hwloc)->total_memory;
    if (topology->limits.memory == 0)
        topology->limits.memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    topology->limits.cores = topology->core_count;
    if (!topology->synthetic) {
        topology->root = "";
        hd_limits_lower(&topology->limits, topology->root);
    }
    return topology;
}

/* hwloc's own object is not kept: while it lives, a program that embeds us gets no plugins. */
bool hd_topology_load(hd_topology **topology, hd_error *error)
{
    hwloc_topology_t hwloc;
    if (!init_without_plugins(&hwloc))
        return hd_out_of_memory(error);
    const bool discovered = discover(hwloc, error);
    hd_topology *loaded = discovered ? summarise(hwloc) : NULL;
    hwloc_topology_destroy(hwloc);
    if (!loaded)
        return discovered && hd_out_of_memory(error);
    *topology = loaded;
    return true;
}

void hd_topology_destroy(hd_topology *topology)
{
    free(topology);
}

void hd_cpus_near_gpu(const hd_topology *topology, const hd_gpu_info *gpu, hd_cpus cpus)
{
    if (!topology->root)
        return;
    /* CUDA writes the address in capitals and may pad the domain. sysfs does neither. */
    unsigned long address[4];
    const char *next = gpu->pci;
    for (size_t i = 0; i < HD_COUNT(address); i++) {
        char *end;
        address[i] = strtoul(next, &end, 16);
        if (end == next)
            return;
        next = end + (*end != '\0');
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/%04lx:%02lx:%02lx.%lx/local_cpus",
             topology->root, address[0], address[1], address[2], address[3]);
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (near && hwloc_linux_read_path_as_cpumask(path, near) == 0)
        add_bitmap(cpus, near);
    hwloc_bitmap_free(near);
}

/* A refusal, as after a cpuset has shrunk, costs speed only. */
static void bind_to(const hd_topology *topology, const hd_cpus cpus)
{
    if (!topology->synthetic)
        sched_setaffinity(0, sizeof(hd_cpus), (const cpu_set_t *)cpus);
}

void hd_topology_bind(const hd_topology *topology, int32_t cpu)
{
    hd_cpus cpus = {0};
    hd_cpus_add(cpus, cpu);
    bind_to(topology, cpus);
}

void hd_topology_bind_near(const hd_topology *topology, const hd_share *share,
                           const hd_gpu_info *gpu)
{
    hd_cpus near = {0}, own = {0}, own_near = {0};
    if (gpu)
        hd_cpus_near_gpu(topology, gpu, near);
    for (size_t thread = 0; thread < share->thread_count; thread++) {
        hd_cpus_add(own, share->cpus[thread]);
        if (hd_cpus_has(near, share->cpus[thread]))
            hd_cpus_add(own_near, share->cpus[thread]);
    }
    bind_to(topology, hd_cpus_count(own_near) > 0 ? own_near : own);
}
