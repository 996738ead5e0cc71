/* The limit for a matrix product: each rank has all that its share of the result needs, and makes
 * one call of dgemm, with no messages. The block size is of no account. */
#include <cblas.h>
#include <stdlib.h>

#include "bench/scalapack.h"

static double *filled(int rows, int columns)
{
    const size_t count = (size_t)rows * (size_t)columns;
    double *values = peer_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = peer_spd_element(0, (int)(i % (size_t)rows), (int)(i / (size_t)rows));
    return values;
}

static double multiply(const peer_trial *trial)
{
    const int n = trial->n;
    const peer_part c = peer_make_part(trial, n, peer_spd_element);
    double *a = filled(c.rows, n), *b = filled(n, c.columns);
    const double start = peer_start_clock();
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, n, 1, a,
                c.descriptor[8], b, n, 0, c.values, c.descriptor[8]);
    const double seconds = peer_seconds_since(start);
    free(a);
    free(b);
    peer_free_part(&c);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"dgemm", "N", multiply});
}
