/*     DRIVER WIDTH [SETTING]
 *
 * Prints the METG, at the best of the driver's settings. */
#include "bench/stencil.h"

#include <math.h>

#include "base/clock.h"
#include "bench/peer.h"

enum { TASKS = 20000, REPEATS = 3, HALVINGS = 7 };

void stencil_task(double seconds)
{
    for (const double end_s = hd_now() + seconds; hd_now() < end_s;)
        ;
}

static double efficiency(stencil grid, double task_s)
{
    double best_s = INFINITY;
    grid.task_s = task_s;
    for (int trial = 0; trial < REPEATS; trial++)
        best_s = fmin(best_s, stencil_seconds(&grid));
    return grid.rows * grid.width * task_s / STENCIL_CORES / best_s;
}

static double metg(int width, const char *setting)
{
    const stencil grid = {width, TASKS / width, 0, setting};
    double enough_s = 0.25e-6;
    while (enough_s < 1e-4 && efficiency(grid, enough_s) < 0.5)
        enough_s *= 2;
    double too_short_s = enough_s > 0.25e-6 ? enough_s / 2 : 0;
    for (int halving = 0; halving < HALVINGS && enough_s > 1.03 * too_short_s; halving++) {
        const double between_s = (enough_s + too_short_s) / 2;
        *(efficiency(grid, between_s) < 0.5 ? &too_short_s : &enough_s) = between_s;
    }
    return enough_s;
}

int main(int argc, char **argv)
{
    const int width = argc == 2 || argc == 3 ? peer_count(argv[1]) : 0;
    if (width < STENCIL_CORES || width > STENCIL_WIDEST) {
        (void)fprintf(stderr, "usage: %s WIDTH [SETTING]\n", argv[0]);
        return 2;
    }
    const char *best_setting = argc == 3 ? argv[2] : stencil_settings[0];
    double best_s = metg(width, best_setting);
    for (size_t i = 1; argc == 2 && stencil_settings[i]; i++) {
        const double seconds = metg(width, stencil_settings[i]);
        if (seconds < best_s) {
            best_s = seconds;
            best_setting = stencil_settings[i];
        }
    }
    peer_print(best_s, best_setting);
    return 0;
}
