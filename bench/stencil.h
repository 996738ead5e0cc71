/* The stencil: a grid of tasks, each needing its three neighbours in the row before. A driver runs
 * it on two cores, and stencil.c finds its METG: the shortest task at which those cores still spend
 * half of their time in tasks. */
#ifndef HD_BENCH_STENCIL_H
#define HD_BENCH_STENCIL_H

#ifdef __cplusplus
extern "C" {
#endif

enum { STENCIL_CORES = 2, STENCIL_WIDEST = 64 };

typedef struct stencil {
    int width, rows;
    double task_s;
    const char *setting;
} stencil;

/* The driver's: its settings, NULL-terminated, and the seconds for one grid, which are the same on
 * all of its ranks. Building its graph counts. */
extern const char *const stencil_settings[];
double stencil_seconds(const stencil *grid);

/* A peer's task: the same loop as heddle's `spin`. */
void stencil_task(double seconds);

static inline int stencil_first_neighbour(int column)
{
    return column > 0 ? column - 1 : 0;
}

static inline int stencil_last_neighbour(const stencil *grid, int column)
{
    return column + 1 < grid->width ? column + 1 : column;
}

#ifdef __cplusplus
}
#endif

#endif
