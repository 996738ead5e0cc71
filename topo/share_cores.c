/* Splits a host's cores among its ranks, and puts their threads on them. */
#include <stdlib.h>

#include "base/numbers.h"
#include "topo/host.h"
#include "topo/split.h"

typedef struct seating {
    hd_host *host;
    hd_split cores;
    uint32_t *pu_load, *core_load; /* threads so far, of all tenants */
    hd_share *share;
} seating;

static bool may_use(const hd_host *host, size_t tenant, size_t pu)
{
    return hd_cpus_has(host->tenants[tenant].allowed, host->topology->pus[pu].cpu);
}

static size_t centre_of(const hd_host *host, size_t tenant)
{
    size_t sum = 0, count = 0;
    for (size_t pu = 0; pu < host->topology->pu_count; pu++)
        if (may_use(host, tenant, pu)) {
            sum += 2 * pu;
            count++;
        }
    return sum / HD_MAX(count, 1);
}

/* By where their claims lie, then by rank. */
static size_t order_of(const hd_host *host, size_t tenant)
{
    const size_t centre = host->tenants[tenant].centre;
    size_t before = 0;
    for (size_t other = 0; other < host->count; other++)
        before += host->tenants[other].centre < centre + (other < tenant);
    return before;
}

/* Tenants get evenly spaced places along the row of cores, and mind the square of the distance.
 * Trading then leaves each with a run of neighbours, which spans few NUMA nodes and packages. */
static void deal_cores(hd_host *host, hd_split *cores)
{
    const hd_topology *topology = host->topology;
    const int64_t span = 2 * (int64_t)topology->core_count;
    for (size_t tenant = 0; tenant < host->count; tenant++)
        host->tenants[tenant].centre = centre_of(host, tenant);
    for (size_t tenant = 0; tenant < host->count; tenant++) {
        const int64_t place =
            (int64_t)((2 * order_of(host, tenant) + 1) * topology->core_count / host->count);
        for (size_t pu = 0; pu < topology->pu_count; pu++) {
            const int64_t core = topology->pus[pu].core, distance = 2 * core + 1 - place;
            if (may_use(host, tenant, pu))
                *hd_split_liking(cores, tenant, (size_t)core) =
                    (uint32_t)(span * span - distance * distance);
        }
    }
    hd_split_deal(cores);
}

/* An idle core comes before an idle SMT sibling, and that before sharing a CPU. A tenant that was
 * dealt no core is a guest on one of the others'. */
static uint32_t quietest_pu(const seating *seats, size_t tenant)
{
    const hd_host *host = seats->host;
    const bool guest = seats->cores.held[tenant] == 0;
    const uint64_t *used = host->tenants[tenant].used;
    const bool settled = guest && hd_cpus_count(used) > 0;
    uint32_t best = HD_NONE;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < host->topology->pu_count; i++) {
        const hd_pu *pu = &host->topology->pus[i];
        const uint64_t load = (uint64_t)seats->pu_load[i] << 32 | seats->core_load[pu->core];
        const bool open =
            guest ? !settled || hd_cpus_has(used, pu->cpu) : seats->cores.owner[pu->core] == tenant;
        if (load < least && open && may_use(host, tenant, i)) {
            best = i;
            least = load;
        }
    }
    return best;
}

static void seat_thread(seating *seats, size_t tenant)
{
    const uint32_t index = quietest_pu(seats, tenant);
    if (index == HD_NONE)
        return;
    const hd_pu *pu = &seats->host->topology->pus[index];
    seats->pu_load[index]++;
    seats->core_load[pu->core]++;
    hd_cpus_add(seats->host->tenants[tenant].used, pu->cpu);
    if (tenant == seats->host->self) {
        hd_share *share = seats->share;
        share->cpus[share->thread_count] = pu->cpu;
        share->numa[share->thread_count++] = pu->numa;
    }
}

/* Round by round, so that every tenant has its first thread before any has a second. */
static void seat_threads(seating *seats, size_t threads)
{
    const hd_host *host = seats->host;
    const uint32_t *held = seats->cores.held;
    for (size_t tenant = 0; tenant < host->count; tenant++)
        if (held[tenant] > 0)
            seat_thread(seats, tenant);
    for (size_t tenant = 0; tenant < host->count; tenant++)
        if (held[tenant] == 0)
            seat_thread(seats, tenant);

    /* Threads beyond a CPU quota would only be throttled, and hold up the rest meanwhile. */
    size_t seated = host->count;
    for (size_t round = 1; round < HD_MAX_THREADS; round++)
        for (size_t tenant = 0; tenant < host->count; tenant++)
            if (threads ? round < threads
                        : round < held[tenant] && seated++ < host->topology->limits.cores)
                seat_thread(seats, tenant);
}

static bool is_crowded(const seating *seats)
{
    const hd_host *host = seats->host;
    for (size_t i = 0; i < host->topology->pu_count; i++)
        if (seats->pu_load[i] > 1 &&
            hd_cpus_has(host->tenants[host->self].used, host->topology->pus[i].cpu))
            return true;
    return false;
}

bool hd_host_share_cores(hd_host *host, size_t threads, hd_share *share)
{
    const hd_topology *topology = host->topology;
    seating seats = {.host = host, .share = share};
    seats.pu_load = calloc(topology->pu_count + topology->core_count, sizeof *seats.pu_load);
    const bool ready =
        seats.pu_load && hd_split_init(&seats.cores, host->count, topology->core_count);
    if (ready) {
        seats.core_load = seats.pu_load + topology->pu_count;
        deal_cores(host, &seats.cores);
        seat_threads(&seats, threads);
        share->crowded = is_crowded(&seats);
    }
    hd_split_clear(&seats.cores);
    free(seats.pu_load);
    return ready;
}
