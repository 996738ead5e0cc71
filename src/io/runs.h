/* A box of a row-major file, as the longest stretches of elements that lie side by side. */
#ifndef HD_IO_RUNS_H
#define HD_IO_RUNS_H

#include "base/view.h"

typedef struct hd_runs {
    int64_t length; /* of each run, in elements */
    int64_t start;  /* of the current run, in elements from the array's first */
    int64_t step;   /* from one run to the next in the same plane; 0 where there is only one */
    int axes;       /* that count the runs */
    hd_shape box;
    int64_t stride[HEDDLE_MAX_DIMS], index[HEDDLE_MAX_DIMS];
} hd_runs;

/* At the first run of `box`, which is not empty. */
hd_runs hd_runs_of(const hd_shape *array, const hd_view *box);

/* False after the last. */
bool hd_runs_next(hd_runs *runs);

#endif
