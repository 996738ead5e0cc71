/* Gives a rank its calibration: from the file that HEDDLE_CALIBRATION names, from the cache, or by
 * measuring. None of this is collective. */
#ifndef HD_RUN_CALIBRATOR_H
#define HD_RUN_CALIBRATOR_H

#include "plan/calibration.h"
#include "run/machine.h"

/* Measures nothing and opens no GPU. `*calibration` is NULL where there is none for this share's
 * CPU and GPUs, and is otherwise to be freed. Only a bad named file is a failure. */
bool hd_calibration_find(const hd_share *share, hd_calibration **calibration, hd_error *error);

/* Measures the machine, which is prepared with its GPUs, and caches the result if it can. */
bool hd_calibrate(hd_machine *machine, const hd_settings *settings, hd_calibration **calibration,
                  hd_error *error);

#endif
