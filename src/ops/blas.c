/* Dense algebra on BLAS and LAPACK. Their trsm and syrk fall short of gemm on a tile,
 * so these halve a triangle until it is small, and leave most of the work to gemm. */
#include <cblas.h>
#include <lapacke.h>

#include "ops/matrix.h"
#include "ops/skinny.h"

/* The rows at which halving stops paying. It never pays for potrf. */
enum { SMALL_SOLVE = 32, SMALL_GRAM = 256 };

/* Calls cblas_s<name> or cblas_d<name>. Scalars are floats, which both take without loss. */
#define BLAS(dtype, name, ...)                                                                     \
    ((dtype) == HEDDLE_F32 ? cblas_s##name(__VA_ARGS__) : cblas_d##name(__VA_ARGS__))

static enum CBLAS_TRANSPOSE transposition(hd_matrix m)
{
    return m.transposed ? CblasTrans : CblasNoTrans;
}

/* The distance between the elements of a column. */
static int column_step(hd_matrix m)
{
    return m.transposed ? 1 : (int)m.stride;
}

/* c += alpha a b, where b and c are columns. */
static void add_column_product(hd_matrix c, float alpha, hd_matrix a, hd_matrix b)
{
    if (c.rows == 1) {
        const double dot = BLAS(c.dtype, dot, (int)b.rows, a.data, column_step(hd_transposed(a)),
                                b.data, column_step(b));
        hd_store(c.dtype == HEDDLE_F32, c.data, 0, hd_matrix_entry(c, 0, 0) + alpha * dot);
        return;
    }
    const hd_matrix stored = hd_transposed_if(a.transposed, a);
    BLAS(c.dtype, gemv, CblasRowMajor, transposition(a), (int)stored.rows, (int)stored.columns,
         alpha, a.data, (int)a.stride, b.data, column_step(b), 1, c.data, column_step(c));
}

void hd_matrix_multiply(hd_matrix c, float alpha, hd_matrix a, hd_matrix b, bool add)
{
    if (c.rows == 0 || c.columns == 0)
        return;
    if (!c.transposed && a.columns > 0 &&
        hd_multiply_skinny(&(hd_skinny_product){c, a, b, .alpha = alpha, .add = add}))
        return;
    const bool thin = c.rows == 1 || c.columns == 1;
    if (thin ? c.columns != 1 : c.transposed) {
        hd_matrix_multiply(hd_transposed(c), alpha, hd_transposed(b), hd_transposed(a), add);
    } else if (thin || a.columns == 0) {
        /* Some versions of gemv would multiply the output's old NaNs by zero, and keep them. */
        if (!add)
            hd_matrix_zero(c);
        if (a.columns > 0)
            add_column_product(c, alpha, a, b);
    } else {
        BLAS(c.dtype, gemm, CblasRowMajor, transposition(a), transposition(b), (int)c.rows,
             (int)c.columns, (int)a.columns, alpha, a.data, (int)a.stride, b.data, (int)b.stride,
             add ? 1 : 0, c.data, (int)c.stride);
    }
}

void hd_matrix_add_gram(hd_matrix c, float alpha, hd_matrix a)
{
    if (c.rows == 0 || a.columns == 0)
        return;
    if (c.rows == 1) {
        add_column_product(c, alpha, a, hd_transposed(a));
    } else if (c.rows <= SMALL_GRAM) {
        BLAS(c.dtype, syrk, CblasRowMajor, CblasLower, transposition(a), (int)c.rows,
             (int)a.columns, alpha, a.data, (int)a.stride, 1, c.data, (int)c.stride);
    } else {
        const hd_quarters quarters = hd_matrix_quarters(c);
        const hd_matrix top = hd_matrix_rows(a, 0, quarters.first.rows);
        const hd_matrix bottom = hd_matrix_rows(a, top.rows, quarters.last.rows);
        hd_matrix_add_gram(quarters.first, alpha, top);
        hd_matrix_multiply(quarters.below, alpha, bottom, hd_transposed(top), true);
        hd_matrix_add_gram(quarters.last, alpha, bottom);
    }
}

static void solve_directly(hd_matrix t, bool lower, hd_matrix b)
{
    const enum CBLAS_UPLO stored_half = lower != t.transposed ? CblasLower : CblasUpper;
    if (b.columns == 1) {
        BLAS(b.dtype, trsv, CblasRowMajor, stored_half, transposition(t), CblasNonUnit, (int)t.rows,
             t.data, (int)t.stride, b.data, column_step(b));
        return;
    }
    const hd_matrix stored = hd_transposed_if(b.transposed, b);
    BLAS(b.dtype, trsm, CblasRowMajor, b.transposed ? CblasRight : CblasLeft, stored_half,
         transposition(hd_transposed_if(b.transposed, t)), CblasNonUnit, (int)stored.rows,
         (int)stored.columns, 1, t.data, (int)t.stride, b.data, (int)b.stride);
}

void hd_matrix_solve(hd_matrix t, bool lower, hd_matrix b)
{
    if (b.rows == 0 || b.columns == 0)
        return;
    if (t.rows <= SMALL_SOLVE || b.columns == 1) {
        solve_directly(t, lower, b);
        return;
    }
    const hd_quarters quarters = hd_matrix_quarters(t);
    const hd_matrix top = hd_matrix_rows(b, 0, quarters.first.rows);
    const hd_matrix bottom = hd_matrix_rows(b, top.rows, quarters.last.rows);
    const hd_matrix early = lower ? top : bottom, late = lower ? bottom : top;
    hd_matrix_solve(lower ? quarters.first : quarters.last, lower, early);
    hd_matrix_multiply(late, -1, lower ? quarters.below : quarters.above, early, true);
    hd_matrix_solve(lower ? quarters.last : quarters.first, lower, late);
}

int64_t hd_matrix_cholesky(hd_matrix a)
{
    if (a.rows == 0)
        return 0;
    /* Our lower triangle is the upper one of LAPACK's column-major matrix, with no copy. */
    const int n = (int)a.rows, stride = (int)a.stride;
    const int info = a.dtype == HEDDLE_F32
                         ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', n, a.data, stride)
                         : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, a.data, stride);
    /* OpenBLAS lets NaN and infinity through. */
    const int64_t accepted = info > 0 ? info - 1 : n;
    int64_t row = 0;
    while (row < accepted && hd_good_pivot(hd_matrix_entry(a, row, row)))
        row++;
    return row;
}
