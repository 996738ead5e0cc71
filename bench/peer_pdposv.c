/* Times ScaLAPACK's solve of a positive definite system with one right-hand side. */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#include "bench/scalapack.h"

void pdposv_(const char *triangle, const int *n, const int *sides, double *a, const int *a_row,
             const int *a_column, const int *a_descriptor, double *b, const int *b_row,
             const int *b_column, const int *b_descriptor, int *info, size_t triangle_length);

static double side_element(int n, int row, int column)
{
    return n * (2 + sin(row + column));
}

static void verify(const peer_part *solution, int n)
{
    double *x = peer_allocate(2 * (size_t)n, sizeof *x), *b = x + n;
    for (int i = 0; solution->columns > 0 && i < solution->rows; i++)
        x[solution->row_in_whole[i]] = solution->values[i];
    MPI_Allreduce(MPI_IN_PLACE, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < n; i++)
        b[i] = side_element(n, i, 0);
    peer_require_product(n, peer_spd_element, x, b, 1e-11 * n);
    free(x);
}

static double solve(const peer_trial *trial)
{
    const peer_part a = peer_make_part(trial, trial->n, peer_spd_element);
    const peer_part b = peer_make_part(trial, 1, side_element);
    const int one = 1;
    int info;
    const double start = peer_start_clock();
    pdposv_(&trial->variant, &trial->n, &one, a.values, &one, &one, a.descriptor, b.values, &one,
            &one, b.descriptor, &info, 1);
    const double seconds = peer_seconds_since(start);
    if (info != 0)
        peer_stop("pdposv failed");
    verify(&b, trial->n);
    peer_free_part(&a);
    peer_free_part(&b);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"pdposv", "LU", solve});
}
