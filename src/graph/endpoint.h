/* Where a graph's inputs come from and its outputs go. Each kind embeds one as its first member. */
#ifndef HD_GRAPH_ENDPOINT_H
#define HD_GRAPH_ENDPOINT_H

#include "graph/spread.h"

/* Every rank has its own, and any of them may be asked for any box. */
typedef struct hd_source hd_source;
struct hd_source {
    hd_shape shape;
    heddle_dtype dtype;
    bool symmetric; /* by construction, so that nothing needs to check it */
    bool in_memory; /* reading a box costs less than getting it from another rank */
    /* Where it is in the program's memory. Only one that is everywhere and whole can be read. */
    hd_spread *spread;

    /* Optional: where the box's values lie packed row-major, or NULL if they do not. */
    const void *(*lend)(const hd_source *source, const hd_view *box);
    /* Fills `box`, a row-major view of this dtype. Threads call it at the same time. */
    bool (*read)(hd_source *source, const hd_view *box, hd_error *error);
    void (*destroy)(hd_source *source);
};

/* What a sink learns at the start of a run. */
typedef struct hd_sink_start {
    hd_shape shape;
    heddle_dtype dtype;
    int rank;
    uint64_t run_token; /* the same on every rank and new for each run: names temporary files */
    bool is_trial; /* it only checks the array and sets `parallel`; close is all that follows */
} hd_sink_start;

/* The summary shows the values of an output with at most this many. */
enum { HD_MOST_SHOWN = 16 };

static inline bool hd_is_shown(const hd_shape *shape)
{
    return hd_shape_size(shape) > 0 && hd_shape_size(shape) <= HD_MOST_SHOWN;
}

/* A run calls open on rank 0 and then on the other ranks, write for each tile, finish on every
 * rank, and publish on rank 0 once all sinks on all ranks have finished. It stops at the first
 * failure. It always ends with close, whether or not it reached open. */
typedef struct hd_sink hd_sink;
struct hd_sink {
    /* Set by open, alike on all ranks: any rank may write a tile. Otherwise only rank 0 does. */
    bool parallel;
    const char *path;  /* the file that it writes, or NULL */
    hd_spread *spread; /* the program's memory, which takes the place of `write`; or NULL */
    /* Of a file, on rank 0, after the last run: */
    bool is_published;
    double shown[HD_MOST_SHOWN];

    bool (*open)(hd_sink *sink, const hd_sink_start *start, hd_error *error);
    /* Threads call it at the same time, with boxes that do not overlap. */
    bool (*write)(hd_sink *sink, const hd_view *box, hd_error *error);
    bool (*finish)(hd_sink *sink, hd_error *error);
    bool (*publish)(hd_sink *sink, hd_error *error);
    /* Removes all that was not published, and leaves the sink ready for another run. */
    void (*close)(hd_sink *sink);
    void (*destroy)(hd_sink *sink);
};

/* Reads a row-major array at `data`, which `release` (unless NULL) is given at the end.
 * NULL when out of memory, with `data` released. */
hd_source *hd_memory_source(const void *data, heddle_dtype dtype, const hd_shape *shape,
                            void (*release)(void *));

/* Writes the array row-major to the `bytes` at `data` on rank 0. NULL when out of memory. */
hd_sink *hd_memory_sink(void *data, size_t bytes);

/* The same for any array of `shape` in the program's memory. They copy the spread. */
hd_source *hd_spread_source(const hd_spread *spread, const hd_shape *shape);
hd_sink *hd_spread_sink(const hd_spread *spread, const hd_shape *shape);

/* Where the box's values lie packed row-major, on a rank that holds the whole array in that dtype.
 * NULL if they do not. */
void *hd_spread_packed(const hd_spread *spread, const hd_view *box);

#endif
