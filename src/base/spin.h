/* Waiting without the kernel, for waits that are over within a microsecond. */
#ifndef HD_BASE_SPIN_H
#define HD_BASE_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_bool hd_spinlock;

static inline void hd_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Starts to take a line from another core's cache. The built-in would only share it on x86-64. */
static inline void hd_claim_line(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* The relaxed load keeps waiting threads from taking the cache line away from the holder. */
static inline bool hd_try_lock(hd_spinlock *lock)
{
    return !atomic_load_explicit(lock, memory_order_relaxed) &&
           !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void hd_lock(hd_spinlock *lock)
{
    /* After so many tries the holder is not running, and may need this very core. */
    for (int tries = 0; !hd_try_lock(lock); tries++) {
        if (tries < 256)
            hd_relax();
        else
            sched_yield();
    }
}

static inline void hd_unlock(hd_spinlock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
