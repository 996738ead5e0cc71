/* The types of elements, and reading and writing one of any type. */
#ifndef HD_BASE_DTYPE_H
#define HD_BASE_DTYPE_H

#include "base/compile.h"
#include "heddle.h"

HD_FORMULA double hd_element(const void *data, heddle_dtype dtype, int64_t index)
{
    return dtype == HEDDLE_F64 ? ((const double *)data)[index] : ((const float *)data)[index];
}

HD_FORMULA void hd_element_set(void *data, heddle_dtype dtype, int64_t index, double value)
{
    if (dtype == HEDDLE_F64)
        ((double *)data)[index] = value;
    else
        ((float *)data)[index] = (float)value;
}

/* A double has so many more digits than the other types that the sum is in effect rounded once. */
HD_FORMULA void hd_element_add(void *data, heddle_dtype dtype, int64_t index, double value)
{
    hd_element_set(data, dtype, index, hd_element(data, dtype, index) + value);
}

#endif
