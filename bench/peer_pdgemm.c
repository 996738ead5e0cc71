/* Times ScaLAPACK's matrix product. */
#include <math.h>
#include <stdlib.h>

#include "bench/scalapack.h"

/* PBLAS is written in C, so it takes no lengths of strings. */
void pdgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
             const double *alpha, const double *a, const int *a_row, const int *a_column,
             const int *a_descriptor, const double *b, const int *b_row, const int *b_column,
             const int *b_descriptor, const double *beta, double *c, const int *c_row,
             const int *c_column, const int *c_descriptor);

/* Compares C x with A (B x). */
static void verify(const peer_part *b, const peer_part *c, int n)
{
    double *x = peer_allocate(3 * (size_t)n, sizeof *x), *half = x + n, *product = half + n;
    for (int i = 0; i < n; i++)
        x[i] = 2 + sin(i);
    peer_apply(b, n, 'A', false, x, half);
    peer_apply(c, n, 'A', false, x, product);
    peer_require_product(n, peer_spd_element, half, product, 1e-11 * n * n);
    free(x);
}

static double multiply(const peer_trial *trial)
{
    const int *n = &trial->n, *one = &(int){1};
    const peer_part a = peer_make_part(trial, *n, peer_spd_element);
    const peer_part b = peer_make_part(trial, *n, peer_spd_element);
    const peer_part c = peer_make_part(trial, *n, peer_spd_element);
    const double start = peer_start_clock();
    pdgemm_("N", "N", n, n, n, &(double){1}, a.values, one, one, a.descriptor, b.values, one, one,
            b.descriptor, &(double){0}, c.values, one, one, c.descriptor);
    const double seconds = peer_seconds_since(start);
    verify(&b, &c, *n);
    peer_free_part(&a);
    peer_free_part(&b);
    peer_free_part(&c);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"pdgemm", "N", multiply});
}
