/* One launch becomes commands: those that bring its tiles together, and its own. */
#include "plan/state.h"

/* What a worker spends around a launch, which its measured time leaves out. */
#define DISPATCH_SECONDS 0.3e-6

static bool classify(hd_planner *planner, const hd_stage *stage, const hd_launch *launch,
                     hd_cost *cost)
{
    /* Users' estimates err in their own ways, so they are corrected apart from the model. */
    const bool estimated = hd_planner_estimate_scale(planner, stage) > 0;
    const uint32_t variant = (stage->device == HD_DEVICE_GPU) + 2U * estimated +
                             (hd_suits_gpus(planner, stage, launch) ? HD_SUITS_GPUS : 0U);
    return hd_predictor_classify(planner->predictor, launch->routine, hd_launch_dtype(launch),
                                 variant, hd_launch_seconds(planner, stage, launch), cost) ||
           hd_out_of_memory(planner->error);
}

static bool is_just_full(const hd_planner *planner, uint32_t node)
{
    return planner->nodes[node].load[HD_LOW].launches == planner->cluster.nodes[node].cores;
}

/* Books the launch on its node's timeline, and gives when it would end. */
static double schedule(hd_planner *planner, hd_ticket *ticket, uint32_t width, double ready_s)
{
    hd_node_state *node = &planner->nodes[ticket->node];
    hd_timeline *timeline = &node->timeline;
    ticket->predicted_s = hd_predict(planner->predictor, &ticket->cost, ticket->node);
    const double seconds = ticket->predicted_s + DISPATCH_SECONDS;
    hd_opening opening = {0};
    width = HD_MIN(width, timeline->cores);
    ticket->core_seconds = seconds * width;
    for (uint32_t core = 0; core < width; core++) {
        opening = hd_timeline_find(timeline, planner->now_s, ready_s, seconds);
        hd_timeline_take(timeline, planner->now_s, opening, seconds);
    }
    ticket->end_s = opening.start_s + seconds;
    if (planner->cluster.node_count > 1)
        hd_timeline_expect(timeline, planner->now_s, ticket->end_s);
    if (planner->style.draft)
        planner->style.draft[ticket->chain] =
            (hd_blueprint){opening.start_s, (float)seconds, ticket->node};
    const bool overtakes = node->load[ticket->priority].launches < node->load[HD_LOW].launches;
    return seconds + (overtakes
                          ? hd_start_on(planner, ticket->node, ticket->priority, ready_s, seconds)
                          : opening.start_s);
}

/* Counts the launch into the loads, and gives its ticket's number. */
static uint32_t book(hd_planner *planner, const hd_ticket *ticket)
{
    for (uint32_t priority = 0; priority <= ticket->priority; priority++) {
        hd_load *load = &planner->nodes[ticket->node].load[priority];
        load->launches++;
        load->seconds += ticket->core_seconds;
        planner->load[priority].launches++;
        planner->load[priority].seconds += ticket->core_seconds;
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
                         hd_launch_name name, const uint32_t *slots)
{
    hd_node_state *node = &planner->nodes[ticket->node];
    const uint32_t count = launch->read_count + launch->write_count;
    if (!hd_stream_with_room(planner, ticket->node, HD_WORDS(hd_launch_command) + count) ||
        !hd_vector_reserve(&node->timeline.ends, 1) || !hd_vector_reserve(&planner->tickets, 1) ||
        (ticket->decides != HD_NONE &&
         !hd_vector_reserve(&planner->decided, planner->tickets.count + 1)))
        return hd_out_of_memory(planner->error);
    double ready_s = 0;
    for (uint32_t i = 0; i < count; i++)
        ready_s = HD_MAX(ready_s, node->slots.items[slots[i] & ~HD_LAST_USE].ready_s);
    const double end_s = schedule(planner, ticket, launch->cores, ready_s);
    ticket->stage = name.stage;
    hd_launch_command *command = (hd_launch_command *)&node->stream.items[node->stream.count];
    *command = (hd_launch_command){
        HD_LAUNCH, book(planner, ticket), ticket->priority,   name.stage, name.chain,
        name.step, launch->read_count,    launch->write_count};
    node->stream.count += HD_WORDS(hd_launch_command) + count;
    for (uint32_t i = 0; i < count; i++) {
        const hd_spot place = {ticket->node, slots[i] & ~HD_LAST_USE};
        hd_copy *copy = hd_copy_at(planner, place);
        command->slots[i] = slots[i];
        if (i >= launch->read_count)
            copy->ready_s = copy->sendable_s = end_s;
        if (slots[i] & HD_LAST_USE)
            hd_vacate(planner, place);
    }
    return true;
}

/* For a launch that has at most one tile. */
static bool issue_named(hd_planner *planner, hd_launch_name name, hd_ticket ticket,
                        const uint32_t *slot)
{
    const hd_stage *stage = &planner->program->stages.items[name.stage];
    hd_stage_describe(stage, name.chain, name.step, &planner->pulled);
    ticket.decides = HD_NONE;
    return classify(planner, stage, &planner->pulled, &ticket.cost) &&
           issue_launch(planner, &ticket, &planner->pulled, name, slot);
}

bool hd_issue_aside(hd_planner *planner, hd_launch_name name, uint32_t chain, hd_spot spot)
{
    const hd_ticket ticket = {
        .chain = chain, .node = spot.node, .priority = hd_chain_stage(planner, chain)->priority};
    return issue_named(planner, name, ticket, &spot.slot);
}

/* Has its source, or else the checkpoint, make `tile` where its user runs. */
static bool pull(hd_planner *planner, uint32_t tile, const hd_ticket *user, uint32_t *slot)
{
    hd_tile_state *state = &planner->tiles[tile];
    const hd_recovery *recovery = planner->style.recovery;
    hd_launch_name name = {planner->chains[state->chain].stage, planner->chains[state->chain].index,
                           0};
    if (recovery && recovery->batch_of[tile])
        name = (hd_launch_name){recovery->restore_stage, tile, 0};
    if (state->phase == HD_TILE_LATENT)
        state->phase = HD_TILE_PLANNED;
    return hd_reserve(planner, tile, user->node, slot) &&
           issue_named(
               planner, name,
               (hd_ticket){.chain = state->chain, .node = user->node, .priority = user->priority},
               slot);
}

static bool gather_read(hd_planner *planner, const hd_ticket *ticket, uint32_t i)
{
    const uint32_t tile = planner->launch.reads[i].id;
    uint32_t *slot = &planner->slots[i];
    bool signal = false;
    *slot = hd_slot_of(planner, tile, ticket->node);
    if (*slot == HD_NONE && (hd_is_made_on_the_spot(&planner->tiles[tile]) ||
                             planner->tiles[tile].copies.node == HD_NONE)) {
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

static bool gather_write(hd_planner *planner, const hd_ticket *ticket, uint32_t step, uint32_t i)
{
    const uint32_t node = ticket->node;
    const hd_launch *launch = &planner->launch;
    const uint32_t tile = launch->writes[i].id;
    uint32_t *slot = &planner->slots[launch->read_count + i];
    *slot = hd_slot_of(planner, tile, node);
    if (step == 0 && !hd_reserve(planner, tile, node, slot))
        return false;
    if (planner->tiles[tile].copies.node == HD_NONE && !pull(planner, tile, ticket, slot))
        return false;
    if (planner->style.recovery)
        planner->style.recovery->batch_of[tile] = 0;
    if (*slot == HD_NONE &&
        !(hd_bring(planner, tile, node, false, slot) && hd_drop_copies(planner, tile, node)))
        return false;
    if (step + 1 == launch->steps && planner->tiles[tile].readers == 0)
        *slot |= HD_LAST_USE;
    return true;
}

bool hd_admit(hd_planner *planner, const hd_stage *stage, uint32_t *node)
{
    if (!planner->is_tight)
        return true;
    planner->serial++;
    bool fits = false;
    for (uint32_t tried = 0; tried < planner->cluster.node_count; tried++) {
        const uint32_t candidate = (*node + tried) % planner->cluster.node_count;
        if (!hd_may_run_on(planner, stage, candidate))
            continue;
        if (!hd_make_room(planner, &planner->launch, candidate, &fits))
            return false;
        if (fits) {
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

bool hd_issue(hd_planner *planner, uint32_t chain)
{
    const hd_stage *stage = hd_chain_stage(planner, chain);
    const hd_launch *launch = &planner->launch;
    const uint32_t step = planner->chains[chain].step;
    hd_ticket ticket = {.chain = chain,
                        .priority = stage->priority,
                        .decides =
                            stage->flags & HD_STAGE_DECIDES ? launch->writes[0].id : HD_NONE};
    if (!classify(planner, stage, launch, &ticket.cost))
        return false;
    ticket.node = planner->follows_blueprint ? planner->style.blueprint[chain].node
                                             : hd_choose_node(planner, stage, launch, &ticket.cost);
    if (!hd_admit(planner, stage, &ticket.node) ||
        (planner->style.recovery && chain >= planner->program->own_chains &&
         !hd_save_results(planner)))
        return false;
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (!gather_read(planner, &ticket, i))
            return false;
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (!gather_write(planner, &ticket, step, i))
            return false;
    return issue_launch(
        planner, &ticket, launch,
        (hd_launch_name){planner->chains[chain].stage, planner->chains[chain].index, step},
        planner->slots);
}

bool hd_leave_out(hd_planner *planner, uint32_t step)
{
    const hd_launch *launch = &planner->launch;
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (--planner->tiles[launch->reads[i].id].readers == 0 &&
            !hd_drop_copies(planner, launch->reads[i].id, HD_NONE))
            return false;
    for (uint32_t i = 0; step + 1 == launch->steps && i < launch->write_count; i++) {
        planner->tiles[launch->writes[i].id].verdict = HD_NO;
        if (planner->tiles[launch->writes[i].id].readers == 0 &&
            !hd_drop_copies(planner, launch->writes[i].id, HD_NONE))
            return false;
    }
    return true;
}

static void unload(hd_load *load, double seconds)
{
    load->seconds = --load->launches ? load->seconds - seconds : 0;
}

void hd_unbook(hd_planner *planner, uint32_t number)
{
    hd_ticket *ticket = &planner->tickets.items[number];
    planner->full_nodes -= is_just_full(planner, ticket->node);
    for (uint32_t priority = 0; priority <= ticket->priority; priority++) {
        unload(&planner->nodes[ticket->node].load[priority], ticket->core_seconds);
        unload(&planner->load[priority], ticket->core_seconds);
    }
    /* A single node has no other to fall behind. */
    planner->now_s =
        planner->cluster.node_count > 1
            ? hd_timeline_complete(&planner->nodes[ticket->node].timeline, planner->now_s)
            : HD_MAX(planner->now_s, ticket->end_s);
    planner->chains[ticket->chain].in_flight--;
    ticket->chain = planner->free_ticket;
    ticket->node = HD_NONE;
    planner->free_ticket = number;
}
