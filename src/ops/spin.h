/* The routine that stands for work in models and benchmarks. */
#ifndef HD_OPS_SPIN_H
#define HD_OPS_SPIN_H

#include "ops/routine.h"

typedef struct hd_spin_params {
    double seconds;
} hd_spin_params;

/* "spin", with hd_spin_params: keeps one core, or the kernel's work groups, busy for that long or
 * until the run is abandoned. It fills out[0], an f64 vector, with zeros, and ignores its inputs.
 */
extern const hd_routine hd_spin_routine;

#endif
