/* A descriptor's grid is known only to the BLACS that made it, which is the program's. */
#include "run/blacs.h"

#include <dlfcn.h>

/* Weak, so that heddle needs no ScaLAPACK, and yet finds one that is linked statically. */
#define FROM_THE_PROGRAM __attribute__((weak, visibility("default")))
FROM_THE_PROGRAM void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);

bool hd_blacs_find_grid(int context, hd_blacs_grid *grid, hd_error *error)
{
    *grid = (hd_blacs_grid){{-1, -1}, {-1, -1}};
    if (context < 0)
        return true;
    __typeof__(Cblacs_gridinfo) *ask = Cblacs_gridinfo;
    /* The program may have loaded it after heddle. */
    if (!ask)
        *(void **)&ask = dlsym(RTLD_DEFAULT, "Cblacs_gridinfo");
    if (!ask)
        return hd_invalid(error,
                          "a descriptor needs BLACS, but the program has no Cblacs_gridinfo");
    ask(context, &grid->places[0], &grid->places[1], &grid->place[0], &grid->place[1]);
    return true;
}
