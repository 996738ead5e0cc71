/* The program's own BLACS grids. mpi/ implements it. */
#ifndef HD_RUN_BLACS_H
#define HD_RUN_BLACS_H

#include "base/error.h"

typedef struct hd_blacs_grid {
    int places[2]; /* its rows and columns */
    int place[2];  /* this process's; negative outside the grid */
} hd_blacs_grid;

/* Fails only in a program that has no BLACS. */
bool hd_blacs_find_grid(int context, hd_blacs_grid *grid, hd_error *error);

#endif
