/* Times ScaLAPACK's Cholesky factorisation at its best setting.
 *
 *     mpirun -np 2 peer_pdpotrf N [SETTING]        SETTING is, for example, nb128,1x2,L
 *
 * Each trial goes to standard error. Making and checking the matrix is not timed. */
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"
#include "bench/peer.h"

/* ScaLAPACK ships no header. Its Fortran routines take the lengths of strings last. */
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *place, const int *first, const int *places);
void pdpotrf_(const char *triangle, const int *n, double *a, const int *row, const int *column,
              const int *descriptor, int *info, size_t triangle_length);

enum { FINALISTS = 3, REPEATS = 2 };

static const int block_sizes[] = {64, 96, 128, 192, 256, 384, 512};

typedef struct setting {
    int block, grid_rows, grid_columns;
    char triangle;
    char name[48];
    double seconds; /* the best so far */
} setting;

/* This rank's part of a block-cyclic matrix, column-major. */
typedef struct part {
    int rows, columns;
    int *row_in_whole, *column_in_whole;
    double *values;
} part;

static int rank, ranks;

static _Noreturn void stop(const char *reason)
{
    fprintf(stderr, "peer_pdpotrf: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        stop("out of memory");
    return memory;
}

/* Dense, symmetric and diagonally dominant. */
static double element(int n, int row, int column)
{
    const uint32_t hash = (uint32_t)(row + 1) * (uint32_t)(column + 1) * 2654435761U;
    return hash * 0x1p-32 - 0.5 + (row == column ? n : 0);
}

static int *own_indices(int n, int block, int place, int places, int *count)
{
    *count = numroc_(&n, &block, &place, &(int){0}, &places);
    int *indices = allocate((size_t)*count, sizeof *indices);
    for (int i = 0; i < *count; i++)
        indices[i] = (i / block * places + place) * block + i % block;
    return indices;
}

static part make_part(int n, const setting *tried, int context)
{
    int rows, columns, row, column;
    Cblacs_gridinfo(context, &rows, &columns, &row, &column);
    part own = {0};
    own.row_in_whole = own_indices(n, tried->block, row, rows, &own.rows);
    own.column_in_whole = own_indices(n, tried->block, column, columns, &own.columns);
    own.values = allocate((size_t)own.rows * (size_t)own.columns, sizeof *own.values);
    double *value = own.values;
    for (int j = 0; j < own.columns; j++)
        for (int i = 0; i < own.rows; i++)
            *value++ = element(n, own.row_in_whole[i], own.column_in_whole[j]);
    return own;
}

/* y = T x or y = Tᵀ x over all ranks, where T is the triangle that holds the factor. */
static void apply_triangle(const part *own, int n, bool lower, bool transposed, const double *x,
                           double *y)
{
    memset(y, 0, (size_t)n * sizeof *y);
    const double *value = own->values;
    for (int j = 0; j < own->columns; j++)
        for (int i = 0; i < own->rows; i++, value++) {
            const int row = own->row_in_whole[i], column = own->column_in_whole[j];
            if (lower ? row >= column : row <= column)
                y[transposed ? column : row] += *value * x[transposed ? row : column];
        }
    MPI_Allreduce(MPI_IN_PLACE, y, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Compares L Lᵀ x with A x, which costs n² and not n³. */
static void verify(const part *own, int n, bool lower)
{
    double *x = allocate(3 * (size_t)n, sizeof *x), *half = x + n, *product = half + n;
    for (int i = 0; i < n; i++)
        x[i] = 2 + sin(i);
    apply_triangle(own, n, lower, lower, x, half);
    apply_triangle(own, n, lower, !lower, half, product);
    for (int row = rank; row < n; row += ranks) {
        double expected = 0;
        for (int column = 0; column < n; column++)
            expected += element(n, row, column) * x[column];
        if (!(fabs(product[row] - expected) < 1e-11 * n))
            stop("the factor is wrong");
    }
    free(x);
}

static void run_trial(int n, setting *tried)
{
    int context, info;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", tried->grid_rows, tried->grid_columns);
    const part own = make_part(n, tried, context);
    const int descriptor[] = {
        1, context, n, n, tried->block, tried->block, 0, 0, HD_MAX(own.rows, 1)};

    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    pdpotrf_(&tried->triangle, &n, own.values, &(int){1}, &(int){1}, descriptor, &info, 1);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (info != 0)
        stop("pdpotrf failed");
    verify(&own, n, tried->triangle == 'L');

    tried->seconds = fmin(tried->seconds, seconds);
    if (rank == 0)
        fprintf(stderr, "pdpotrf %-14s %.4f s\n", tried->name, seconds);
    free(own.values);
    free(own.row_in_whole);
    free(own.column_in_whole);
    Cblacs_gridexit(context);
}

static setting make_setting(int block, int grid_rows, char triangle)
{
    setting made = {block, grid_rows, ranks / grid_rows, triangle, .seconds = INFINITY};
    snprintf(made.name, sizeof made.name, "nb%d,%dx%d,%c", block, grid_rows, made.grid_columns,
             triangle);
    return made;
}

static setting parse_setting(const char *name)
{
    char *rest = NULL;
    const long block = strncmp(name, "nb", 2) == 0 ? strtol(name + 2, &rest, 10) : 0;
    for (int rows = 1; block > 0 && rows <= ranks; rows++) {
        const setting made = make_setting((int)block, rows, strchr(rest, 'U') ? 'U' : 'L');
        if (ranks % rows == 0 && strcmp(made.name, name) == 0)
            return made;
    }
    stop("a setting is like nb128,1x2,L, with a grid of all the ranks");
}

static int by_seconds(const void *a, const void *b)
{
    const double first = ((const setting *)a)->seconds, second = ((const setting *)b)->seconds;
    return (first > second) - (first < second);
}

/* Tries everything once, and the fastest few again, since one trial is noisy. */
static setting find_best(int n)
{
    setting *all = allocate(2 * (size_t)ranks * HD_COUNT(block_sizes), sizeof *all);
    size_t count = 0;
    for (int rows = 1; rows <= ranks; rows++)
        for (size_t i = 0; ranks % rows == 0 && i < 2 * HD_COUNT(block_sizes); i++) {
            all[count] = make_setting(block_sizes[i / 2], rows, "LU"[i % 2]);
            run_trial(n, &all[count++]);
        }
    qsort(all, count, sizeof *all, by_seconds);
    for (int trial = 0; trial < FINALISTS * REPEATS; trial++)
        run_trial(n, &all[trial % FINALISTS]);
    qsort(all, FINALISTS, sizeof *all, by_seconds);
    const setting best = all[0];
    free(all);
    return best;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int n = argc == 2 || argc == 3 ? peer_count(argv[1]) : 0;
    if (n == 0)
        stop("usage: peer_pdpotrf N [SETTING]");
    openblas_set_num_threads(1);

    setting best = argc == 3 ? parse_setting(argv[2]) : find_best(n);
    for (int trial = 0; argc == 3 && trial <= REPEATS; trial++)
        run_trial(n, &best);
    if (rank == 0)
        peer_print(best.seconds, best.name);
    MPI_Finalize();
    return 0;
}
