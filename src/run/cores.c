#include "run/cores.h"

#include "base/numbers.h"

void hd_cores_init(hd_cores *cores, const hd_topology *topology, const hd_share *share)
{
    cores->topology = topology;
    cores->share = share;
    pthread_mutex_init(&cores->lock, NULL);
    pthread_cond_init(&cores->changed, NULL);
    for (size_t i = 0; i < share->thread_count; i++)
        cores->core[i].holder = HD_NONE;
}

void hd_cores_clear(hd_cores *cores)
{
    pthread_cond_destroy(&cores->changed);
    pthread_mutex_destroy(&cores->lock);
}

bool hd_cores_enter(hd_cores *cores, uint32_t thread)
{
    pthread_mutex_lock(&cores->lock);
    const bool is_free = cores->core[thread].busy = cores->core[thread].holder == HD_NONE;
    pthread_mutex_unlock(&cores->lock);
    return is_free;
}

void hd_cores_await(hd_cores *cores, uint32_t thread)
{
    pthread_mutex_lock(&cores->lock);
    while (cores->core[thread].holder != HD_NONE)
        pthread_cond_wait(&cores->changed, &cores->lock);
    pthread_mutex_unlock(&cores->lock);
}

static size_t count_held_by(const hd_cores *cores, uint32_t holder, bool only_busy)
{
    size_t count = 0;
    for (size_t i = 0; i < cores->share->thread_count; i++)
        count += cores->core[i].holder == holder && (!only_busy || cores->core[i].busy);
    return count;
}

/* All at once, so that two launches cannot each hold a part of what the other needs. */
static void claim(hd_cores *cores, uint32_t thread, hd_share *claimed, size_t count)
{
    const size_t total = cores->share->thread_count;
    for (int busy = 0; busy <= 1; busy++)
        for (size_t step = 0; step < total && claimed->thread_count < count; step++) {
            const size_t i = (thread + step) % total;
            if (cores->core[i].holder == HD_NONE && cores->core[i].busy == busy) {
                cores->core[i].holder = thread;
                claimed->cpus[claimed->thread_count++] = cores->share->cpus[i];
            }
        }
}

void hd_cores_widen(hd_cores *cores, uint32_t thread, uint32_t count)
{
    const size_t wanted = HD_MIN(count, cores->share->thread_count);
    hd_share claimed = {0};
    pthread_mutex_lock(&cores->lock);
    cores->core[thread].busy = false;
    pthread_cond_broadcast(&cores->changed);
    while (count_held_by(cores, HD_NONE, false) < wanted)
        pthread_cond_wait(&cores->changed, &cores->lock);
    claim(cores, thread, &claimed, wanted);
    while (count_held_by(cores, thread, true) > 0)
        pthread_cond_wait(&cores->changed, &cores->lock);
    pthread_mutex_unlock(&cores->lock);
    hd_topology_bind_near(cores->topology, &claimed, NULL);
}

void hd_cores_leave(hd_cores *cores, uint32_t thread)
{
    pthread_mutex_lock(&cores->lock);
    const bool was_wide = !cores->core[thread].busy;
    cores->core[thread].busy = false;
    for (size_t i = 0; was_wide && i < cores->share->thread_count; i++)
        if (cores->core[i].holder == thread)
            cores->core[i].holder = HD_NONE;
    pthread_mutex_unlock(&cores->lock);
    pthread_cond_broadcast(&cores->changed);
    if (was_wide)
        hd_topology_bind(cores->topology, cores->share->cpus[thread]);
}
