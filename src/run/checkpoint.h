/* A run's checkpoints: resuming from the last, and taking the next. */
#ifndef HD_RUN_CHECKPOINT_H
#define HD_RUN_CHECKPOINT_H

#include "plan/recovery.h"
#include "run/manifest.h"
#include "run/vault.h"
#include "run/worker.h"

typedef struct hd_checkpoint {
    char folder[PATH_MAX];
    int claim;            /* on rank 0: the folder, locked against other runs */
    bool is_ours;         /* what is in it has passed all checks */
    hd_manifest manifest; /* the last one that was read or written */
    hd_vault vault;
    hd_recovery recovery;
    hd_worker *worker;

    uint32_t ranks;
    double interval_s; /* 0: from the time that saving takes */
    double cut_s, saving_s;
} hd_checkpoint;

/* checkpoint_start.c */

/* Collective. Reads the folder's checkpoint, if it has one, and refuses one that is not this
 * job's. Sets `tile` to the size that it was made with. */
bool hd_checkpoint_open(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
                        hd_checkpoint **checkpoint, int64_t *tile, hd_error *error);

/* Collective. Verifies every saved byte, and readies the worker's program for checkpoints. */
bool hd_checkpoint_join(hd_checkpoint *checkpoint, hd_worker *worker, hd_program *program,
                        hd_error *error);

/* After all ranks have drained. A finished run removes its files. Accepts NULL. */
void hd_checkpoint_close(hd_checkpoint *checkpoint, bool has_finished);

/* checkpoint.c */

/* False when out of memory. */
bool hd_add_checkpoint_stages(hd_checkpoint *checkpoint, hd_program *program);

/* For the coordinator: starts a checkpoint that is due or asked for, and records one that is
 * sealed. After the last, it stops the run. True if the planner has more to do for it. */
bool hd_checkpoint_tend(hd_checkpoint *checkpoint, hd_planner *planner, bool is_asked_to_stop);

#endif
