/* An order of all launches that needs little memory: depth first, and once a tile exists, on to
 * its other readers. Its peak decides whether a job fits. */
#ifndef HD_PLAN_SEQUENCE_H
#define HD_PLAN_SEQUENCE_H

#include "plan/planner.h"

/* A chain's steps up to, and not including, `until`. */
typedef struct hd_stretch {
    uint32_t chain, until;
} hd_stretch;

typedef struct hd_sequence {
    HD_VECTOR(hd_stretch) stretches;
    uint64_t *growth; /* for each chain: all bytes that the order has made, up to its first step */
    uint64_t peak;    /* of the tiles that cannot be made again */
    uint64_t peak_with_sources;
} hd_sequence;

/* For a planner that is surveyed and has planned nothing. With `counts_sources`, those that first
 * steps read add to `growth`. False when out of memory; it must be cleared all the same. */
bool hd_sequence_make(hd_planner *planner, bool follows_readers, bool counts_sources,
                      hd_sequence *sequence);
void hd_sequence_clear(hd_sequence *sequence);

#endif
