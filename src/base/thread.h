#ifndef HD_BASE_THREAD_H
#define HD_BASE_THREAD_H

#include <pthread.h>

/* pthread_create() for a thread that runs launches. It has the stack that they need, whatever the
 * limit, and leaves signals from outside to the program's own threads. */
int hd_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
