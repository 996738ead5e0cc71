/* Sets of logical CPUs, laid out as the kernel's affinity masks and as a claim's. */
#ifndef HD_TOPO_CPUS_H
#define HD_TOPO_CPUS_H

#include "run/topology.h"

enum { HD_CPU_WORDS = HD_MAX_CPUS / 64 };

typedef uint64_t hd_cpus[HD_CPU_WORDS];

static inline bool hd_cpus_has(const hd_cpus cpus, int32_t cpu)
{
    return cpus[cpu / 64] >> (cpu % 64) & 1;
}

static inline void hd_cpus_add(hd_cpus cpus, int32_t cpu)
{
    cpus[cpu / 64] |= (uint64_t)1 << (cpu % 64);
}

static inline size_t hd_cpus_count(const hd_cpus cpus)
{
    size_t count = 0;
    for (size_t word = 0; word < HD_CPU_WORDS; word++)
        count += (size_t)__builtin_popcountll(cpus[word]);
    return count;
}

#endif
