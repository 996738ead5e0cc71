/* Dense matrices: cutting and moving them. */
#include "ops/matrix.h"

#include "base/numbers.h"

/* A multiple of the blocks that BLAS kernels and cache lines come in. */
enum { CUT_MULTIPLE = 16, BAND_ROWS = 8 };

hd_quarters hd_matrix_quarters(hd_matrix m)
{
    const int64_t half = m.rows / 2;
    const int64_t cut =
        half < CUT_MULTIPLE ? half : (int64_t)hd_round_up((uint64_t)half, CUT_MULTIPLE);
    const int64_t rest = m.rows - cut;
    return (hd_quarters){.first = hd_submatrix(m, 0, 0, cut, cut),
                         .below = hd_submatrix(m, cut, 0, rest, cut),
                         .above = hd_submatrix(m, 0, cut, cut, rest),
                         .last = hd_submatrix(m, cut, cut, rest, rest)};
}

void hd_matrix_zero(hd_matrix m)
{
    m = hd_transposed_if(m.transposed, m);
    for (int64_t row = 0; row < m.rows && m.columns > 0; row++)
        memset(hd_matrix_at(m, row, 0), 0, (size_t)m.columns * hd_dtype_size(m.dtype));
}

/* Reads a few rows side by side, so that every cache line is used whole while it is held. */
HD_FORMULA void transpose_band(bool single, hd_matrix to, hd_matrix from, int64_t first, int rows)
{
    for (int64_t column = 0; column < from.columns; column++) {
#pragma GCC unroll 8
        for (int row = 0; row < rows; row++)
            hd_store(single, to.data, column * to.stride + first + row,
                     hd_load(single, from.data, (first + row) * from.stride + column));
    }
}

void hd_matrix_transpose(hd_matrix to, hd_matrix from)
{
    int64_t row = 0;
    for (; row + BAND_ROWS <= from.rows; row += BAND_ROWS)
        HD_FOR_DTYPE(to.dtype, transpose_band, to, from, row, BAND_ROWS);
    for (; row < from.rows; row++)
        HD_FOR_DTYPE(to.dtype, transpose_band, to, from, row, 1);
}

void hd_matrix_mirror(hd_matrix m)
{
    if (m.rows < 2)
        return;
    const hd_quarters quarters = hd_matrix_quarters(m);
    hd_matrix_mirror(quarters.first);
    hd_matrix_transpose(quarters.above, quarters.below);
    hd_matrix_mirror(quarters.last);
}
