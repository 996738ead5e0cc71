/* What the drivers of other runtimes share. */
#ifndef HD_BENCH_PEER_H
#define HD_BENCH_PEER_H

#include <stdio.h>
#include <stdlib.h>

/* 0 unless all of `text` is a positive number that an int holds with room to spare. */
static inline int peer_count(const char *text)
{
    char *end;
    const long count = strtol(text, &end, 10);
    return *end == '\0' && count > 0 && count <= 1 << 30 ? (int)count : 0;
}

/* The one line on standard output. Passing `setting` back to the driver runs only that one. */
static inline void peer_print(double seconds, const char *setting)
{
    printf("seconds=%.6g setting=%s\n", seconds, setting);
}

#endif
