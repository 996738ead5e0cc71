/* What the drivers of ScaLAPACK share: block-cyclic matrices, and the search for the best setting.
 *
 *     mpirun -np 2 DRIVER N [SETTING]        SETTING is, for example, nb128,1x2,L
 *
 * Each trial goes to standard error. Making and checking the matrices is not timed. */
#ifndef HD_BENCH_SCALAPACK_H
#define HD_BENCH_SCALAPACK_H

#include <stdbool.h>
#include <stddef.h>

/* One run of a routine on matrices of order n. */
typedef struct peer_trial {
    int n, block, context;
    char variant;
} peer_trial;

typedef struct peer_driver {
    const char *name;
    const char *variants; /* a letter for each way to call the routine, such as "LU" */
    /* Collective. Runs the routine, checks its result, and gives the seconds. */
    double (*run)(const peer_trial *trial);
} peer_driver;

int peer_main(int argc, char **argv, const peer_driver *driver);

_Noreturn void peer_stop(const char *reason);
/* Zeroed, and never NULL. */
void *peer_allocate(size_t count, size_t size);

/* Collective. peer_seconds_since() gives the slowest rank's time. */
double peer_start_clock(void);
double peer_seconds_since(double start);

/* This rank's part of a block-cyclic matrix, column-major. */
typedef struct peer_part {
    int rows, columns;
    int *row_in_whole, *column_in_whole;
    double *values;
    int descriptor[9];
} peer_part;

typedef double peer_element(int n, int row, int column);

/* Dense, symmetric and diagonally dominant. */
peer_element peer_spd_element;

/* Of a matrix with n rows. */
peer_part peer_make_part(const peer_trial *trial, int columns, peer_element *element);
void peer_free_part(const peer_part *own);

/* Collective. y = M x or y = Mᵀ x, for vectors of length n that every rank has. M is the triangle
 * 'L' or 'U' of the matrix, with its diagonal, or with 'A' all of it. */
void peer_apply(const peer_part *own, int n, char triangle, bool transposed, const double *x,
                double *y);

/* Collective. Stops unless y = A x, for the matrix A of `element`. */
void peer_require_product(int n, peer_element *element, const double *x, const double *y,
                          double tolerance);

/* Collective. Stops unless `triangle` holds the Cholesky factor of peer_spd_element's matrix. */
void peer_require_factor(const peer_part *factor, int n, char triangle);

#endif
