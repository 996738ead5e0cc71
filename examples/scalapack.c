/* A ScaLAPACK program that swaps its pdpotrf call for heddle, and compares the results.
 *
 *     mpicc scalapack.c $(pkg-config --cflags --libs heddle scalapack-openmpi) -lm
 *     mpirun -np 4 ./a.out */
#include <heddle.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int Csys2blacs_handle(MPI_Comm comm);
void Cblacs_gridinit(int *grid, const char *order, int rows, int columns);
void Cblacs_gridinfo(int grid, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int grid);
int numroc_(const int *n, const int *block, const int *place, const int *first, const int *places);
void pdpotrf_(const char *triangle, const int *n, double *a, const int *row, const int *column,
              const int *descriptor, int *info, size_t triangle_length);

/* The whole swap: this does what pdpotrf("L", n, a, 1, 1, descriptor) does. */
static heddle_status factorise(heddle *context, void *a, const int *descriptor)
{
    const heddle_layout layout = {a, .descriptor = descriptor, .triangle = HEDDLE_LOWER};
    heddle_graph *graph = heddle_graph_create(context);
    const heddle_array input = heddle_input_from(graph, "A", &layout);
    heddle_output_to(graph, heddle_kernel(graph, "L", "cholesky", 1, &input), &layout);
    const heddle_status status = heddle_run(graph);
    heddle_graph_destroy(graph);
    return status;
}

int main(int argc, char **argv)
{
    const int n = 700, block = 48, zero = 0, one = 1;
    int level, rank, ranks, places[2] = {0}, row, column, info;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, places);
    int grid = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridinit(&grid, "Row", places[0], places[1]);
    Cblacs_gridinfo(grid, &places[0], &places[1], &row, &column);

    const int rows = numroc_(&n, &block, &row, &zero, &places[0]);
    const int columns = numroc_(&n, &block, &column, &zero, &places[1]);
    const int descriptor[] = {1, grid, n, n, block, block, 0, 0, rows > 0 ? rows : 1};
    const size_t count = (size_t)rows * (size_t)columns;
    double *theirs = calloc(2 * count + 1, sizeof *theirs);
    if (!theirs)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++) {
            const int whole_i = (i / block * places[0] + row) * block + i % block;
            const int whole_j = (j / block * places[1] + column) * block + j % block;
            theirs[j * rows + i] = exp(-abs(whole_i - whole_j) / 50.0);
        }
    double *ours = memcpy(theirs + count, theirs, count * sizeof *theirs);

    pdpotrf_("L", &n, theirs, &one, &one, descriptor, &info, 1);
    heddle *context = heddle_create();
    const bool failed = factorise(context, ours, descriptor) != HEDDLE_OK;
    if (failed && rank == 0)
        fprintf(stderr, "%s\n", heddle_error(context));
    heddle_destroy(context);

    int differences = 0;
    for (size_t i = 0; i < count; i++)
        differences += !(fabs(ours[i] - theirs[i]) < 1e-12);
    MPI_Allreduce(MPI_IN_PLACE, &differences, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d entries differ from pdpotrf's\n", differences);
    free(theirs);
    Cblacs_gridexit(grid);
    MPI_Finalize();
    return failed || info != 0 || differences > 0;
}
