/* What control groups and Slurm allow this process. */
#ifndef HD_TOPO_ALLOWANCE_H
#define HD_TOPO_ALLOWANCE_H

#include <stdint.h>

typedef struct hd_limits {
    uint64_t memory;
    uint64_t cores; /* how many a CPU quota keeps busy, rounded up */
} hd_limits;

/* Lowers each to the tightest limit. `root` is the folder that holds proc/ and sys/. */
void hd_limits_lower(hd_limits *limits, const char *root);

#endif
