/* Which cores, memory and GPUs a rank uses. topo/ implements it on hwloc.
 *
 * Each rank states a claim, the ranks exchange them, and each works out its own share. */
#ifndef HD_RUN_TOPOLOGY_H
#define HD_RUN_TOPOLOGY_H

#include "base/occupancy.h"

enum { HD_MAX_CPUS = 4096, HD_MAX_THREADS = 1024, HD_MAX_GPUS = 16 };

typedef struct hd_gpu_info {
    int ordinal; /* as this process numbers it */
    char uuid[48];
    char pci[16]; /* "0000:3b:00.0" */
    char name[96];
    uint64_t memory;
    int capability; /* 90 for compute capability 9.0 */
    hd_warp_limits limits;
    uint32_t most_group_threads;
    uint32_t shared_bytes, l2_bytes; /* the first for each SM */
    bool ecc, integrated, mig;
    bool fp16, bf16, fp8, tensor_cores;
    char libraries[80]; /* their versions, and the driver's */
} hd_gpu_info;

/* Plain bytes, so that it can be sent as it is. */
typedef struct hd_claim {
    char host[256];
    uint64_t cpus[HD_MAX_CPUS / 64]; /* a bit for each logical CPU that the rank may use */
    /* Open MPI 5 shows only on mpirun's own host whether a binding was asked for. Where some rank
     * `saw_default_binding`, a rank that could not tell uses `launcher_cpus` instead. */
    uint64_t launcher_cpus[HD_MAX_CPUS / 64];
    bool saw_default_binding;
    size_t gpu_count; /* the caller fills in the GPUs that the rank can see */
    hd_gpu_info gpus[HD_MAX_GPUS];
} hd_claim;

/* Plain bytes too. */
typedef struct hd_share {
    char host[256];
    size_t thread_count;
    int32_t cpus[HD_MAX_THREADS]; /* the logical CPU of each thread */
    int32_t numa[HD_MAX_THREADS]; /* and its NUMA node, counted from 0 */
    bool crowded;                 /* some thread shares its CPU with another, of any rank */
    uint64_t memory;              /* its part of the node's memory, or of the cgroup's limit */
    size_t gpu_count;
    hd_gpu_info gpus[HD_MAX_GPUS];
} hd_share;

typedef struct hd_topology hd_topology;

bool hd_topology_load(hd_topology **topology, hd_error *error);
void hd_topology_destroy(hd_topology *topology);

bool hd_topology_claim(const hd_topology *topology, hd_claim *claim, hd_error *error);

/* `claims` has every rank's, of all hosts. `threads` is 0 for one thread on each core. */
bool hd_topology_share(const hd_topology *topology, const hd_claim *claims, size_t ranks,
                       size_t rank, size_t threads, hd_share *share, hd_error *error);

/* These bind the calling thread, as far as the system lets them. Threads may call them at the
 * same time. They do nothing on a synthetic machine. */
void hd_topology_bind(const hd_topology *topology, int32_t cpu);
/* To the share's CPUs that are near `gpu`, or to all of them where none is or `gpu` is NULL. */
void hd_topology_bind_near(const hd_topology *topology, const hd_share *share,
                           const hd_gpu_info *gpu);

#endif
