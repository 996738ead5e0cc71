#ifndef HD_RUN_CLOCKS_H
#define HD_RUN_CLOCKS_H

#include "run/machine.h"

/* Collective. How far this rank's hd_now() is ahead of rank 0's: exactly 0 where they share a
 * clock, and otherwise to within half of the quickest exchange. */
double hd_clock_offset(hd_machine *machine);

#endif
