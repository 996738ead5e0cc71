/* The thread that takes one GPU's queued launches, starts them, and reports their end. */
#ifndef HD_GPU_DRIVER_H
#define HD_GPU_DRIVER_H

#include "gpu/gpus.h"

/* Takes its hd_gpu. It opens the device, which it announces with `opened` whether or not that
 * broke the GPUs. It closes the device when they close. */
void *hd_driver_main(void *argument);

/* An executor's `submit`. */
void hd_driver_submit(hd_executor *executor, hd_work *work);

#endif
