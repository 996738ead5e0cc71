/* An op: one table entry that says how a kernel is checked and how it is cut into launches. */
#ifndef HD_OPS_OP_H
#define HD_OPS_OP_H

#include "graph/graph.h"
#include "ops/stage.h"

typedef struct hd_tiler hd_tiler;

/* How a kernel wants one input. It starts out as {.any = true} with the array's own dtype. */
typedef struct hd_need {
    bool any;           /* whatever tiling the array has; extents, if any, are only a wish */
    hd_extents extents; /* otherwise these, by the input's own axes; clipped to its shape */
    heddle_dtype dtype; /* converted where it differs */
} hd_need;

/* What the tiling may depend on besides the graph. It is the same on all ranks. For results to be
 * the same on any number of ranks, only a gang or an input's place may depend on `ranks`. */
typedef struct hd_setup {
    const hd_settings *settings;
    int64_t tile;
    uint32_t ranks, gpus;
    uint32_t most_cores; /* of any rank */
    bool allows_gangs;
    /* The bytes that a launch may gather to store them faster, which can keep a whole output in
     * memory. So it is 0 unless all arrays fit with ease. */
    uint64_t spare_room;
} hd_setup;

/* One kernel on its way to stages. */
typedef struct hd_lowering {
    hd_tiler *tiler;
    const hd_setup *setup;
    const hd_graph *graph;
    const hd_kernel *kernel;
    int64_t tile; /* the edge of a square tile */
    /* The tiling that the first result's readers would like, or else the default one. An op may
     * ignore it: a retile then makes up the difference. */
    hd_extents wish;
    bool is_read;                 /* a kernel or an output reads one of the results */
    bool is_operand;              /* a kernel reads the first result */
    const struct hd_group *group; /* that the kernel is the root of, or NULL: see fusion.h */
    const hd_grid *inputs;        /* for `lower`: as `needs` asked for them */
    hd_grid *results;             /* `lower` fills these in */
    hd_error *error;
} hd_lowering;

typedef struct hd_op {
    hd_signature signature; /* first, so that a kernel's signature leads to its op */
    /* The whole kernel's arithmetic, which picks the default tile size. NULL where it is at most
     * a few operations for each element. */
    double (*flops)(const hd_graph *graph, const hd_kernel *kernel);
    bool independent_tiles; /* no tile of the result waits for another, so tiles may be larger */
    /* Says how it wants its inputs, from shapes, tile and wish alone. NULL: as they are. */
    void (*needs)(const hd_lowering *lowering, hd_need *needs);
    /* Makes the results' grids, and the stages that write every tile of them. */
    bool (*lower)(const hd_lowering *lowering);
    /* It handles f16, bf16 and f8e4m3 itself. Other ops see such arrays as f32: see narrow.h. */
    bool takes_narrow;
    /* Its part in fusion: see fusion.h. */
    const struct hd_pointwise *pointwise;
    bool takes_prologue; /* it reads its one input through a recipe */
    bool takes_epilogue; /* its last stage may apply a recipe to the tiles of its one result */
    hd_device only_on;   /* HD_DEVICE_AUTO where it has code for both */
} hd_op;

static inline const hd_op *hd_op_of(const hd_kernel *kernel)
{
    return (const hd_op *)kernel->signature;
}

/* What `lower` builds with. Each fills in lowering->error when it fails. */

/* The tiling alone, for values that are never stored. NULL after a failure. */
const hd_layout *hd_new_layout(const hd_lowering *lowering, const hd_shape *shape,
                               heddle_dtype dtype, const hd_extents *extents);

/* A new tiled array, for a result or for the kernel's own use. Extents are clipped to the shape. */
bool hd_new_grid(const hd_lowering *lowering, const hd_shape *shape, heddle_dtype dtype,
                 const hd_extents *extents, hd_grid *grid);

/* The same tiles under a shape that only adds or drops axes of length 1: a vector as a matrix. */
bool hd_alias_grid(const hd_lowering *lowering, hd_grid grid, const hd_shape *shape,
                   hd_grid *alias);

/* The same values under other extents or another dtype; `grid` itself where nothing differs. */
bool hd_retile(const hd_lowering *lowering, hd_grid grid, const hd_extents *extents,
               heddle_dtype dtype, hd_grid *retiled);

bool hd_add_stage(const hd_lowering *lowering, const hd_stage_spec *spec);

/* Makes the kernel's later stages wait until every tile of `grid` is written. */
bool hd_wait_for(const hd_lowering *lowering, hd_grid grid);

/* Guards the kernel's later stages, apart from sources, by a tile's verdict. HD_NONE ends that. */
void hd_only_if(const hd_lowering *lowering, uint32_t guard);

/* Memory that lives as long as the stages, for params that point to a list. Zeroed. */
void *hd_lowering_alloc(const hd_lowering *lowering, size_t bytes);

/* Copies into its one output, with conversion, the part that each input covers of it. */
extern const hd_routine hd_copy_routine;

#endif
