#ifndef HD_BASE_CLOCK_H
#define HD_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never goes back. */
static inline double hd_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline struct timespec hd_timespec(double seconds)
{
    struct timespec time = {(time_t)seconds, 0};
    time.tv_nsec = (long)((seconds - (double)time.tv_sec) * 1e9);
    return time;
}

static inline void hd_sleep(double seconds)
{
    const struct timespec time = hd_timespec(seconds);
    nanosleep(&time, NULL);
}

#endif
