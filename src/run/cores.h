/* Lets one launch keep several of a rank's cores, whose own threads stand aside meanwhile. Only
 * runs that have such launches pay for it. */
#ifndef HD_RUN_CORES_H
#define HD_RUN_CORES_H

#include <pthread.h>

#include "run/topology.h"

typedef struct hd_cores {
    const hd_topology *topology;
    const hd_share *share;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct {
        bool busy;       /* its own thread is in a launch on it */
        uint32_t holder; /* the thread that has borrowed it or is about to, or HD_NONE */
    } core[HD_MAX_THREADS];
} hd_cores;

void hd_cores_init(hd_cores *cores, const hd_topology *topology, const hd_share *share);
void hd_cores_clear(hd_cores *cores);

/* Marks the thread's core as busy. False if it is lent out; hd_cores_await() then waits for it. */
bool hd_cores_enter(hd_cores *cores, uint32_t thread);
void hd_cores_await(hd_cores *cores, uint32_t thread);

/* For a thread that has entered: waits for `count` cores, and spreads its binding over them. */
void hd_cores_widen(hd_cores *cores, uint32_t thread, uint32_t count);

/* Gives back all that the thread has. */
void hd_cores_leave(hd_cores *cores, uint32_t thread);

#endif
