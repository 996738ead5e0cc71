/* Hashes by which a checkpoint knows its own job, and ranks know that they have the same. */
#ifndef HD_RUN_FINGERPRINT_H
#define HD_RUN_FINGERPRINT_H

#include "ops/program.h"
#include "run/machine.h"

/* Collective. Of the inputs' values, which the ranks share out and read in full. */
bool hd_hash_inputs(hd_machine *machine, const hd_graph *graph, uint64_t *hash, hd_error *error);

/* Adds the values of the inputs that the graph holds itself: constants and inline arrays. */
uint64_t hd_hash_held_values(const hd_graph *graph, uint64_t hash);

/* Of what the launches of the program's own chains do, and to which tiles. */
bool hd_hash_launches(const hd_program *program, uint64_t *hash, hd_error *error);

#endif
