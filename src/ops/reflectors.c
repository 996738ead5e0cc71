/* On a tall and narrow block LAPACK spends its time in packing for gemm, and in nrm2. These loops
 * run down the columns where they lie, and apply four reflectors to two columns at a time. */
#include "ops/reflectors.h"

#include <cblas.h>

#include "base/numbers.h"

enum { GROUP = 4 };

HD_FORMULA double dot(bool single, const void *a, const void *b, int64_t length)
{
    /* Two sums, since one would wait for its own additions. */
    const int64_t half = length / 2;
    double front = 0, back = 0;
#pragma omp simd reduction(+ : front, back)
    for (int64_t i = 0; i < half; i++) {
        front += hd_load(single, a, i) * hd_load(single, b, i);
        back += hd_load(single, a, half + i) * hd_load(single, b, half + i);
    }
    const int64_t last = length - 1;
    return front + back + (length % 2 ? hd_load(single, a, last) * hd_load(single, b, last) : 0);
}

/* Gives tau, for which I - tau v transpose(v) takes the column to `diagonal` and zeros. */
HD_FORMULA double make_reflector(bool single, void *column, int64_t length, double *diagonal)
{
    const double head = hd_load(single, column, 0), squares = dot(single, column, column, length);
    const bool in_range = single || (squares > 1e-280 && squares < 1e280);
    const double norm = in_range ? sqrt(squares) : cblas_dnrm2((int)length, column, 1);
    /* The reciprocal of anything smaller could overflow. */
    const bool vanishes = norm < (single ? FLT_MIN : DBL_MIN);
    *diagonal = vanishes ? head : -copysign(norm, head);
    const double tau = vanishes ? 0 : 1 + fabs(head) / norm;
    const double factor = vanishes ? 0 : -1 / *diagonal / tau;
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        hd_store(single, column, i, factor * hd_load(single, column, i));
    hd_store(single, column, 0, !vanishes);
    return tau;
}

HD_FORMULA void reflect_one(bool single, const void *v, double tau, void *column, int64_t length)
{
    const double factor = tau * dot(single, v, column, length);
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        hd_store(single, column, i, hd_load(single, column, i) - factor * hd_load(single, v, i));
}

typedef struct group {
    const void *v[GROUP];
    double tau[GROUP], products[GROUP][GROUP];
    int64_t length;
} group;

/* Turns a column's products with the reflectors into the multiples of them that it loses. */
HD_FORMULA void to_multiples(const group *g, double *w)
{
    for (int i = 0; i < GROUP; i++) {
        for (int j = 0; j < i; j++)
            w[i] -= g->products[i][j] * w[j];
        w[i] *= g->tau[i];
    }
}

HD_FORMULA void reflect_pair(bool single, const group *g, void *a, void *b)
{
    const void *v0 = g->v[0], *v1 = g->v[1], *v2 = g->v[2], *v3 = g->v[3];
    const int64_t length = g->length;
    double a0 = 0, a1 = 0, a2 = 0, a3 = 0, b0 = 0, b1 = 0, b2 = 0, b3 = 0;
#pragma omp simd reduction(+ : a0, a1, a2, a3, b0, b1, b2, b3)
    for (int64_t i = 0; i < length; i++) {
        const double x = hd_load(single, a, i), y = hd_load(single, b, i);
        a0 += x * hd_load(single, v0, i), b0 += y * hd_load(single, v0, i);
        a1 += x * hd_load(single, v1, i), b1 += y * hd_load(single, v1, i);
        a2 += x * hd_load(single, v2, i), b2 += y * hd_load(single, v2, i);
        a3 += x * hd_load(single, v3, i), b3 += y * hd_load(single, v3, i);
    }
    double x[GROUP] = {a0, a1, a2, a3}, y[GROUP] = {b0, b1, b2, b3};
    to_multiples(g, x);
    to_multiples(g, y);
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        const double p = hd_load(single, v0, i), q = hd_load(single, v1, i);
        const double r = hd_load(single, v2, i), s = hd_load(single, v3, i);
        hd_store(single, a, i,
                 hd_load(single, a, i) - ((x[0] * p + x[1] * q) + (x[2] * r + x[3] * s)));
        hd_store(single, b, i,
                 hd_load(single, b, i) - ((y[0] * p + y[1] * q) + (y[2] * r + y[3] * s)));
    }
}

/* Makes `count` reflectors, at most a group's, of the first columns of `a`. */
HD_FORMULA void make_group(bool single, hd_matrix a, int64_t first, int count, hd_matrix r)
{
    /* The reflectors are zero up to there, and loops that start on a cache line are faster. */
    const int64_t top = first / 16 * 16;
    group g = {.length = a.rows - top};
    for (int i = 0; i < count; i++) {
        const int64_t row = first + i;
        void *column = hd_matrix_at(a, top, i);
        g.v[i] = column;
        for (int j = 0; j < i; j++)
            reflect_one(single, g.v[j], g.tau[j], column, g.length);
        for (int64_t above = 0; above < row; above++)
            hd_store(single, hd_matrix_at(r, above, i), 0, hd_matrix_entry(a, above, i));
        hd_matrix_zero(hd_submatrix(a, 0, i, row, 1));
        double diagonal = 0;
        g.tau[i] = make_reflector(single, hd_matrix_at(a, row, i), a.rows - row, &diagonal);
        hd_store(single, hd_matrix_at(r, row, i), 0, diagonal);
        for (int j = 0; j < i; j++)
            g.products[i][j] = dot(single, column, g.v[j], g.length);
    }
    int64_t next = count;
    for (; count == GROUP && next + 1 < a.columns; next += 2)
        reflect_pair(single, &g, hd_matrix_at(a, top, next), hd_matrix_at(a, top, next + 1));
    for (; next < a.columns; next++)
        for (int j = 0; j < count; j++)
            reflect_one(single, g.v[j], g.tau[j], hd_matrix_at(a, top, next), g.length);
}

HD_VECTORISED void hd_make_reflectors(hd_matrix a, int64_t first, int64_t count, hd_matrix r)
{
    for (int64_t done = 0; done < count; done += GROUP)
        HD_FOR_DTYPE(a.dtype, make_group, hd_submatrix(a, 0, done, a.rows, a.columns - done),
                     first + done, (int)HD_MIN(GROUP, count - done),
                     hd_submatrix(r, 0, done, r.rows, r.columns - done));
}
