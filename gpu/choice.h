/* Which of a rank's GPUs gets a launch. */
#ifndef HD_GPU_CHOICE_H
#define HD_GPU_CHOICE_H

#include "gpu/gpus.h"

/* The module's `choose`. */
size_t hd_choose_gpu(hd_gpus *gpus, const hd_work *work);

#endif
