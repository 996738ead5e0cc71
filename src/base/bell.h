/* Sleeping until something may have changed, without missing the change. A thread notes the
 * rings, looks at what it waits for, and then waits for a ring beyond those. */
#ifndef HD_BASE_BELL_H
#define HD_BASE_BELL_H

#include <pthread.h>
#include <stdatomic.h>

typedef struct hd_bell {
    atomic_uint rings, sleepers;
    pthread_mutex_t lock;
    pthread_cond_t rung;
} hd_bell;

void hd_bell_init(hd_bell *bell);
void hd_bell_clear(hd_bell *bell);

/* Sequentially consistent throughout: a ringer sees the sleeper, or the sleeper sees the ring. */
static inline unsigned hd_bell_rings(const hd_bell *bell)
{
    return atomic_load(&bell->rings);
}

/* Wakes up to `count` sleepers. */
void hd_bell_ring(hd_bell *bell, unsigned count);

/* May return early. `seconds` may be infinite. */
void hd_bell_wait(hd_bell *bell, unsigned rings, double seconds);

#endif
