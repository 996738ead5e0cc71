/* A rank's threads, which run the launches of all its runs and take turns at the pump: one bound
 * to each core, and one that mostly sleeps, to keep things moving during long launches. */
#ifndef HD_RUN_ENGINE_H
#define HD_RUN_ENGINE_H

#include "run/pump.h"

/* The machine is shared out, and has its pool. */
bool hd_engine_create(hd_machine *machine, hd_engine **engine, hd_error *error);
/* No run is under way. Accepts NULL. */
void hd_engine_destroy(hd_engine *engine);

hd_crew *hd_engine_crew(hd_engine *engine);

/* The rest is for the program's own thread. */

/* Starts a run, which the engine holds until it sets `finished`. */
void hd_engine_add(hd_engine *engine, hd_flow *flow);

/* Waits for the run to finish, for `sooner` (unless NULL) to be set, or for `seconds` to pass. */
void hd_engine_await(hd_engine *engine, const hd_flow *flow, const atomic_bool *sooner,
                     double seconds);

/* Does a round of the pump, if the engine's own threads may not use MPI. */
void hd_engine_nudge(void *engine);

/* Keeps the pump away, so that what is the pump's can be read or changed. */
void hd_engine_lock(hd_engine *engine);
void hd_engine_unlock(hd_engine *engine);

#endif
