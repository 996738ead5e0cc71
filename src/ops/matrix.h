/* Dense algebra on one thread, for the CPU's routines. The matrices of a call have one dtype, and
 * any of them may be empty. */
#ifndef HD_OPS_MATRIX_H
#define HD_OPS_MATRIX_H

#include "base/view.h"
#include "ops/loops.h"

/* A window on row-major memory. Rows and columns are counted after the transposition, if any. */
typedef struct hd_matrix {
    void *data;
    int64_t rows, columns;
    int64_t stride; /* in elements, between the rows in memory */
    heddle_dtype dtype;
    bool transposed;
} hd_matrix;

/* The view's last two axes. */
static inline hd_matrix hd_matrix_of(const hd_view *view)
{
    const int axis = view->shape.ndim - 2;
    return (hd_matrix){.data = view->data,
                       .rows = view->shape.dim[axis],
                       .columns = view->shape.dim[axis + 1],
                       .stride = view->stride[axis],
                       .dtype = view->dtype};
}

static inline hd_matrix hd_transposed(hd_matrix m)
{
    return (hd_matrix){m.data, m.columns, m.rows, m.stride, m.dtype, !m.transposed};
}

static inline hd_matrix hd_transposed_if(bool condition, hd_matrix m)
{
    return condition ? hd_transposed(m) : m;
}

static inline void *hd_matrix_at(hd_matrix m, int64_t row, int64_t column)
{
    const int64_t offset = m.transposed ? column * m.stride + row : row * m.stride + column;
    return (char *)m.data + offset * (int64_t)hd_dtype_size(m.dtype);
}

static inline double hd_matrix_entry(hd_matrix m, int64_t row, int64_t column)
{
    return hd_load(m.dtype == HEDDLE_F32, hd_matrix_at(m, row, column), 0);
}

static inline hd_matrix hd_submatrix(hd_matrix m, int64_t row, int64_t column, int64_t rows,
                                     int64_t columns)
{
    return (hd_matrix){
        hd_matrix_at(m, row, column), rows, columns, m.stride, m.dtype, m.transposed};
}

static inline hd_matrix hd_matrix_rows(hd_matrix m, int64_t first, int64_t count)
{
    return hd_submatrix(m, first, 0, count, m.columns);
}

/* The quarters of a square matrix of at least two rows, for recursion. */
typedef struct hd_quarters {
    hd_matrix first, below, above, last;
} hd_quarters;

hd_quarters hd_matrix_quarters(hd_matrix m);

void hd_matrix_zero(hd_matrix m);

/* to = transpose(from), where neither is `transposed`. */
void hd_matrix_transpose(hd_matrix to, hd_matrix from);

/* to = from, where either may be `transposed`. */
void hd_matrix_copy(hd_matrix to, hd_matrix from);

/* Copies the lower triangle to the upper one. */
void hd_matrix_mirror(hd_matrix m);

/* c = alpha a b, plus c with `add`. */
void hd_matrix_multiply(hd_matrix c, float alpha, hd_matrix a, hd_matrix b, bool add);

/* The lower triangle of c += alpha a transpose(a), where c is not `transposed`. */
void hd_matrix_add_gram(hd_matrix c, float alpha, hd_matrix a);

/* b = inverse(t) b, where only t's lower triangle is read, or its upper one. */
void hd_matrix_solve(hd_matrix t, bool lower, hd_matrix b);
/* The same in a given way: by heddle's own `strips`, or by BLAS. */
void hd_matrix_solve_by(hd_matrix t, bool lower, hd_matrix b, bool strips);

/* Replaces the lower triangle of a, which is not `transposed`, with its Cholesky factor, and the
 * rest with anything. Gives the number of rows before the first bad pivot. */
int64_t hd_matrix_cholesky(hd_matrix a);

#endif
