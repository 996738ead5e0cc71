/* How an array lies in the ranks' own memory: on all of them, on one, or block-cyclically. */
#ifndef HD_GRAPH_SPREAD_H
#define HD_GRAPH_SPREAD_H

#include "base/error.h"
#include "base/view.h"

/* One axis of a matrix, dealt out in blocks to the places along that axis of a process grid. */
typedef struct hd_deal {
    int64_t block, places;
    int64_t first;  /* the place of block 0 */
    int64_t offset; /* where the array starts, within a larger matrix */
} hd_deal;

#define HD_UNDIVIDED ((hd_deal){HD_MAX_ELEMENTS, 1, 0, 0})

typedef struct hd_spread {
    hd_deal deal[2];
    heddle_triangle triangle; /* the part that the memory holds */
    bool everywhere;          /* every rank has all of it */
    bool is_output;
    bool is_shared; /* on some rank, an input and an output lie in the same memory */

    /* The rank at each place, row by row. NULL for a grid of one place, which is `rank`. */
    uint32_t *ranks;
    uint32_t rank;

    /* This rank's part, whose indices count only the rows and columns that it holds. */
    hd_view local;

    /* A ScaLAPACK matrix learns its places from its BLACS grid, and its ranks before a run. */
    bool has_descriptor;
    int64_t own_place; /* -1 outside the grid */
} hd_spread;

/* How many of the indices below `end` lie at `place`, counting from the larger matrix's start. */
int64_t hd_deal_count(const hd_deal *deal, int64_t place, int64_t end);

static inline int64_t hd_spread_places(const hd_spread *spread)
{
    return spread->deal[0].places * spread->deal[1].places;
}

static inline uint32_t hd_spread_rank(const hd_spread *spread, int64_t place)
{
    return spread->ranks ? spread->ranks[place] : spread->rank;
}

/* The places that hold some of `box` are numbered from 0. Gives the one numbered `piece`, or -1. */
int64_t hd_spread_holder(const hd_spread *spread, const hd_view *box, int64_t piece);

/* The part of `box` that `place` holds, packed row-major at `data`, in that place's indices. */
hd_view hd_spread_piece(const hd_spread *spread, const hd_view *box, int64_t place, void *data);

/* A view in the whole array's indices, or in those of one place. */
typedef struct hd_spread_side {
    hd_view view;
    bool is_local;
} hd_spread_side;

/* Copies the elements of `box` that `place` holds. */
void hd_spread_copy(const hd_spread *spread, const hd_view *box, int64_t place, hd_spread_side to,
                    hd_spread_side from);

/* Copies the elements that both matrices cover and that lie in `triangle` of the whole. */
void hd_copy_triangle(const hd_view *to, const hd_view *from, heddle_triangle triangle);

/* Whether `box` has no element in the spread's triangle. */
bool hd_spread_misses(const hd_spread *spread, const hd_view *box);

/* Makes a matrix's spread that of its transpose, in the same memory. */
void hd_spread_transpose(hd_spread *spread);
hd_view hd_view_transposed(hd_view matrix);

/* Whether the spans of this rank's parts meet. */
bool hd_spreads_overlap(const hd_spread *a, const hd_spread *b);

#endif
