/* Small integer helpers. */
#ifndef HD_BASE_NUMBERS_H
#define HD_BASE_NUMBERS_H

#include <stdint.h>

#define HD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HD_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The index that names nothing. */
#define HD_NONE UINT32_MAX

enum { HD_CACHE_LINE = 64 };

static inline int64_t hd_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline uint64_t hd_round_up(uint64_t a, uint64_t multiple)
{
    return (a + multiple - 1) / multiple * multiple;
}

#endif
