/* What the CPU's loops and device code share of attention. */
#ifndef HD_OPS_ONLINE_SOFTMAX_H
#define HD_OPS_ONLINE_SOFTMAX_H

#include "ops/formulas.h"

/* The last axis of the running totals. */
enum { HD_LARGEST_SCORE, HD_WEIGHT_SUM, HD_TOTALS };

/* What is taken from a query's scores. While all are -inf, it must not make NaN of them. */
HD_FORMULA double hd_score_shift(double largest)
{
    return largest == -INFINITY ? 0 : largest;
}

#endif
