#ifndef HD_RUN_MEASURE_H
#define HD_RUN_MEASURE_H

#include "plan/calibration.h"
#include "run/machine.h"

/* Fills in the empty curves of the CPU and of the first `gpu_count` GPUs, which are open. It
 * leaves out the larger sizes where they would not end within `seconds`. */
bool hd_measure_speeds(hd_machine *machine, double seconds, hd_calibration *calibration,
                       hd_error *error);

#endif
