/* Times a few of a program's launches on made-up tiles. Two rates cannot tell how long a narrow
 * product or a convolution takes, and a shared machine's speed changes from hour to hour. */
#ifndef HD_RUN_AUDITION_H
#define HD_RUN_AUDITION_H

#include "plan/model.h"
#include "run/machine.h"

/* Keeps this rank's cores busy for up to about a second. It runs only routines that
 * `can_be_timed`, and files their times under hd_classify_timed(). NULL when out of memory. */
hd_predictor *hd_audition(const hd_machine *machine, const hd_program *program,
                          const hd_rates *rates);

#endif
