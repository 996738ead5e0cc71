/* The routine behind the ops that only move elements, and the stages that they build with it. */
#ifndef HD_OPS_COPY_H
#define HD_OPS_COPY_H

#include "ops/op.h"

/* The flags of "copy", which say where its inputs' elements go in out[0]. It converts dtypes. */
typedef enum hd_copy_way {
    HD_COPY_PLAIN,         /* to the same place in the whole array; this needs no params */
    HD_COPY_MAPPED,        /* as `axes` says */
    HD_COPY_FLAT,          /* to the same row-major index; each tile is one run of its array */
    HD_COPY_FROM_DIAGONAL, /* from matrices to a vector */
    HD_COPY_TO_DIAGONAL,   /* from vectors to a matrix, which is first filled with zeros */
    HD_COPY_ADD_DIAGONAL,  /* added to the matrix, which in[0] is the start of; scalars repeat */
    HD_COPY_JOINED /* + k: one after another along `axis`, and in[0] is from the kth array */
} hd_copy_way;

/* Index i along an axis of the result is `start` + i × `step` along the input's axis `from`. */
typedef struct hd_axis_map {
    int from; /* negative for a new axis of length 1 */
    int64_t start, step;
} hd_axis_map;

typedef union hd_copy_params {
    hd_axis_map axes[HEDDLE_MAX_DIMS];
    struct {
        hd_shape from, to;
    } flat;
    int64_t diagonal; /* its column minus its row */
    struct {
        int axis;
        const int64_t *starts; /* of each array */
    } joined;
} hd_copy_params;

/* Two views of one shape: what the call takes from in[input], and where that goes. False where
 * there is nothing to do. */
bool hd_copy_pair(const hd_call *call, uint32_t input, hd_view *to, hd_view *from);

/* A tile that is made of more than this many is filled in several steps. */
enum { HD_PIECES_PER_STEP = 16 };

/* Fills `to` from `from`, whatever the tiles of each. */
typedef struct hd_gather {
    hd_copy_params map;
    hd_grid from, to;
    bool is_unmoved; /* each tile has the elements of one input tile, in their order */
} hd_gather;

/* The map that moves nothing. */
hd_copy_params hd_identity_map(void);

bool hd_add_gather(const hd_lowering *lowering, const hd_gather *gather, uint32_t stage_flags);

/* Tiles that are long runs of memory. heddle need not copy them out of a caller's array, and stores
 * each with one write. */
hd_extents hd_long_runs(const hd_lowering *lowering, const hd_shape *shape);

/* The tiles for a result that could have any: the wish, or long runs if it is only stored. */
hd_extents hd_free_extents(const hd_lowering *lowering);

/* Whether the array is an input that lies in memory, and whose long runs so cost nothing. */
bool hd_is_in_memory(const hd_graph *graph, uint32_t array);

/* For an op that any tiles of its one input suit: wishes for those runs. */
void hd_need_borrowed_tiles(const hd_lowering *lowering, hd_need *needs);

/* The flags of a stage that need only make those tiles of the result that are read. */
static inline uint32_t hd_on_demand(const hd_lowering *lowering)
{
    return lowering->is_read ? HD_STAGE_ON_DEMAND : 0;
}

/* Checks an axis of an array with `ndim` of them, and counts a negative one from the end. Refuses
 * one whose bit is set in `seen`, and sets it. */
bool hd_resolve_new_axis(int64_t given, int ndim, unsigned *seen, int *axis, hd_error *error);

#endif
