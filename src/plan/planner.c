#include "plan/planner.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "plan/state.h"

/* The window, for each core: this many launches or this much work, whichever is more. The cap
 * keeps the records of tiny launches in the cache. */
enum { WINDOW_LAUNCHES = 6, WINDOW_CAP = 256 };
#define WINDOW_SECONDS 10e-3

/* What a worker spends around a launch, which its measured time leaves out. */
#define DISPATCH_SECONDS 0.3e-6

enum { FOLLOWERS_PER_TILE = 4, STARVATION_SCAN = 256 };

static double ready_time(const hd_planner *planner, uint32_t tile)
{
    const hd_place first = planner->tiles[tile].copies;
    return first.node == HD_NONE ? 0 : hd_copy_at(planner, first)->ready_s;
}

/* Queues the chain's next launch, or has it wait for an input that is not planned yet. */
static bool offer(hd_planner *planner, uint32_t chain, bool may_follow)
{
    hd_chain_state *state = &planner->chains[chain];
    const hd_stage *stage = hd_chain_stage(planner, chain);
    hd_launch *launch = &planner->woken;
    hd_describe_next(planner, chain, launch);
    /* Waiting for the input that will be planned last spares waking for each of the others. */
    hd_tile_state *awaited = NULL;
    double ready_s = 0;
    for (uint32_t i = 0; i < launch->read_count; i++) {
        hd_tile_state *tile = &planner->tiles[launch->reads[i].id];
        if (tile->phase == HD_TILE_PLANNED)
            ready_s = HD_MAX(ready_s, ready_time(planner, launch->reads[i].id));
        else if (tile->phase == HD_TILE_UNPLANNED &&
                 (!awaited || tile->path_s < awaited->path_s ||
                  (tile->path_s == awaited->path_s && tile > awaited)))
            awaited = tile;
    }
    if (awaited) {
        state->next_waiter = awaited->waiters;
        awaited->waiters = chain;
        return true;
    }
    const bool follows = may_follow && launch->routine->streams && ready_s > 0;
    if (state->step > 0 && launch->write_count)
        ready_s = HD_MAX(ready_s, ready_time(planner, launch->writes[0].id));
    const hd_queued item = {ready_s, state->path_s,
                            (float)hd_launch_seconds(planner, stage, launch), stage->priority,
                            chain};
    return (follows ? hd_queue_push_follower : hd_queue_push)(&planner->queue, item) ||
           hd_out_of_memory(planner->error);
}

static bool publish(hd_planner *planner, uint32_t tile)
{
    hd_tile_state *state = &planner->tiles[tile];
    state->phase = HD_TILE_PLANNED;
    /* The list is newest first; the queue is quickest with the oldest first. */
    uint32_t oldest = HD_NONE;
    while (state->waiters != HD_NONE) {
        const uint32_t chain = state->waiters;
        state->waiters = planner->chains[chain].next_waiter;
        planner->chains[chain].next_waiter = oldest;
        oldest = chain;
    }
    for (uint32_t woken = 0; oldest != HD_NONE; woken++) {
        const uint32_t chain = oldest;
        oldest = planner->chains[chain].next_waiter;
        if (!offer(planner, chain, woken < FOLLOWERS_PER_TILE))
            return false;
    }
    return true;
}

static bool classify(hd_planner *planner, const hd_stage *stage, const hd_launch *launch,
                     hd_cost *cost)
{
    /* Users' estimates err in their own ways, so they are corrected apart from the model. */
    const bool estimated = planner->estimate_scale && planner->estimate_scale[stage->kernel] > 0;
    const uint32_t variant = (stage->device == HD_DEVICE_GPU) + 2U * estimated;
    return hd_predictor_classify(planner->predictor, launch->routine, hd_launch_dtype(launch),
                                 variant, hd_launch_seconds(planner, stage, launch), cost) ||
           hd_out_of_memory(planner->error);
}

static bool is_just_full(const hd_planner *planner, uint32_t node)
{
    return planner->nodes[node].load[HD_LOW].launches == planner->cluster.nodes[node].cores;
}

/* Books the launch on its node's timeline, and gives its ticket. */
static uint32_t book(hd_planner *planner, hd_ticket *ticket, double ready_s)
{
    const double available_s = hd_available_at(planner, ticket->node, ticket->priority);
    const double start_s = HD_MAX(ready_s, available_s);
    ticket->predicted_s = hd_predict(planner->predictor, &ticket->cost, ticket->node);
    const double seconds = ticket->predicted_s + DISPATCH_SECONDS;
    const double spread_s = seconds / planner->cluster.nodes[ticket->node].cores;
    ticket->finish_s = start_s + seconds;
    for (uint32_t priority = 0; priority <= ticket->priority; priority++) {
        hd_load *load = &planner->nodes[ticket->node].load[priority];
        load->until_s = (load->launches ? HD_MAX(load->until_s, start_s) : start_s) + spread_s;
        load->launches++;
        load->seconds += seconds;
        planner->load[priority].launches++;
        planner->load[priority].seconds += seconds;
    }
    planner->full_nodes += is_just_full(planner, ticket->node);
    planner->chains[ticket->chain].in_flight++;
    uint32_t number = planner->free_ticket;
    if (number == HD_NONE)
        number = (uint32_t)planner->tickets.count++;
    else
        planner->free_ticket = planner->tickets.items[number].chain;
    planner->tickets.items[number] = *ticket;
    return number;
}

/* Issues a launch whose tiles all have their `slots` on the ticket's node. */
static bool issue_launch(hd_planner *planner, hd_ticket *ticket, const hd_launch *launch,
                         uint32_t step, const uint32_t *slots)
{
    hd_node_state *node = &planner->nodes[ticket->node];
    const uint32_t count = launch->read_count + launch->write_count;
    if (!hd_vector_reserve(&node->stream, HD_WORDS(hd_launch_command) + count) ||
        !hd_vector_reserve(&planner->tickets, 1))
        return hd_out_of_memory(planner->error);
    double ready_s = 0;
    for (uint32_t i = 0; i < count; i++)
        ready_s = HD_MAX(ready_s, node->slots.items[slots[i] & ~HD_LAST_USE].ready_s);
    const hd_chain_state *chain = &planner->chains[ticket->chain];
    hd_launch_command *command = (hd_launch_command *)&node->stream.items[node->stream.count];
    *command = (hd_launch_command){HD_LAUNCH,          book(planner, ticket, ready_s),
                                   ticket->priority,   chain->stage,
                                   chain->index,       step,
                                   launch->read_count, launch->write_count};
    node->stream.count += HD_WORDS(hd_launch_command) + count;
    for (uint32_t i = 0; i < count; i++) {
        const hd_place place = {ticket->node, slots[i] & ~HD_LAST_USE};
        hd_copy *copy = hd_copy_at(planner, place);
        command->slots[i] = slots[i];
        if (i >= launch->read_count)
            copy->ready_s = copy->sendable_s = ticket->finish_s;
        if (slots[i] & HD_LAST_USE)
            hd_vacate(planner, place);
    }
    return true;
}

/* Has a source make `tile` where its reader runs. */
static bool pull(hd_planner *planner, uint32_t tile, const hd_ticket *reader, uint32_t *slot)
{
    hd_ticket ticket = {
        .chain = planner->tiles[tile].chain, .node = reader->node, .priority = reader->priority};
    const hd_stage *stage = hd_chain_stage(planner, ticket.chain);
    hd_stage_describe(stage, planner->chains[ticket.chain].index, 0, &planner->pulled);
    planner->tiles[tile].phase = HD_TILE_PLANNED;
    return classify(planner, stage, &planner->pulled, &ticket.cost) &&
           hd_reserve(planner, tile, ticket.node, slot) &&
           issue_launch(planner, &ticket, &planner->pulled, 0, slot);
}

static bool gather_read(hd_planner *planner, const hd_ticket *ticket, uint32_t i)
{
    const uint32_t tile = planner->launch.reads[i].id;
    uint32_t *slot = &planner->slots[i];
    bool signal = false;
    *slot = hd_slot_of(planner, tile, ticket->node);
    if (*slot == HD_NONE && planner->tiles[tile].phase == HD_TILE_LATENT) {
        if (!pull(planner, tile, ticket, slot))
            return false;
    } else if (*slot == HD_NONE) {
        signal = hd_only_signals(planner, &planner->launch, i);
        if (!hd_bring(planner, tile, ticket->node, signal, slot))
            return false;
    }
    const bool last = --planner->tiles[tile].readers == 0;
    if (last || signal)
        *slot |= HD_LAST_USE;
    return !last || hd_drop_copies(planner, tile, ticket->node);
}

static bool gather_write(hd_planner *planner, uint32_t node, uint32_t step, uint32_t i)
{
    const hd_launch *launch = &planner->launch;
    const uint32_t tile = launch->writes[i].id;
    uint32_t *slot = &planner->slots[launch->read_count + i];
    *slot = hd_slot_of(planner, tile, node);
    if (step == 0 && !hd_reserve(planner, tile, node, slot))
        return false;
    if (*slot == HD_NONE &&
        !(hd_bring(planner, tile, node, false, slot) && hd_drop_copies(planner, tile, node)))
        return false;
    if (step + 1 == launch->steps && planner->tiles[tile].readers == 0)
        *slot |= HD_LAST_USE;
    return true;
}

/* Moves on from the chosen node to the first that has room. */
static bool admit(hd_planner *planner, const hd_stage *stage, uint32_t *node)
{
    uint64_t shortfall = 0;
    for (uint32_t tried = 0; tried < planner->cluster.node_count; tried++) {
        const uint32_t candidate = (*node + tried) % planner->cluster.node_count;
        if (!hd_may_run_on(planner, stage, candidate))
            continue;
        if (!hd_make_room(planner, &planner->launch, candidate, &shortfall))
            return false;
        if (shortfall == 0) {
            *node = candidate;
            return true;
        }
    }
    return hd_fail(planner->error,
                   "%s does not fit in memory: rank %u has %s for tiles; give it more memory "
                   "or use more nodes",
                   hd_kernel_text(planner->program->graph, stage->kernel).text, *node,
                   hd_bytes_text(planner->cluster.nodes[*node].memory).text);
}

static bool plan_launch(hd_planner *planner, hd_queued item)
{
    hd_chain_state *chain = &planner->chains[item.chain];
    const hd_stage *stage = hd_chain_stage(planner, item.chain);
    const hd_launch *launch = &planner->launch;
    hd_ticket ticket = {.chain = item.chain, .priority = stage->priority};
    hd_describe_next(planner, item.chain, &planner->launch);
    planner->serial++;
    if (!classify(planner, stage, launch, &ticket.cost))
        return false;
    ticket.node = hd_choose_node(planner, stage, launch, &ticket.cost);
    if (!admit(planner, stage, &ticket.node))
        return false;
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (!gather_read(planner, &ticket, i))
            return false;
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (!gather_write(planner, ticket.node, chain->step, i))
            return false;
    if (!issue_launch(planner, &ticket, launch, chain->step, planner->slots))
        return false;

    chain->path_s -= item.cost_s;
    if (++chain->step < launch->steps)
        return offer(planner, item.chain, true);
    planner->chains_left--;
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (!publish(planner, launch->writes[i].id))
            return false;
    return true;
}

/* Work of a lower priority takes no room in the window, or it could keep urgent work out. */
static bool window_has_room(const hd_planner *planner, uint32_t priority)
{
    const hd_load *load = &planner->load[priority];
    return load->launches < WINDOW_LAUNCHES * planner->cores ||
           (load->launches < WINDOW_CAP * planner->cores &&
            load->seconds < WINDOW_SECONDS * planner->cores);
}

static bool could_start_now(hd_planner *planner, uint32_t chain)
{
    if (planner->chains[chain].in_flight)
        return false;
    hd_describe_next(planner, chain, &planner->woken);
    for (uint32_t i = 0; i < planner->woken.read_count; i++)
        if (planner->chains[planner->tiles[planner->woken.reads[i].id].chain].in_flight)
            return false;
    return true;
}

/* A launch that overruns its prediction can leave the window full of its dependents. */
static bool feed_starving(hd_planner *planner, uint32_t starving)
{
    hd_queued passed[STARVATION_SCAN];
    size_t count = 0;
    const hd_queued *first = NULL;
    while (starving > 0 && count < STARVATION_SCAN && (first = hd_queue_peek(&planner->queue))) {
        const hd_queued item = hd_queue_take(&planner->queue, first);
        if (!could_start_now(planner, item.chain))
            passed[count++] = item;
        else if (plan_launch(planner, item))
            starving--;
        else
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!hd_queue_push(&planner->queue, passed[i]))
            return hd_out_of_memory(planner->error);
    return true;
}

bool hd_planner_advance(hd_planner *planner, uint32_t starving, hd_error *error)
{
    planner->error = error;
    for (;;) {
        if (!hd_queue_advance(&planner->queue, hd_available_at(planner, planner->lightest, HD_LOW)))
            return hd_out_of_memory(error);
        const hd_queued *first = hd_queue_peek(&planner->queue);
        if (!first)
            return true;
        if (!window_has_room(planner, first->priority))
            return starving == 0 || feed_starving(planner, starving);
        if (!plan_launch(planner, hd_queue_take(&planner->queue, first)))
            return false;
    }
}

static void unload(hd_load *load, double seconds)
{
    load->seconds = --load->launches ? load->seconds - seconds : 0;
}

hd_retired hd_planner_complete(hd_planner *planner, uint32_t number, double measured_s)
{
    hd_ticket *ticket = &planner->tickets.items[number];
    planner->full_nodes -= is_just_full(planner, ticket->node);
    for (uint32_t priority = 0; priority <= ticket->priority; priority++) {
        unload(&planner->nodes[ticket->node].load[priority],
               ticket->predicted_s + DISPATCH_SECONDS);
        unload(&planner->load[priority], ticket->predicted_s + DISPATCH_SECONDS);
    }
    planner->now_s = HD_MAX(planner->now_s, ticket->finish_s);
    planner->chains[ticket->chain].in_flight--;
    hd_predictor_learn(planner->predictor, &ticket->cost, ticket->node, measured_s);
    const hd_retired retired = {hd_chain_stage(planner, ticket->chain), ticket->predicted_s};
    ticket->chain = planner->free_ticket;
    ticket->node = HD_NONE;
    planner->free_ticket = number;
    return retired;
}

hd_stream *hd_planner_stream(hd_planner *planner, uint32_t node)
{
    return &planner->nodes[node].stream;
}

bool hd_planner_finished(const hd_planner *planner)
{
    return planner->chains_left == 0 && planner->load[HD_LOW].launches == 0;
}

double hd_planner_flops(const hd_planner *planner)
{
    return planner->flops;
}

static void describe_nodes(hd_planner *planner)
{
    const uint32_t count = planner->cluster.node_count;
    for (uint32_t node = 0; node < count; node++) {
        planner->nodes[node].free_slot = HD_NONE;
        planner->cores += planner->cluster.nodes[node].cores;
        planner->gpus += planner->cluster.nodes[node].gpus;
    }
    for (uint32_t columns = 1; columns * columns <= count; columns++)
        if (count % columns == 0) {
            planner->grid_columns = columns;
            planner->grid_rows = count / columns;
        }
}

static bool start(hd_planner *planner)
{
    const hd_program *program = planner->program;
    planner->tiles = hd_table(program->tile_bytes.count, sizeof *planner->tiles);
    planner->chains = hd_table(program->chain_count, sizeof *planner->chains);
    planner->nodes = hd_table(planner->cluster.node_count, sizeof *planner->nodes);
    planner->slots = hd_table(2 * (size_t)program->most_tiles, sizeof *planner->slots);
    if (!planner->tiles || !planner->chains || !planner->nodes || !planner->slots ||
        !hd_launch_init(&planner->launch, program->most_tiles) ||
        !hd_launch_init(&planner->pulled, program->most_tiles) ||
        !hd_launch_init(&planner->woken, program->most_tiles) || !hd_survey(planner))
        return hd_out_of_memory(planner->error);
    describe_nodes(planner);
    for (uint32_t chain = 0; chain < program->chain_count; chain++)
        if (planner->chains[chain].step == 0 && !offer(planner, chain, false))
            return false;
    return true;
}

bool hd_planner_create(const hd_program *program, const hd_cluster *cluster,
                       hd_predictor *predictor, hd_planner **planner, hd_error *error)
{
    hd_planner *made = malloc(sizeof *made);
    if (!made)
        return hd_out_of_memory(error);
    *made = (hd_planner){program, *cluster, predictor, error, .free_ticket = HD_NONE};
    if (!start(made)) {
        hd_planner_destroy(made);
        return false;
    }
    *planner = made;
    return true;
}

void hd_planner_destroy(hd_planner *planner)
{
    if (!planner)
        return;
    for (uint32_t node = 0; planner->nodes && node < planner->cluster.node_count; node++) {
        free(planner->nodes[node].slots.items);
        free(planner->nodes[node].stream.items);
    }
    hd_launch_clear(&planner->launch);
    hd_launch_clear(&planner->pulled);
    hd_launch_clear(&planner->woken);
    hd_queue_clear(&planner->queue);
    free(planner->tickets.items);
    free(planner->estimate_scale);
    free(planner->slots);
    free(planner->nodes);
    free(planner->chains);
    free(planner->tiles);
    free(planner);
}
