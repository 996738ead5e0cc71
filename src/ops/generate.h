/* The routine behind arrays that are made from nothing. */
#ifndef HD_OPS_GENERATE_H
#define HD_OPS_GENERATE_H

#include "ops/formulas.h"
#include "ops/routine.h"

typedef enum hd_pattern {
    HD_PATTERN_FILL,
    HD_PATTERN_EYE,
    HD_PATTERN_SPD,
    HD_PATTERN_UNIFORM,
    HD_PATTERN_NORMAL
} hd_pattern;

typedef struct hd_generate_params {
    hd_pattern pattern;
    uint64_t key;   /* of the random stream */
    double value;   /* to fill with */
    hd_shape shape; /* of the whole array */
} hd_generate_params;

/* The element at `row` and `column` of the whole array, seen as a matrix of `columns` columns:
 * the last axis, or 1 for a scalar. The array, whose type has `fraction_bits`, holds it rounded. */
HD_FORMULA double hd_generated(hd_pattern pattern, uint64_t key, double value, int fraction_bits,
                               int64_t columns, int64_t row, int64_t column)
{
    const uint64_t index = (uint64_t)(row * columns + column);
    switch (pattern) {
    case HD_PATTERN_EYE:
        return row == column ? 1 : 0;
    case HD_PATTERN_SPD:
        return hd_spd_entry(key, columns, row, column);
    case HD_PATTERN_UNIFORM:
        return hd_uniform(key, index, fraction_bits);
    case HD_PATTERN_NORMAL:
        return hd_normal(key, index);
    default:
        return value;
    }
}

/* "generate", with hd_generate_params: fills out[0], of any number of axes, with hd_generated()
 * at the places that its origin gives. */
extern const hd_routine hd_generate_routine;

#endif
