/* Which devices a run gets. CUDA takes about a second to start and a calibration a few, so by
 * default neither is begun until the context has had enough work to pay for it. */
#ifndef HD_RUN_DEVICES_H
#define HD_RUN_DEVICES_H

#include "ops/op.h"
#include "run/machine.h"

/* Collective. Shares out and starts the machine for a checked graph, and fills in the setup's
 * tile, GPUs and cores. With `observes`, the GPUs take figures that only a report needs. */
bool hd_devices_prepare(hd_machine *machine, const hd_graph *graph, bool observes, hd_setup *setup,
                        hd_error *error);

#endif
