/* Through heddle.h, alone or on two ranks: a graph's first run, or a replay of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/stencil.h"
#include "heddle.h"

const char *const stencil_settings[] = {"first", NULL};

static heddle *context;

static void stop(void)
{
    heddle_destroy(context);
}

static void run(heddle_graph *graph)
{
    if (heddle_run(graph) == HEDDLE_OK)
        return;
    (void)fprintf(stderr, "stencil_heddle: %s\n", heddle_error(context));
    _Exit(1);
}

/* Rank 0's time, for all. */
static double agree(double seconds)
{
    heddle_graph *graph = heddle_graph_create(context);
    double agreed = 0;
    const heddle_layout from_root = {.data = &seconds, .rank = 0};
    const heddle_layout to_all = {.data = &agreed, .rank = HEDDLE_ALL_RANKS};
    heddle_output_to(graph, heddle_input_from(graph, NULL, &from_root), &to_all);
    run(graph);
    heddle_graph_destroy(graph);
    return agreed;
}

double stencil_seconds(const stencil *grid)
{
    if (!context && heddle_start(context = heddle_create()) == HEDDLE_OK)
        (void)atexit(stop);
    double start_s = hd_now();
    heddle_graph *graph = heddle_graph_create(context);
    heddle_array rows[2][STENCIL_WIDEST];
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->width; column++) {
            const int first = stencil_first_neighbour(column);
            const int count = row ? stencil_last_neighbour(grid, column) - first + 1 : 0;
            const heddle_array task =
                heddle_kernel(graph, NULL, "spin", (size_t)count, &rows[(row + 1) % 2][first]);
            heddle_set_number(graph, rows[row % 2][column] = task, "us", grid->task_s * 1e6);
        }
    if (strcmp(grid->setting, "replay") == 0) {
        heddle_keep_plan(graph, 0, NULL);
        run(graph);
        start_s = hd_now();
    }
    run(graph);
    const double seconds = hd_now() - start_s;
    heddle_graph_destroy(graph);
    return agree(seconds);
}
