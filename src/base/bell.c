#include "base/bell.h"

#include "base/clock.h"
#include "base/numbers.h"

void hd_bell_init(hd_bell *bell)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&bell->rung, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&bell->lock, NULL);
}

void hd_bell_clear(hd_bell *bell)
{
    pthread_cond_destroy(&bell->rung);
    pthread_mutex_destroy(&bell->lock);
}

void hd_bell_ring(hd_bell *bell, unsigned count)
{
    atomic_fetch_add(&bell->rings, 1);
    const unsigned sleepers = atomic_load(&bell->sleepers);
    if (sleepers == 0)
        return;
    /* A sleeper that has missed the ring holds the lock until it waits. */
    pthread_mutex_lock(&bell->lock);
    pthread_mutex_unlock(&bell->lock);
    if (count >= sleepers)
        pthread_cond_broadcast(&bell->rung);
    else
        while (count-- > 0)
            pthread_cond_signal(&bell->rung);
}

void hd_bell_wait(hd_bell *bell, unsigned rings, double seconds)
{
    const struct timespec until = hd_timespec(hd_now() + HD_MIN(seconds, 3600));
    pthread_mutex_lock(&bell->lock);
    atomic_fetch_add(&bell->sleepers, 1);
    if (hd_bell_rings(bell) == rings)
        pthread_cond_timedwait(&bell->rung, &bell->lock, &until);
    atomic_fetch_sub(&bell->sleepers, 1);
    pthread_mutex_unlock(&bell->lock);
}
