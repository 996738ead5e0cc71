#include "bench/scalapack.h"

#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <string.h>

#include "base/numbers.h"
#include "bench/peer.h"
#include "mpi/scalapack.h"

enum { FINALISTS = 3, REPEATS = 2 };

static const int block_sizes[] = {64, 96, 128, 192, 256, 384, 512};

typedef struct setting {
    int block, grid_rows, grid_columns;
    char variant;
    char name[48];
    double seconds; /* the best so far */
} setting;

static const peer_driver *peer;
static int rank, ranks;

_Noreturn void peer_stop(const char *reason)
{
    fprintf(stderr, "peer_%s: %s\n", peer->name, reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

void *peer_allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        peer_stop("out of memory");
    return memory;
}

double peer_start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

double peer_seconds_since(double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

double peer_spd_element(int n, int row, int column)
{
    const uint32_t hash = (uint32_t)(row + 1) * (uint32_t)(column + 1) * 2654435761U;
    return hash * 0x1p-32 - 0.5 + (row == column ? n : 0);
}

static int *own_indices(int n, int block, int place, int places, int *count)
{
    *count = numroc_(&n, &block, &place, &(int){0}, &places);
    int *indices = peer_allocate((size_t)*count, sizeof *indices);
    for (int i = 0; i < *count; i++)
        indices[i] = (i / block * places + place) * block + i % block;
    return indices;
}

peer_part peer_make_part(const peer_trial *trial, int columns, peer_element *element)
{
    const int n = trial->n, block = trial->block;
    int grid_rows, grid_columns, row, column;
    Cblacs_gridinfo(trial->context, &grid_rows, &grid_columns, &row, &column);
    peer_part own = {.descriptor = {1, trial->context, n, columns, block, block}};
    own.row_in_whole = own_indices(n, block, row, grid_rows, &own.rows);
    own.column_in_whole = own_indices(columns, block, column, grid_columns, &own.columns);
    own.descriptor[8] = HD_MAX(own.rows, 1);
    own.values = peer_allocate((size_t)own.rows * (size_t)own.columns, sizeof *own.values);
    double *value = own.values;
    for (int j = 0; j < own.columns; j++)
        for (int i = 0; i < own.rows; i++)
            *value++ = element(n, own.row_in_whole[i], own.column_in_whole[j]);
    return own;
}

void peer_free_part(const peer_part *own)
{
    free(own->values);
    free(own->row_in_whole);
    free(own->column_in_whole);
}

void peer_apply(const peer_part *own, int n, char triangle, bool transposed, const double *x,
                double *y)
{
    memset(y, 0, (size_t)n * sizeof *y);
    const double *value = own->values;
    for (int j = 0; j < own->columns; j++)
        for (int i = 0; i < own->rows; i++, value++) {
            const int row = own->row_in_whole[i], column = own->column_in_whole[j];
            if (triangle == 'L' ? row >= column : triangle == 'A' || row <= column)
                y[transposed ? column : row] += *value * x[transposed ? row : column];
        }
    MPI_Allreduce(MPI_IN_PLACE, y, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void peer_require_product(int n, peer_element *element, const double *x, const double *y,
                          double tolerance)
{
    for (int row = rank; row < n; row += ranks) {
        double expected = 0;
        for (int column = 0; column < n; column++)
            expected += element(n, row, column) * x[column];
        if (!(fabs(y[row] - expected) < tolerance))
            peer_stop("the result is wrong");
    }
}

/* Compares L Lᵀ x with A x, which costs n² and not n³. */
void peer_require_factor(const peer_part *factor, int n, char triangle)
{
    double *x = peer_allocate(3 * (size_t)n, sizeof *x), *half = x + n, *product = half + n;
    for (int i = 0; i < n; i++)
        x[i] = 2 + sin(i);
    peer_apply(factor, n, triangle, triangle == 'L', x, half);
    peer_apply(factor, n, triangle, triangle != 'L', half, product);
    peer_require_product(n, peer_spd_element, x, product, 1e-11 * n);
    free(x);
}

static void run_trial(int n, setting *tried)
{
    peer_trial trial = {n, tried->block, .variant = tried->variant};
    Cblacs_get(-1, 0, &trial.context);
    Cblacs_gridinit(&trial.context, "Row", tried->grid_rows, tried->grid_columns);
    const double seconds = peer->run(&trial);
    tried->seconds = fmin(tried->seconds, seconds);
    if (rank == 0)
        fprintf(stderr, "%s %-14s %.4f s\n", peer->name, tried->name, seconds);
    Cblacs_gridexit(trial.context);
}

static setting make_setting(int block, int grid_rows, char variant)
{
    setting made = {block, grid_rows, ranks / grid_rows, variant, .seconds = INFINITY};
    snprintf(made.name, sizeof made.name, "nb%d,%dx%d,%c", block, grid_rows, made.grid_columns,
             variant);
    return made;
}

static setting parse_setting(const char *name)
{
    char *rest = NULL;
    const long block = strncmp(name, "nb", 2) == 0 ? strtol(name + 2, &rest, 10) : 0;
    for (int rows = 1; block > 0 && rows <= ranks; rows++) {
        const setting made = make_setting((int)block, rows, name[strlen(name) - 1]);
        if (ranks % rows == 0 && strchr(peer->variants, made.variant) &&
            strcmp(made.name, name) == 0)
            return made;
    }
    peer_stop("a setting is like nb128,1x2,L, with a grid of all the ranks");
}

static int by_seconds(const void *a, const void *b)
{
    const double first = ((const setting *)a)->seconds, second = ((const setting *)b)->seconds;
    return (first > second) - (first < second);
}

/* Tries everything once, and the fastest few again, since one trial is noisy. */
static setting find_best(int n)
{
    const size_t variants = strlen(peer->variants);
    setting *all = peer_allocate(variants * (size_t)ranks * HD_COUNT(block_sizes), sizeof *all);
    size_t count = 0;
    for (int rows = 1; rows <= ranks; rows++)
        for (size_t i = 0; ranks % rows == 0 && i < variants * HD_COUNT(block_sizes); i++) {
            all[count] =
                make_setting(block_sizes[i / variants], rows, peer->variants[i % variants]);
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

int peer_main(int argc, char **argv, const peer_driver *driver)
{
    peer = driver;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int n = argc == 2 || argc == 3 ? peer_count(argv[1]) : 0;
    if (n == 0)
        peer_stop("the arguments are N [SETTING]");
    openblas_set_num_threads(1);

    setting best = argc == 3 ? parse_setting(argv[2]) : find_best(n);
    for (int trial = 0; argc == 3 && trial <= REPEATS; trial++)
        run_trial(n, &best);
    if (rank == 0)
        peer_print(best.seconds, best.name);
    MPI_Finalize();
    return 0;
}
