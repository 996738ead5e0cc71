/* A graph cut into stages. Every rank makes the same one, so commands name launches by number. */
#ifndef HD_OPS_PROGRAM_H
#define HD_OPS_PROGRAM_H

#include "base/compile.h"
#include "graph/graph.h"
#include "keeper/keepers.h"
#include "ops/stage.h"

enum { HD_MAX_TILES = 1 << 26 };

/* An output's tiles, and the program's memory that they are bound for. */
typedef struct hd_outlet {
    hd_grid grid;
    const hd_spread *spread;
} hd_outlet;

typedef struct hd_stage {
    hd_rule *rule;
    const void *params;
    const hd_epilogue *epilogue; /* or NULL */
    const hd_outlet *outlet;     /* that it may write tiles of, or NULL */
    const hd_tile *gates;        /* the first step of each chain also waits for these */
    uint32_t gate_count;
    uint32_t kernel;
    uint32_t chain_count;
    uint32_t guard; /* of its launches, unless the rule says otherwise */
    uint8_t flags;
    uint8_t priority; /* an hd_priority, with what it inherits from its dependents */
    uint8_t device;   /* an hd_device, with the settings applied */
} hd_stage;

/* All zeros is an empty program. */
typedef struct hd_program {
    const hd_graph *graph;
    int64_t tile;
    HD_VECTOR(hd_stage) stages; /* in dependency order, with each kernel's together */
    HD_VECTOR(uint64_t) tile_bytes;
    uint32_t chain_count;
    uint32_t own_chains; /* the kernels'; the rest store outputs and meet futures */
    uint32_t most_tiles; /* that any launch reads, or writes */
    uint64_t total_bytes;
    uint32_t stage_flags;   /* that any stage has */
    bool has_wide_launches; /* some keep several cores */
    bool has_mixed_priorities;
    bool is_frugal;     /* it is to hold as few tiles as it can, whatever the budget */
    hd_keepers keepers; /* of its exec kernels, during a run */
    uint32_t *hosts;    /* NULL, or for each kernel 0 or 1 + the kernel that it is fused into */
    hd_arena arena;
} hd_program;

void hd_program_clear(hd_program *program);

/* Gives `launch` room for this many reads and as many writes. False when out of memory. */
bool hd_launch_init(hd_launch *launch, uint32_t most_tiles);
void hd_launch_clear(hd_launch *launch);

void hd_launch_epilogue(hd_launch *launch, const hd_epilogue *epilogue);

static inline void hd_stage_describe(const hd_stage *stage, uint32_t chain, uint32_t step,
                                     hd_launch *launch)
{
    hd_tile *const reads = launch->reads;
    hd_tile *const writes = launch->writes;
    const uint32_t capacity = launch->capacity;
    HD_ZERO(*launch);
    launch->reads = reads;
    launch->writes = writes;
    launch->capacity = capacity;
    launch->steps = launch->cores = 1;
    launch->reuse = launch->home_row = launch->home_column = launch->rank = HD_NONE;
    launch->guard = stage->guard;
    stage->rule(stage->params, chain, step, launch);
    if (stage->epilogue && step + 1 == launch->steps)
        hd_launch_epilogue(launch, stage->epilogue);
    for (uint32_t i = 0; step == 0 && i < stage->gate_count; i++)
        hd_launch_wait(launch, stage->gates[i]);
}

/* Where on `rank` the launch may write its tile so that storing it has nothing to copy, or NULL. */
void *hd_launch_destination(const hd_stage *stage, const hd_launch *launch, uint32_t rank);

/* How many of the launch's reads the routine is given. */
static inline uint32_t hd_launch_input_count(const hd_launch *launch)
{
    return launch->routine->ignores_inputs ? 0 : launch->read_count - launch->wait_count;
}

/* The tiles that the routine is given: its inputs, and then its outputs. */
static inline hd_tile hd_operand_tile(const hd_launch *launch, uint32_t i)
{
    const uint32_t inputs = hd_launch_input_count(launch);
    return i < inputs ? launch->reads[i] : launch->writes[i - inputs];
}

/* The dtype under which a launch is looked up and timed. */
static inline heddle_dtype hd_launch_dtype(const hd_launch *launch)
{
    const hd_tile *tile = launch->write_count ? launch->writes : launch->reads;
    return launch->write_count + launch->read_count ? tile->layout->dtype : HEDDLE_F64;
}

#endif
