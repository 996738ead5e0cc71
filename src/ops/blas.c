/* Dense algebra on BLAS and LAPACK. Their routines for triangles fall short of a product on a tile,
 * so these cut a triangle up, and leave most of the work to products. */
#include <cblas.h>
#include <lapacke.h>

#include "base/numbers.h"
#include "ops/direct.h"
#include "ops/matrix.h"

/* The rows at which halving stops paying. */
enum { SMALL_SOLVE = 32, SMALL_GRAM = 256, SMALL_CHOLESKY = 16 };
/* A system can be solved for a strip of its right-hand sides at a time, in bands of a few rows. */
enum { STRIP_ROWS = 512, STRIP_BYTES = 256, BAND_ROWS = 6 };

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
        hd_multiply_directly(&(hd_direct_product){c, a, b, .alpha = alpha, .add = add}))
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

HD_FORMULA void substitute(bool single, hd_matrix t, bool lower, hd_matrix x)
{
    t.dtype = x.dtype = single ? HEDDLE_F32 : HEDDLE_F64;
    const int64_t length = STRIP_BYTES / (single ? 4 : 8);
    for (int64_t done = 0; done < t.rows; done++) {
        const int64_t i = lower ? done : t.rows - 1 - done;
        void *row = hd_matrix_at(x, i, 0);
        for (int64_t j = lower ? 0 : i + 1; j < (lower ? i : t.rows); j++) {
            const double factor = hd_matrix_entry(t, i, j);
            const void *solved = hd_matrix_at(x, j, 0);
#pragma omp simd
            for (int64_t k = 0; k < length; k++)
                hd_store(single, row, k,
                         hd_load(single, row, k) - factor * hd_load(single, solved, k));
        }
        const double inverse = 1 / hd_matrix_entry(t, i, i);
#pragma omp simd
        for (int64_t k = 0; k < length; k++)
            hd_store(single, row, k, inverse * hd_load(single, row, k));
    }
}

HD_FORMULA void fetch(hd_matrix m)
{
    m = hd_transposed_if(m.transposed, m);
    const int64_t bytes = m.columns * (int64_t)hd_dtype_size(m.dtype);
    for (int64_t row = 0; row < m.rows; row++)
        for (int64_t at = 0; at < bytes; at += HD_CACHE_LINE)
            __builtin_prefetch((char *)hd_matrix_at(m, row, 0) + at, 0, 2);
}

/* The rows of x are STRIP_BYTES apart, and all of that is written. Meanwhile `next` is fetched. */
HD_VECTORISED static void solve_strip(hd_matrix t, bool lower, hd_matrix x, hd_matrix next)
{
    for (int64_t done = 0; done < t.rows; done += BAND_ROWS) {
        const int64_t count = HD_MIN(BAND_ROWS, t.rows - done);
        const int64_t first = lower ? done : t.rows - done - count;
        const int64_t solved = lower ? 0 : first + count;
        const hd_matrix band = hd_matrix_rows(x, first, count);
        fetch(hd_matrix_rows(next, first, count));
        hd_matrix_multiply(band, -1, hd_submatrix(t, first, solved, count, done),
                           hd_matrix_rows(x, solved, done), true);
        HD_FOR_DTYPE(x.dtype, substitute, hd_submatrix(t, first, first, count, count), lower, band);
    }
}

static void solve_in_strips(hd_matrix t, bool lower, hd_matrix b)
{
    _Alignas(HD_CACHE_LINE) char room[STRIP_ROWS * STRIP_BYTES];
    const int64_t width = STRIP_BYTES / (int64_t)hd_dtype_size(b.dtype);
    for (int64_t first = 0; first < b.columns; first += width) {
        const hd_matrix strip = hd_submatrix(b, 0, first, b.rows, HD_MIN(width, b.columns - first));
        const hd_matrix x = {room, b.rows, strip.columns, width, b.dtype, false};
        if (strip.columns < width)
            memset(room, 0, (size_t)b.rows * STRIP_BYTES);
        hd_matrix_copy(x, strip);
        const int64_t end = first + strip.columns;
        solve_strip(t, lower, x, hd_submatrix(b, 0, end, b.rows, HD_MIN(width, b.columns - end)));
        hd_matrix_copy(strip, x);
    }
}

static void solve_by_blas(hd_matrix t, bool lower, hd_matrix b)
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

void hd_matrix_solve_by(hd_matrix t, bool lower, hd_matrix b, bool strips)
{
    if (b.rows == 0 || b.columns == 0)
        return;
    if (b.columns == 1 || t.rows <= (strips ? STRIP_ROWS : SMALL_SOLVE)) {
        (strips && b.columns > 1 ? solve_in_strips : solve_by_blas)(t, lower, b);
        return;
    }
    const hd_quarters quarters = hd_matrix_quarters(t);
    const hd_matrix top = hd_matrix_rows(b, 0, quarters.first.rows);
    const hd_matrix bottom = hd_matrix_rows(b, top.rows, quarters.last.rows);
    const hd_matrix early = lower ? top : bottom, late = lower ? bottom : top;
    hd_matrix_solve_by(lower ? quarters.first : quarters.last, lower, early, strips);
    hd_matrix_multiply(late, -1, lower ? quarters.below : quarters.above, early, true);
    hd_matrix_solve_by(lower ? quarters.last : quarters.first, lower, late, strips);
}

/* OpenBLAS's trsm, and so its potrf, keep up with its gemm on AVX2 but not on AVX-512. */
void hd_matrix_solve(hd_matrix t, bool lower, hd_matrix b)
{
    hd_matrix_solve_by(t, lower, b, hd_has_wide_vectors());
}

static int64_t factor_halves(hd_matrix a)
{
    const hd_quarters quarters = hd_matrix_quarters(a);
    const int64_t good_rows = hd_matrix_cholesky(quarters.first);
    if (good_rows < quarters.first.rows)
        return good_rows;
    hd_matrix_solve(quarters.first, true, hd_transposed(quarters.below));
    if (!hd_multiply_directly(&(hd_direct_product){quarters.last, quarters.below,
                                                   hd_transposed(quarters.below), .alpha = -1,
                                                   .add = true, .lower = true}))
        hd_matrix_add_gram(quarters.last, -1, quarters.below);
    return good_rows + hd_matrix_cholesky(quarters.last);
}

int64_t hd_matrix_cholesky(hd_matrix a)
{
    if (a.rows == 0)
        return 0;
    if (a.rows > SMALL_CHOLESKY && hd_has_wide_vectors())
        return factor_halves(a);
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
