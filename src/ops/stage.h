/* A stage is one tiled pass of a kernel, such as the factorisation within `solve`.
 *
 * Its launches form chains. A chain is the launches, called steps, that write the same tiles one
 * after another: for a product, one tile of the result and a step for each term of its sum.
 * Each tile is written by one chain, and other chains read it only once that chain has ended.
 * A chain reads only from earlier stages and from lower-numbered chains of its own stage.
 *
 * Launches are never stored. A stage's rule describes any one of them on demand, so planning
 * needs memory for each tile and not for each launch. */
#ifndef HD_OPS_STAGE_H
#define HD_OPS_STAGE_H

#include <assert.h>

#include "base/numbers.h"
#include "ops/routine.h"
#include "ops/tile.h"

/* A recipe that a chain's last launch applies to its tile of `result`, after its routine. */
typedef struct hd_epilogue {
    const struct hd_recipe *recipe;
    const hd_grid *inputs; /* the recipe's other ones, which the launch reads last */
    hd_grid result;
    uint32_t input_count;
    uint32_t result_input;             /* the result's place among the recipe's inputs */
    int written_axis[HEDDLE_MAX_DIMS]; /* what the routine calls each axis of the result */
} hd_epilogue;

typedef struct hd_launch {
    const hd_routine *routine;
    const hd_epilogue *epilogue; /* not for a rule to set */
    uint32_t flags;
    uint32_t steps; /* how many the chain has; 1 unless the rule says otherwise */

    hd_tile *reads, *writes; /* every step of a chain lists the same writes */
    uint32_t read_count, write_count;
    /* The last this many reads only order the launch: their data does not travel, and the
     * routine does not see them. */
    uint32_t wait_count;
    uint32_t capacity;

    /* On step 0: a read, of the first write's shape and dtype, whose memory that write takes over
     * if nothing else needs it. The routine must then work with both at one address. Or HD_NONE. */
    uint32_t reuse;
    bool preload; /* the first write starts with that read's values, taken over or copied */
    bool clings;  /* away from its home, it would take other tiles along and have to come back */

    double flops;   /* the planner adds the cost of touching the tiles */
    double seconds; /* work that is not arithmetic */
    uint64_t scratch_bytes;

    /* The place in a matrix of tiles that gives the launch its block-cyclic home node.
     * With a row alone, the rows are dealt out over all nodes. */
    uint32_t home_row, home_column; /* HD_NONE: wherever its inputs are */
    uint32_t rank;                  /* the one that it must run on, or HD_NONE. Not in a source. */
    uint32_t cores;                 /* that it keeps to itself: 1, or up to all that its rank has */

    /* The id of a tile that an HD_STAGE_DECIDES stage writes, or HD_NONE. The launch is planned
     * only once that verdict has reached rank 0, and left out if it is "no". Whatever needs the
     * result of a launch that is left out must be left out too. */
    uint32_t guard;
} hd_launch;

/* Fills in a launch that starts out empty. It is called several times for each launch, from any
 * thread, so it must be quick and depend on its arguments alone. */
typedef void hd_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch);

static inline void hd_launch_read(hd_launch *launch, hd_tile tile)
{
    assert(launch->read_count < launch->capacity && launch->wait_count == 0);
    launch->reads[launch->read_count++] = tile;
}

/* Comes after all reads. */
static inline void hd_launch_wait(hd_launch *launch, hd_tile tile)
{
    assert(launch->read_count < launch->capacity);
    launch->reads[launch->read_count++] = tile;
    launch->wait_count++;
}

static inline void hd_launch_write(hd_launch *launch, hd_tile tile)
{
    assert(launch->write_count < launch->capacity);
    launch->writes[launch->write_count++] = tile;
}

/* Reads `tile` as the first value of the tile that the launch writes. */
static inline void hd_launch_start_from(hd_launch *launch, hd_tile tile)
{
    launch->reuse = launch->read_count;
    launch->preload = true;
    hd_launch_read(launch, tile);
}

enum {
    /* Its chains have one step, one write and no reads, and give the same tile whenever they
     * run. Each waits for its first reader, runs on that reader's node, and may run again. */
    HD_STAGE_SOURCE = 1,
    /* A chain whose tiles nothing reads is left out: the zero half of a triangle costs nothing. */
    HD_STAGE_ON_DEMAND = 2,
    /* A source that is cheaper to run again than to send: each node that needs a tile makes it. */
    HD_STAGE_EVERYWHERE = 4,
    /* It moves data or orders launches: it stays on the CPU, and reports do not count it. */
    HD_STAGE_PLUMBING = 8,
    /* Each chain has one step and writes one f32 scalar, on the CPU: 0 is the verdict "no" for
     * the launches that it guards. So is leaving it out. */
    HD_STAGE_DECIDES = 16,
    /* Chain r has one step and runs on rank r. They start together, when no other launch is
     * running, so the first one's inputs must stand for those of all: see hd_wait_for(). The
     * routine is called on every rank even after a failure. It is then `abandoned`, or its last
     * output has no data, and it must only tell the other members so. */
    HD_STAGE_GANG = 32,
    /* Its tiles stay on their nodes for the graph's next run, which then skips the stage. */
    HD_STAGE_KEPT = 64,
    /* Its verdict is usually "yes", which a simulation then assumes. */
    HD_STAGE_LIKELY = 128
};

typedef struct hd_stage_spec {
    hd_rule *rule;
    const void *params; /* copied; both the rule and the routines get the copy */
    size_t params_size;
    int64_t chains;
    uint32_t most_tiles; /* that one launch reads, or writes */
    uint32_t flags;
    bool wide; /* its launches may keep several cores */
} hd_stage_spec;

#endif
