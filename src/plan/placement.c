/* Earliest predicted finish, among a few candidate nodes. */
#include <math.h>

#include "plan/state.h"

enum { SCOUTED_NODES = 4, HOLDERS_TRIED = 3, MOST_CANDIDATES = 32, CLINGING = 16 };
/* What any transfer costs its two ends. */
#define MESSAGE_SECONDS 0.2e-6
#define SECONDS_PER_CANDIDATE 10e-6
/* Far faster GPUs would soon wait for a launch on some other node's core, so its time counts up to
 * so many times: once for every GAIN_PER_MARGIN by which their node is faster. */
enum { MOST_CORE_MARGIN = 4, GAIN_PER_MARGIN = 4 };
/* A tile anchors a launch if it has at least so many bytes, and so many times all the others'.
 * With more readers to come, copies of it repay their transfer. */
enum { LEAST_ANCHOR_BYTES = 64 << 10, ANCHOR_RATIO = 4, MOST_ANCHORED_READERS = 32 };

double hd_start_on(const hd_planner *planner, uint32_t node, uint32_t priority, double ready_s,
                   double seconds)
{
    const hd_node_state *state = &planner->nodes[node];
    const hd_load *load = &state->load[priority];
    if (load->launches == state->load[HD_LOW].launches)
        return hd_timeline_find(&state->timeline, planner->now_s, ready_s, seconds).start_s;
    /* It overtakes what is booked with a lower priority. */
    const uint32_t cores = state->timeline.cores;
    return fmax(ready_s, planner->now_s + (load->launches < cores ? 0 : load->seconds / cores));
}

bool hd_may_run_on(const hd_planner *planner, const hd_stage *stage, uint32_t node)
{
    const hd_launch *launch = &planner->launch;
    if (launch->rank != HD_NONE)
        return node == launch->rank;
    if (planner->cluster.nodes[node].cores < HD_MIN(launch->cores, planner->most_cores))
        return false;
    return stage->device != HD_DEVICE_GPU || !planner->gpus || planner->cluster.nodes[node].gpus;
}

static bool has_free_core(const hd_planner *planner, uint32_t node)
{
    return planner->nodes[node].load[HD_LOW].launches < planner->cluster.nodes[node].cores;
}

/* Looks at a few more nodes each time, so that placing does not cost more on a larger cluster. It
 * goes further only for a node that is known to have a free core. */
static uint32_t find_lightest(hd_planner *planner, const hd_stage *stage)
{
    const uint32_t count = planner->cluster.node_count;
    double least = INFINITY;
    uint32_t node = planner->lightest;
    for (uint32_t seen = 0; seen <= count; seen++) {
        if (seen > SCOUTED_NODES && least < INFINITY &&
            (planner->full_nodes == count || has_free_core(planner, planner->lightest)))
            break;
        const hd_node_state *state = &planner->nodes[node];
        /* The second term orders the nodes that all have a core free. */
        const double busy = hd_timeline_free_at(&state->timeline, planner->now_s) +
                            1e-3 * state->load[HD_LOW].seconds / state->timeline.cores;
        if (busy < least && hd_may_run_on(planner, stage, node)) {
            least = busy;
            planner->lightest = node;
        }
        node = planner->scout = planner->scout + 1 == count ? 0 : planner->scout + 1;
    }
    return planner->lightest;
}

typedef struct choice {
    const hd_planner *planner;
    const hd_stage *stage;
    const hd_launch *launch;
    const hd_cost *cost;
    uint32_t incumbent; /* where the launch belongs unless that is clearly worse */
    uint32_t node;
    double score;
    double core_margin; /* for nodes with no GPU */
    uint32_t home;
    uint32_t beaten; /* the last node to lose, which need not be tried again */
    double soon_s;   /* any start before this is as good as another */
} choice;

typedef struct arrival {
    double ready_s, moving_s;
} arrival;

static void add_operand(const choice *c, uint32_t tile, bool signal, uint32_t node, arrival *inputs)
{
    const hd_planner *planner = c->planner;
    const hd_spot first = planner->tiles[tile].copies;
    if (first.node == HD_NONE)
        return;
    const uint32_t slot = hd_slot_of(planner, tile, node);
    double ready_s = hd_copy_at(planner, slot == HD_NONE ? first : (hd_spot){node, slot})->ready_s;
    if (slot == HD_NONE) {
        const double moving_s =
            hd_transfer_seconds(planner, signal ? 0 : hd_bytes_of(planner, tile));
        ready_s = HD_MAX(ready_s, planner->now_s) + moving_s;
        inputs->moving_s += moving_s - planner->cluster.latency_s + MESSAGE_SECONDS;
    }
    inputs->ready_s = HD_MAX(inputs->ready_s, ready_s);
}

/* How many times a launch's length counts on a node. Queues always differ by a launch or two,
 * which is no reason to break up the block-cyclic pattern that keeps traffic low. */
static double reluctance(const choice *c, uint32_t node)
{
    if (c->home == HD_NONE)
        return c->incumbent == HD_NONE || c->incumbent == node ? 1 : 2;
    if (node == c->home)
        return 1;
    return c->launch->clings ? CLINGING : node == c->incumbent ? 2 : 3;
}

static void consider(choice *c, uint32_t node)
{
    if (node == HD_NONE || node == c->node || node == c->beaten ||
        !hd_may_run_on(c->planner, c->stage, node))
        return;
    const hd_launch *launch = c->launch;
    arrival inputs = {0, 0};
    for (uint32_t i = 0; i < launch->read_count; i++)
        add_operand(c, launch->reads[i].id, hd_only_signals(c->planner, launch, i), node, &inputs);
    for (uint32_t i = 0; i < launch->write_count; i++)
        add_operand(c, launch->writes[i].id, false, node, &inputs);
    const double duration_s = hd_predict(c->planner->predictor, c->cost, node);
    const double margin = c->planner->cluster.nodes[node].gpus ? 0 : c->core_margin;
    const double start_s =
        hd_start_on(c->planner, node, c->stage->priority, inputs.ready_s, duration_s);
    /* A transfer costs both ends time even where it arrives early. */
    const double score =
        HD_MAX(start_s, c->soon_s) +
        inputs.moving_s * (c->planner->style.draft ? c->planner->style.aversion : 1) +
        duration_s * HD_MAX(margin, reluctance(c, node));
    c->beaten = score < c->score ? c->node : node;
    if (score < c->score) {
        c->score = score;
        c->node = node;
    }
}

/* A brief pass over one large tile, such as its product with a vector, is not worth sending that
 * tile for, however long its holders' queues are. Gives the tile, or HD_NONE. */
static uint32_t anchor_of(const choice *c)
{
    const hd_launch *launch = c->launch;
    uint32_t anchor = HD_NONE;
    uint64_t largest = 0, total = 0;
    for (uint32_t i = 0; i < launch->read_count - launch->wait_count; i++) {
        const uint64_t bytes = hd_bytes_of(c->planner, launch->reads[i].id);
        anchor = bytes > largest ? launch->reads[i].id : anchor;
        largest = HD_MAX(largest, bytes);
        total += bytes;
    }
    for (uint32_t i = 0; i < launch->write_count; i++)
        total += hd_bytes_of(c->planner, launch->writes[i].id);
    return largest >= HD_MAX(LEAST_ANCHOR_BYTES, ANCHOR_RATIO * (total - largest)) &&
                   c->planner->tiles[anchor].readers <= MOST_ANCHORED_READERS &&
                   !hd_is_made_on_the_spot(&c->planner->tiles[anchor]) &&
                   c->cost->modelled_s < 2 * hd_transfer_seconds(c->planner, largest)
               ? anchor
               : HD_NONE;
}

static void consider_holders(choice *c, uint32_t tile)
{
    hd_spot at = c->planner->tiles[tile].copies;
    for (int tried = 0; at.node != HD_NONE && tried < HOLDERS_TRIED; tried++) {
        consider(c, at.node);
        at = hd_copy_at(c->planner, at)->next;
    }
}

/* Messages cost a tiny launch about as much as its work. While enough other launches are queued to
 * even the nodes out again, it can wait a little for the node that has its inputs. */
static double soon_enough(const choice *c, uint32_t lightest)
{
    const hd_planner *planner = c->planner;
    if (c->cost->modelled_s >= HD_BATCH_SECONDS || planner->style.draft ||
        planner->program->has_mixed_priorities)
        return 0;
    const size_t share = hd_planner_queue_length(planner) / planner->cores;
    return share == 0
               ? 0
               : hd_timeline_free_at(&planner->nodes[lightest].timeline, planner->now_s) +
                     HD_MIN((double)share * hd_predict(planner->predictor, c->cost, lightest),
                            HD_BATCH_SECONDS);
}

static uint32_t choose(hd_planner *planner, const hd_stage *stage, const hd_launch *launch,
                       const hd_cost *cost)
{
    const uint32_t home = launch->home_row == HD_NONE ? HD_NONE
                          : launch->home_column == HD_NONE
                              ? launch->home_row % planner->cluster.node_count
                              : launch->home_row % planner->grid_rows * planner->grid_columns +
                                    launch->home_column % planner->grid_columns;
    const uint32_t holder =
        launch->write_count ? planner->tiles[launch->writes[0].id].copies.node : HD_NONE;
    const bool suits_gpus = hd_suits_gpus(planner, stage, launch);
    if (suits_gpus)
        planner->gpu_scout = planner->nodes[planner->gpu_scout].next_with_gpu;
    const double gain = suits_gpus ? hd_assumed_gain(planner->predictor, planner->gpu_scout) : 0;
    choice c = {planner,
                stage,
                launch,
                cost,
                holder != HD_NONE ? holder : home,
                HD_NONE,
                INFINITY,
                .home = home,
                .beaten = HD_NONE,
                .core_margin = HD_MIN(gain / GAIN_PER_MARGIN, MOST_CORE_MARGIN)};
    const uint32_t anchor = planner->style.draft ? HD_NONE : anchor_of(&c);
    if (anchor != HD_NONE)
        consider_holders(&c, anchor);
    if (c.node != HD_NONE)
        return c.node;
    const uint32_t lightest = find_lightest(planner, stage);
    c.soon_s = soon_enough(&c, lightest);
    consider(&c, holder);
    consider(&c, home);
    for (uint32_t i = 0; i < HD_MIN(launch->read_count, HOLDERS_TRIED); i++)
        consider(&c, planner->tiles[launch->reads[i].id].copies.node);
    /* Launches that follow one another tend to have readers in common. */
    if (c.soon_s > 0)
        consider(&c, planner->last_chosen);
    consider(&c, lightest);
    /* Beside idle cores a GPU's node is never the lightest, but it may still be the first to end.
     */
    if (suits_gpus && !planner->cluster.nodes[lightest].gpus)
        consider(&c, planner->gpu_scout);
    /* A long launch repays a wider search, for a faster node or a gap. */
    const uint32_t count = planner->cluster.node_count;
    const double affordable = c.incumbent == HD_NONE ? cost->modelled_s / SECONDS_PER_CANDIDATE : 0;
    for (uint32_t i = 0; i < count && i < MOST_CANDIDATES && i + 1 < affordable; i++)
        consider(&c, (planner->scout + i) % count);
    return c.node != HD_NONE ? c.node : lightest;
}

uint32_t hd_choose_node(hd_planner *planner, const hd_stage *stage, const hd_launch *launch,
                        const hd_cost *cost)
{
    if (planner->cluster.node_count == 1)
        return 0;
    if (launch->rank != HD_NONE)
        return launch->rank;
    return planner->last_chosen = choose(planner, stage, launch, cost);
}
