/* By hand on two ranks: each has half of the columns, and they swap their edge cells. */
#include <mpi.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/stencil.h"

const char *const stencil_settings[] = {"halves", NULL};

static void stop(void)
{
    MPI_Finalize();
}

double stencil_seconds(const stencil *grid)
{
    int started = 0;
    int rank = 0;
    MPI_Initialized(&started);
    if (!started && MPI_Init(NULL, NULL) == MPI_SUCCESS)
        (void)atexit(stop);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start_s = hd_now();
    const double edge = 0;
    double neighbour = 0;
    for (int row = 0; row < grid->rows; row++) {
        /* The edge first, so that it travels during the rest. */
        stencil_task(grid->task_s);
        MPI_Send(&edge, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        for (int column = 1; column < grid->width / STENCIL_CORES; column++)
            stencil_task(grid->task_s);
        MPI_Recv(&neighbour, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    double seconds = hd_now() - start_s;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}
