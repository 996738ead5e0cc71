/* Times ScaLAPACK's Cholesky factorisation. */
#include <math.h>
#include <stdlib.h>

#include "bench/scalapack.h"

/* Fortran takes the lengths of strings last. */
void pdpotrf_(const char *triangle, const int *n, double *a, const int *row, const int *column,
              const int *descriptor, int *info, size_t triangle_length);

/* Compares L Lᵀ x with A x, which costs n² and not n³. */
static void verify(const peer_part *factor, int n, char triangle)
{
    double *x = peer_allocate(3 * (size_t)n, sizeof *x), *half = x + n, *product = half + n;
    for (int i = 0; i < n; i++)
        x[i] = 2 + sin(i);
    peer_apply(factor, n, triangle, triangle == 'L', x, half);
    peer_apply(factor, n, triangle, triangle != 'L', half, product);
    peer_require_product(n, peer_spd_element, x, product, 1e-11 * n);
    free(x);
}

static double factorise(const peer_trial *trial)
{
    const peer_part a = peer_make_part(trial, trial->n, peer_spd_element);
    int info;
    const double start = peer_start_clock();
    pdpotrf_(&trial->variant, &trial->n, a.values, &(int){1}, &(int){1}, a.descriptor, &info, 1);
    const double seconds = peer_seconds_since(start);
    if (info != 0)
        peer_stop("pdpotrf failed");
    verify(&a, trial->n, trial->variant);
    peer_free_part(&a);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"pdpotrf", "LU", factorise});
}
