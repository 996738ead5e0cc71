/* The planner's state, shared by its parts.
 *
 * Its times are on a clock of its own, which predictions drive and completions move forward. */
#ifndef HD_PLAN_STATE_H
#define HD_PLAN_STATE_H

#include "plan/planner.h"
#include "plan/queue.h"
#include "plan/recovery.h"
#include "plan/sequence.h"
#include "plan/timeline.h"

/* A tile on one node. */
typedef struct hd_spot {
    uint32_t node, slot; /* node is HD_NONE for nowhere */
} hd_spot;

typedef struct hd_copy {
    uint32_t tile; /* HD_NONE in a free slot or a signal's */
    uint32_t used; /* the serial of the last launch that needed it */
    hd_spot next;  /* another copy of the tile; in a free slot, .slot is the next free one */
    double ready_s;
    double sendable_s; /* after the sends that it has been given */
} hd_copy;

typedef enum hd_tile_phase {
    HD_TILE_UNPLANNED, /* its chain has launches left to plan */
    HD_TILE_LATENT,    /* a source's, which a reader can have made anywhere */
    HD_TILE_PLANNED
} hd_tile_phase;

typedef enum hd_verdict { HD_UNDECIDED, HD_YES, HD_NO } hd_verdict;

typedef struct hd_tile_state {
    uint32_t readers; /* reads that are not planned yet */
    uint32_t chain;
    uint32_t waiters; /* a list of chains */
    float path_s;     /* the longest remaining path of any reader */
    hd_spot copies;
    uint8_t phase;   /* an hd_tile_phase */
    uint8_t verdict; /* an hd_verdict, for a tile that guards launches */
    uint8_t stage_flags;
    bool is_result; /* an output has read it, so a checkpoint keeps it */
} hd_tile_state;

typedef struct hd_chain_state {
    uint32_t stage, index;
    uint32_t step; /* the next one to plan; HD_NONE for none, or in a source */
    uint32_t next_waiter;
    uint32_t in_flight;
    float path_s; /* from the next step on */
} hd_chain_state;

/* The launches of one priority or higher that are planned and have not completed. */
typedef struct hd_load {
    uint32_t launches;
    double seconds;
} hd_load;

typedef struct hd_node_state {
    hd_load load[HD_PRIORITIES];
    hd_timeline timeline;
    bool has_news;          /* it is among the planner's `addressed` */
    uint32_t next_with_gpu; /* a ring of the nodes that have one */
    uint64_t used_bytes, budget;
    /* Of tiles whose first copy it has, and that cannot be made again. These stay. */
    uint64_t lasting_bytes, lasting_budget;
    HD_VECTOR(hd_copy) slots;
    uint32_t free_slot, eviction_hand;
    hd_stream stream;
} hd_node_state;

typedef struct hd_ticket {
    hd_cost cost;
    double predicted_s, core_seconds, end_s;
    uint32_t chain; /* in a free ticket, the next free one */
    uint32_t node, priority, stage;
    bool is_awaited;  /* by a checkpoint */
    uint32_t decides; /* the tile that its completion brings the verdict of, or HD_NONE */
} hd_ticket;

/* A chain that may not start until the frugal order has come near it. */
typedef struct hd_held {
    uint64_t growth;
    uint32_t chain;
} hd_held;

typedef struct hd_launch_name {
    uint32_t stage, chain, step;
} hd_launch_name;

struct hd_planner {
    const hd_program *program;
    hd_cluster cluster;
    hd_predictor *predictor;
    hd_error *error; /* of the call in progress */
    hd_style style;
    bool follows_blueprint;
    double blueprint_credit_s;

    hd_tile_state *tiles;
    hd_chain_state *chains;
    float *estimate_scale; /* for each kernel with `estimated_us`: that over its modelled time */
    uint32_t chains_left;  /* not counting sources that wait for a reader */
    double flops;
    double work_s, done_s; /* modelled: of all launches, and of those that have completed */
    double path_s;         /* and of the longest chain of dependent ones */

    hd_queue queue;
    hd_node_state *nodes;
    HD_VECTOR(uint32_t) addressed; /* the nodes with new commands */
    hd_load load[HD_PRIORITIES];   /* of the whole cluster */
    HD_VECTOR(hd_ticket) tickets;
    uint32_t free_ticket;
    uint32_t serial; /* of the launch being planned */
    double now_s;

    HD_VECTOR(uint32_t) decided; /* tiles whose verdicts have come in since the last advance */
    bool gang_in_flight;
    uint64_t completed;

    bool is_tight;        /* some node could not hold every tile at once */
    hd_sequence sequence; /* all zeros where any order will do */
    size_t cursor;        /* its first stretch that is not all planned */
    uint64_t growth, headroom;
    HD_VECTOR(hd_held) held; /* a heap */

    uint32_t cores, gpus, most_cores;
    uint32_t grid_rows, grid_columns; /* of nodes, for block-cyclic homes */
    uint32_t full_nodes;              /* with a launch for every core */
    uint32_t lightest, scout;         /* the least loaded node seen, and the next one to look at */
    uint32_t last_chosen;
    uint32_t gpu_scout; /* the last one with a GPU that was looked at */

    /* Planning one launch can pull in a source, and either can wake a chain. */
    hd_launch launch, pulled, woken;
    uint32_t *slots; /* of `launch` */
};

static inline const hd_stage *hd_chain_stage(const hd_planner *planner, uint32_t chain)
{
    return &planner->program->stages.items[planner->chains[chain].stage];
}

static inline void hd_describe_next(const hd_planner *planner, uint32_t chain, hd_launch *launch)
{
    const hd_chain_state *state = &planner->chains[chain];
    hd_stage_describe(hd_chain_stage(planner, chain), state->index, state->step, launch);
}

/* Room for so many more words of the node's commands. NULL when out of memory. */
static inline hd_stream *hd_stream_with_room(hd_planner *planner, uint32_t node, size_t words)
{
    hd_node_state *state = &planner->nodes[node];
    if (!state->has_news)
        planner->addressed.items[planner->addressed.count++] = node;
    state->has_news = true;
    return hd_vector_reserve(&state->stream, words) ? &state->stream : NULL;
}

static inline hd_copy *hd_copy_at(const hd_planner *planner, hd_spot place)
{
    return &planner->nodes[place.node].slots.items[place.slot];
}

static inline uint64_t hd_bytes_of(const hd_planner *planner, uint32_t tile)
{
    return planner->program->tile_bytes.items[tile];
}

/* The slot that holds `tile` on `node`, or HD_NONE. */
static inline uint32_t hd_slot_of(const hd_planner *planner, uint32_t tile, uint32_t node)
{
    hd_spot place = planner->tiles[tile].copies;
    while (place.node != node && place.node != HD_NONE)
        place = hd_copy_at(planner, place)->next;
    return place.node == node ? place.slot : HD_NONE;
}

static inline double hd_transfer_seconds(const hd_planner *planner, uint64_t bytes)
{
    return planner->cluster.latency_s + (double)bytes / planner->cluster.bytes_per_s;
}

/* Whether read `i` is met by a signal. A tiny tile travels itself, which then serves all of a
 * node's launches that wait for it. */
static inline bool hd_only_signals(const hd_planner *planner, const hd_launch *launch, uint32_t i)
{
    return i >= launch->read_count - launch->wait_count &&
           hd_bytes_of(planner, launch->reads[i].id) > HD_CACHE_LINE;
}

static inline double hd_ready_time(const hd_planner *planner, uint32_t tile)
{
    const hd_spot first = planner->tiles[tile].copies;
    return first.node == HD_NONE ? 0 : hd_copy_at(planner, first)->ready_s;
}

/* Whether a node that lacks the tile makes it, instead of having it sent. */
static inline bool hd_is_made_on_the_spot(const hd_tile_state *tile)
{
    return tile->phase == HD_TILE_LATENT || tile->stage_flags & HD_STAGE_EVERYWHERE;
}

static inline bool hd_can_be_made_again(const hd_tile_state *tile)
{
    return (tile->stage_flags & (HD_STAGE_SOURCE | HD_STAGE_KEPT)) == HD_STAGE_SOURCE;
}

/* Whether write `i` ends with the launch that makes it, since nothing reads it. */
static inline bool hd_is_fleeting(const hd_planner *planner, const hd_launch *launch, uint32_t i)
{
    return launch->steps == 1 && planner->tiles[launch->writes[i].id].readers == 0;
}

/* Whether a node's GPUs would speed it up: it has arithmetic enough to pay for the copies. */
static inline bool hd_suits_gpus(const hd_planner *planner, const hd_stage *stage,
                                 const hd_launch *launch)
{
    return planner->gpus && stage->device != HD_DEVICE_CPU && launch->cores == 1 &&
           launch->write_count &&
           launch->flops >= 2 * (double)hd_bytes_of(planner, launch->writes[0].id);
}

/* budget.c */

/* Refuses a program whose survey alone would take too long or too much memory. */
bool hd_can_be_surveyed(hd_planner *planner);
/* After the survey. */
bool hd_budget(hd_planner *planner);
bool hd_must_hold(const hd_planner *planner, uint32_t chain);
bool hd_hold(hd_planner *planner, uint32_t chain);
/* Offers the held chains that have come within reach. */
bool hd_let_through(hd_planner *planner);

/* recovery.c */

/* After the survey: passes over the launches that the checkpoint has behind it. */
void hd_resume(hd_planner *planner);
/* Saves what planner->launch, which stores an output, reads: a resumed run stores it again. */
bool hd_save_results(hd_planner *planner);
bool hd_seal_when_saved(hd_planner *planner);

/* frontier.c: which chains can go on. Each function is false when out of memory. */

/* Queues the chain's next launch, or has it wait for an input or a verdict. */
bool hd_offer(hd_planner *planner, uint32_t chain, bool may_follow);
/* Offers the chains that wait for `tile` again. */
bool hd_wake(hd_planner *planner, uint32_t tile);

/* issue.c */

/* Plans the chain's next launch, which is in planner->launch, with all that it needs. */
bool hd_issue(hd_planner *planner, uint32_t chain);
/* Issues a launch that is no chain's step, on `spot`, whose slot holds its one tile if it has one.
 * It counts as in flight for `chain`. */
bool hd_issue_aside(hd_planner *planner, hd_launch_name name, uint32_t chain, hd_spot spot);
/* Gives up the claims of planner->launch, which is left out, on its tiles. */
bool hd_leave_out(hd_planner *planner, uint32_t step);
/* Moves on from `node` to the first where planner->launch has room. */
bool hd_admit(hd_planner *planner, const hd_stage *stage, uint32_t *node);
/* Takes a completed launch off its node's timeline. */
void hd_unbook(hd_planner *planner, uint32_t number);

/* survey.c */

/* Counts every tile's readers and finds every chain's remaining path. False when out of memory. */
bool hd_survey(hd_planner *planner);
double hd_launch_seconds(const hd_planner *planner, const hd_stage *stage, const hd_launch *launch);

/* holdings.c. Each function that can fail has filled in planner->error by then. */

bool hd_reserve(hd_planner *planner, uint32_t tile, uint32_t node, uint32_t *slot);
/* Has `tile` sent to `node`, or with `signal` only word that it is written. */
bool hd_bring(hd_planner *planner, uint32_t tile, uint32_t node, bool signal, uint32_t *slot);
/* Gives up a slot that a launch command has marked HD_LAST_USE. */
void hd_vacate(hd_planner *planner, hd_spot place);
/* Frees every copy of `tile` but the one on `keeper`, which may be HD_NONE. */
bool hd_drop_copies(hd_planner *planner, uint32_t tile, uint32_t keeper);
/* Evicts until `launch` fits on `node`, if it can. */
bool hd_make_room(hd_planner *planner, const hd_launch *launch, uint32_t node, bool *fits);

/* placement.c */

/* When a launch would start on the node. */
double hd_start_on(const hd_planner *planner, uint32_t node, uint32_t priority, double ready_s,
                   double seconds);
/* For planner->launch. */
bool hd_may_run_on(const hd_planner *planner, const hd_stage *stage, uint32_t node);
uint32_t hd_choose_node(hd_planner *planner, const hd_stage *stage, const hd_launch *launch,
                        const hd_cost *cost);

#endif
