/* Householder reflectors on a narrow block, on the CPU. */
#ifndef HD_OPS_REFLECTORS_H
#define HD_OPS_REFLECTORS_H

#include "ops/matrix.h"

/* Turns the first `count` columns of `a`, which is `transposed`, into reflectors as householder.h
 * has them, and applies them to its other columns. Their diagonal starts in row `first`. What
 * they held of R goes into the same columns of `r`, on and above that diagonal. */
void hd_make_reflectors(hd_matrix a, int64_t first, int64_t count, hd_matrix r);

#endif
