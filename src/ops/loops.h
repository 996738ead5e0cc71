/* What the CPU's own loops are written with: once for both dtypes, and for every vector width. */
#ifndef HD_OPS_LOOPS_H
#define HD_OPS_LOOPS_H

#include "ops/formulas.h"

/* Calls an HD_FORMULA whose first parameter is `single` with a constant there, which gives each
 * dtype a loop of its own. */
#define HD_FOR_DTYPE(dtype, formula, ...)                                                          \
    ((dtype) == HEDDLE_F32 ? formula(true, __VA_ARGS__) : formula(false, __VA_ARGS__))

HD_FORMULA double hd_load(bool single, const void *data, int64_t index)
{
    return single ? ((const float *)data)[index] : ((const double *)data)[index];
}

HD_FORMULA void hd_store(bool single, void *data, int64_t index, double value)
{
    if (single)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

#endif
