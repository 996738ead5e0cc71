/* Each rank's calibration, for the report's crossover curves. */
#ifndef HD_REPORT_SPEEDS_H
#define HD_REPORT_SPEEDS_H

#include "plan/calibration.h"
#include "run/machine.h"

/* A rank's first GPU stands for its others. */
typedef struct hd_rank_speeds {
    bool is_known, has_gpu;
    hd_speeds cpu, gpu;
} hd_rank_speeds;

/* Collective, and measures nothing. Gives a table to free, or NULL where rank 0 does not want one
 * or memory is lacking. */
hd_rank_speeds *hd_gather_speeds(hd_machine *machine, bool is_wanted);

#endif
