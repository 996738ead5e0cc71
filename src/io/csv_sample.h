/* The first rows of a table, as the delimiter that fits them best cuts them. */
#ifndef HD_IO_CSV_SAMPLE_H
#define HD_IO_CSV_SAMPLE_H

#include "base/arena.h"
#include "io/csv_names.h"

typedef struct hd_sample {
    char delimiter;
    hd_row *rows;
    size_t count;
    const char *end; /* in the text; after a failure, its place */
    /* About the lower half of the rows, which is the least likely to hold titles: */
    size_t known_columns;
    size_t used_columns; /* that are not empty throughout */
    bool *numeric;       /* for each known column: whether it holds numbers */
} hd_sample;

/* The sample lives in `arena`. */
bool hd_sample_take(const char *text, const hd_dialect *dialect, const hd_clues *clues,
                    hd_arena *arena, hd_sample *sample, hd_error *error);

#endif
