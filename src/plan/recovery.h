/* The planner's side of checkpoints.
 *
 * A checkpoint is a cut through the plan: all launches planned so far. The tiles that outlive the
 * cut are saved by launches in the ordinary streams, so nothing has to drain and the run goes on.
 * Once the cut's launches and those saves have completed, each rank seals its files. */
#ifndef HD_PLAN_RECOVERY_H
#define HD_PLAN_RECOVERY_H

#include "plan/planner.h"

/* Saved tiles go into batches: two for each checkpoint, which count from 1. A whole tile is saved
 * once. One whose chain has steps left is saved each time, so its batch is soon out of use. */
static inline uint32_t hd_batch(uint32_t generation, bool is_partial)
{
    return 2 * generation + is_partial;
}

typedef enum hd_cut_phase { HD_UNCUT, HD_SAVING, HD_SEALING, HD_SEALED, HD_SPOILED } hd_cut_phase;

struct hd_recovery {
    /* Stages with no chains of their own. Their launches are named (tile, batch), (tile, 0) and
     * (rank, generation). Saving a partial tile counts as writing it, so that steps wait for it. */
    uint32_t save_stage, restore_stage, seal_stage;

    /* The last cut, or the one to resume from. It covers the program's `own_chains`. */
    uint32_t generation;
    uint32_t *steps;             /* the next of each chain; HD_NONE for one that has none */
    uint8_t *verdicts;           /* of each chain */
    HD_VECTOR(uint32_t) batches; /* that it needs, in ascending order */

    uint32_t *batch_of; /* for each tile: where its present value is saved, or 0 */

    hd_cut_phase phase;
    uint32_t awaited; /* launches */
    bool is_last;     /* the run stops after it */
    bool is_paused;   /* nothing more is to be planned */
};

/* In HD_UNCUT. The caller goes back to that from HD_SEALED, once it has recorded the cut. */
bool hd_planner_cut(hd_planner *planner, bool is_last, hd_error *error);

/* Whether all launches are planned, so that a checkpoint would end no sooner than the run. */
bool hd_planner_is_through(const hd_planner *planner);

#endif
