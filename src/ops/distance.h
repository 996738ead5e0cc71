/* The routine behind cdist. It has no params. */
#ifndef HD_OPS_DISTANCE_H
#define HD_OPS_DISTANCE_H

#include "ops/routine.h"

enum {
    HD_DISTANCE_ADD = 1, /* the sums start from the output's values */
    HD_DISTANCE_ROOT = 2 /* the output gets the sums' square roots */
};

/* "distance": entry (i, j) of out[0] is the sum of the squared differences between row i of in[0]
 * and row j of in[1]. All are matrices of one dtype. */
extern const hd_routine hd_distance_routine;

#endif
