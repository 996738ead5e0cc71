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

/* Vectors that every CPU has, at any element's address. */
typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

HD_FORMULA void transpose_pairs(double *to, int64_t to_stride, const double *from, int64_t stride)
{
    const pair a = *(const pair *)from, b = *(const pair *)(from + stride);
    *(pair *)to = (pair){a[0], b[0]};
    *(pair *)(to + to_stride) = (pair){a[1], b[1]};
}

HD_FORMULA void transpose_quads(float *to, int64_t to_stride, const float *from, int64_t stride)
{
    quad halves[4];
#pragma GCC unroll 2
    for (int64_t i = 0; i < 4; i += 2) {
        const quad a = *(const quad *)(from + i * stride);
        const quad b = *(const quad *)(from + (i + 1) * stride);
        halves[i] = (quad){a[0], b[0], a[1], b[1]};
        halves[i + 1] = (quad){a[2], b[2], a[3], b[3]};
    }
#pragma GCC unroll 2
    for (int64_t i = 0; i < 2; i++) {
        const pair a = (pair)halves[i], b = (pair)halves[i + 2];
        *(quad *)(to + 2 * i * to_stride) = (quad)(pair){a[0], b[0]};
        *(quad *)(to + (2 * i + 1) * to_stride) = (quad)(pair){a[1], b[1]};
    }
}

/* Reads a few rows side by side, so that every cache line is used whole while it is held. */
HD_FORMULA void transpose_band(bool single, hd_matrix to, hd_matrix from, int64_t first, int rows)
{
    const int edge = single ? 4 : 2;
    to.dtype = from.dtype = single ? HEDDLE_F32 : HEDDLE_F64;
    to.transposed = from.transposed = false;
    int64_t column = 0;
    for (; rows >= edge && column + edge <= from.columns; column += edge) {
        /* No hardware fetches ahead for so many streams. The source's rows take turns. */
        const int64_t later = first + 2L * BAND_ROWS, turn = later + column / edge * 2 % BAND_ROWS;
#pragma GCC unroll 4
        for (int i = 0; i < edge; i++)
            __builtin_prefetch(hd_matrix_at(to, column + i, later), 0, 2);
        __builtin_prefetch(hd_matrix_at(from, turn, column), 0, 2);
        __builtin_prefetch(hd_matrix_at(from, turn + 1, column), 0, 2);
#pragma GCC unroll 4
        for (int row = 0; row < rows; row += edge) {
            const int64_t target = column * to.stride + first + row;
            const int64_t source = (first + row) * from.stride + column;
            if (single)
                transpose_quads((float *)to.data + target, to.stride,
                                (const float *)from.data + source, from.stride);
            else
                transpose_pairs((double *)to.data + target, to.stride,
                                (const double *)from.data + source, from.stride);
        }
    }
    for (; column < from.columns; column++)
        for (int row = 0; row < rows; row++)
            hd_store(single, to.data, column * to.stride + first + row,
                     hd_load(single, from.data, (first + row) * from.stride + column));
}

void hd_matrix_transpose(hd_matrix to, hd_matrix from)
{
    int64_t row = 0;
    for (; row + BAND_ROWS <= from.rows; row += BAND_ROWS)
        HD_FOR_DTYPE(to.dtype, transpose_band, to, from, row, BAND_ROWS);
    for (; row < from.rows; row++)
        HD_FOR_DTYPE(to.dtype, transpose_band, to, from, row, 1);
}

void hd_matrix_copy(hd_matrix to, hd_matrix from)
{
    const bool turns = to.transposed != from.transposed;
    to = hd_transposed_if(to.transposed, to);
    from = hd_transposed_if(from.transposed, from);
    if (turns)
        hd_matrix_transpose(to, from);
    for (int64_t row = 0; !turns && row < to.rows && to.columns > 0; row++)
        memcpy(hd_matrix_at(to, row, 0), hd_matrix_at(from, row, 0),
               (size_t)to.columns * hd_dtype_size(to.dtype));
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
