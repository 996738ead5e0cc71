/* The routine behind the scales of a matrix's rows and columns. */
#ifndef HD_OPS_MEASURE_H
#define HD_OPS_MEASURE_H

#include "ops/routine.h"

enum {
    /* Only that triangle of the tile counts, with the diagonal. */
    HD_MEASURE_LOWER = 1,
    HD_MEASURE_UPPER = 2,
    /* in[1] holds factors, in f64: in its first row for all the matrix's rows, and in its second
     * for all the columns. */
    HD_MEASURE_SCALED = 4
};

/* "measure", with no params: out[0] and out[1] are rows of f64, with a number for each row and
 * each column of the tile in[0]. That is its largest magnitude, and the first entry that is not
 * finite is hd_fail_not_finite(). With SCALED it is the sum of the squares of the entries, each
 * times the factor of the line that crosses there. */
extern const hd_routine hd_measure_routine;

/* `row` and `column` count from 0 within the matrix. */
static inline bool hd_fail_not_finite(long long row, long long column, hd_error *error)
{
    return hd_fail(error,
                   "the matrix holds NaN or infinity in row %lld, column %lld (counting from 1)",
                   row + 1, column + 1);
}

#endif
