/* Times ScaLAPACK's LU factorisation. */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#include "bench/scalapack.h"
#include "ops/formulas.h"

void pdgetrf_(const int *rows, const int *columns, double *a, const int *row, const int *column,
              const int *descriptor, int *pivots, int *info);

/* Random, so that nearly every row is swapped. */
static double element(int n, int row, int column)
{
    return hd_uniform(0, (uint64_t)row * (uint64_t)n + (uint64_t)column, false);
}

/* Compares P L U x with A x. It overwrites U's diagonal with L's. */
static void verify(const peer_part *factors, const int *own_pivots, int n)
{
    double *x = peer_allocate(3 * (size_t)n, sizeof *x), *half = x + n, *product = half + n;
    int *pivots = peer_allocate((size_t)n, sizeof *pivots);
    for (int i = 0; i < n; i++)
        x[i] = 2 + sin(i);
    peer_apply(factors, n, 'U', false, x, half);
    for (int i = 0; i < factors->rows; i++) {
        pivots[factors->row_in_whole[i]] = own_pivots[i];
        for (int j = 0; j < factors->columns; j++)
            if (factors->row_in_whole[i] == factors->column_in_whole[j])
                factors->values[(size_t)j * (size_t)factors->rows + (size_t)i] = 1;
    }
    peer_apply(factors, n, 'L', false, half, product);
    MPI_Allreduce(MPI_IN_PLACE, pivots, n, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    for (int i = n - 1; i >= 0; i--) {
        const double moved = product[i];
        product[i] = product[pivots[i] - 1];
        product[pivots[i] - 1] = moved;
    }
    peer_require_product(n, element, x, product, 1e-11 * n);
    free(pivots);
    free(x);
}

static double factorise(const peer_trial *trial)
{
    const peer_part a = peer_make_part(trial, trial->n, element);
    int *pivots = peer_allocate((size_t)a.rows + (size_t)trial->block, sizeof *pivots), info;
    const double start = peer_start_clock();
    pdgetrf_(&trial->n, &trial->n, a.values, &(int){1}, &(int){1}, a.descriptor, pivots, &info);
    const double seconds = peer_seconds_since(start);
    if (info != 0)
        peer_stop("pdgetrf failed");
    verify(&a, pivots, trial->n);
    free(pivots);
    peer_free_part(&a);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"pdgetrf", "N", factorise});
}
