/* Times ScaLAPACK's Cholesky factorisation. */
#include "bench/scalapack.h"

/* Fortran takes the lengths of strings last. */
void pdpotrf_(const char *triangle, const int *n, double *a, const int *row, const int *column,
              const int *descriptor, int *info, size_t triangle_length);

static double factorise(const peer_trial *trial)
{
    const peer_part a = peer_make_part(trial, trial->n, peer_spd_element);
    int info;
    const double start = peer_start_clock();
    pdpotrf_(&trial->variant, &trial->n, a.values, &(int){1}, &(int){1}, a.descriptor, &info, 1);
    const double seconds = peer_seconds_since(start);
    if (info != 0)
        peer_stop("pdpotrf failed");
    peer_require_factor(&a, trial->n, trial->variant);
    peer_free_part(&a);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"pdpotrf", "LU", factorise});
}
