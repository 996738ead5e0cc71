/* Runs a program's launches: the pump, and the loops of the threads that take turns at it. */
#ifndef HD_RUN_ENGINE_H
#define HD_RUN_ENGINE_H

#include "ops/program.h"
#include "run/figures.h"
#include "run/machine.h"

/* Collective. `ok` tells whether this rank got as far as a program; if any did not, all fail with
 * its error. The launches' times count from `epoch_s`, on rank 0's clock. */
bool hd_engine_run(hd_machine *machine, const hd_program *program, bool ok, double epoch_s,
                   hd_figures *figures, hd_error *error);

#endif
