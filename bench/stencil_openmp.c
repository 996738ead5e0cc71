/* OpenMP tasks with dependences, on LLVM's runtime. */
#include <stddef.h>

#include "base/clock.h"
#include "bench/stencil.h"

const char *const stencil_settings[] = {"tasks", NULL};

/* Only their addresses count. */
char stencil_cells[2][STENCIL_WIDEST + 2];

double stencil_seconds(const stencil *grid)
{
    const double start_s = hd_now();
#pragma omp parallel num_threads(STENCIL_CORES)
#pragma omp single
    for (int row = 0; row < grid->rows; row++)
        for (int column = 1; column <= grid->width; column++) {
#define ABOVE(offset) stencil_cells[(row + 1) % 2][column + (offset)]
#pragma omp task depend(in                                                                         \
                        : ABOVE(-1), ABOVE(0), ABOVE(1)) depend(out                                \
                                                                : stencil_cells[row % 2][column])
            stencil_task(grid->task_s);
        }
    return hd_now() - start_s;
}
