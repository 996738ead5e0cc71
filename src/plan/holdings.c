/* Which node holds which tiles: reserving, sending, evicting and freeing them. */
#include "plan/state.h"

static bool has_room_for_command(hd_planner *planner, uint32_t node)
{
    return hd_stream_with_room(planner, node, HD_WORDS(hd_slot_command)) ||
           hd_out_of_memory(planner->error);
}

static void issue(hd_planner *planner, uint32_t node, hd_slot_command command)
{
    hd_stream *stream = &planner->nodes[node].stream;
    *(hd_slot_command *)&stream->items[stream->count] = command;
    stream->count += HD_WORDS(hd_slot_command);
}

static uint64_t lasting_bytes(const hd_planner *planner, uint32_t tile)
{
    return !planner->is_tight || hd_can_be_made_again(&planner->tiles[tile])
               ? 0
               : hd_bytes_of(planner, tile);
}

bool hd_reserve(hd_planner *planner, uint32_t tile, uint32_t node, uint32_t *slot)
{
    hd_node_state *state = &planner->nodes[node];
    if (!has_room_for_command(planner, node) || !hd_vector_reserve(&state->slots, 1))
        return hd_out_of_memory(planner->error);
    const bool kept = tile != HD_NONE && planner->tiles[tile].stage_flags & HD_STAGE_KEPT;
    *slot = kept ? HD_NONE : state->free_slot;
    if (*slot == HD_NONE)
        *slot = (uint32_t)state->slots.count++;
    else
        state->free_slot = state->slots.items[*slot].next.slot;
    hd_copy *copy = &state->slots.items[*slot];
    *copy = (hd_copy){.tile = tile, .used = planner->serial};
    if (tile != HD_NONE) {
        /* Behind the first copy, which is the one that is ready soonest. */
        hd_spot *link = &planner->tiles[tile].copies;
        if (link->node != HD_NONE)
            link = &hd_copy_at(planner, *link)->next;
        else
            state->lasting_bytes += lasting_bytes(planner, tile);
        copy->next = *link;
        *link = (hd_spot){node, *slot};
        state->used_bytes += hd_bytes_of(planner, tile);
    }
    issue(planner, node, (hd_slot_command){kept ? HD_KEEP : HD_RESERVE, *slot, tile});
    return true;
}

/* A holder's sends queue behind one another, so a wide fan-out spreads over the holders: a tree. */
static hd_spot best_sender(const hd_planner *planner, uint32_t tile)
{
    hd_spot best = planner->tiles[tile].copies;
    for (hd_spot at = hd_copy_at(planner, best)->next; at.node != HD_NONE;
         at = hd_copy_at(planner, at)->next)
        if (hd_copy_at(planner, at)->sendable_s < hd_copy_at(planner, best)->sendable_s)
            best = at;
    return best;
}

bool hd_bring(hd_planner *planner, uint32_t tile, uint32_t node, bool signal, uint32_t *slot)
{
    const hd_spot from = best_sender(planner, tile);
    if (!hd_reserve(planner, signal ? HD_NONE : tile, node, slot) ||
        !has_room_for_command(planner, node) || !has_room_for_command(planner, from.node))
        return false;
    issue(planner, from.node, (hd_slot_command){signal ? HD_SIGNAL : HD_SEND, from.slot, node});
    issue(planner, node, (hd_slot_command){HD_RECEIVE, *slot, from.node});
    hd_copy *original = hd_copy_at(planner, from);
    hd_copy *copy = hd_copy_at(planner, (hd_spot){node, *slot});
    original->sendable_s = HD_MAX(original->sendable_s, planner->now_s) +
                           hd_transfer_seconds(planner, signal ? 0 : hd_bytes_of(planner, tile));
    copy->ready_s = copy->sendable_s = original->sendable_s;
    return true;
}

void hd_vacate(hd_planner *planner, hd_spot place)
{
    hd_node_state *state = &planner->nodes[place.node];
    hd_copy *copy = hd_copy_at(planner, place);
    if (copy->tile != HD_NONE) {
        hd_spot *link = &planner->tiles[copy->tile].copies;
        if (link->node == place.node) {
            state->lasting_bytes -= lasting_bytes(planner, copy->tile);
            if (copy->next.node != HD_NONE)
                planner->nodes[copy->next.node].lasting_bytes += lasting_bytes(planner, copy->tile);
        }
        while (link->node != place.node)
            link = &hd_copy_at(planner, *link)->next;
        *link = copy->next;
        state->used_bytes -= hd_bytes_of(planner, copy->tile);
    }
    copy->tile = HD_NONE;
    copy->next.slot = state->free_slot;
    state->free_slot = place.slot;
}

static bool free_copy(hd_planner *planner, hd_spot place)
{
    if (!has_room_for_command(planner, place.node))
        return false;
    issue(planner, place.node, (hd_slot_command){HD_FREE, place.slot, 0});
    hd_vacate(planner, place);
    return true;
}

bool hd_drop_copies(hd_planner *planner, uint32_t tile, uint32_t keeper)
{
    for (hd_spot at = planner->tiles[tile].copies; at.node != HD_NONE;) {
        const hd_spot next = hd_copy_at(planner, at)->next;
        if (at.node != keeper && !free_copy(planner, at))
            return false;
        at = next;
    }
    return true;
}

/* The bytes that `tile` would add to the node. Where it is there already, it is kept there. */
static uint64_t claim(hd_planner *planner, uint32_t tile, uint32_t node)
{
    const uint32_t slot = hd_slot_of(planner, tile, node);
    if (slot == HD_NONE)
        return hd_bytes_of(planner, tile);
    hd_copy_at(planner, (hd_spot){node, slot})->used = planner->serial;
    return 0;
}

/* Any copy can go but the first of a tile that cannot be made again. */
static bool evict(hd_planner *planner, hd_spot place)
{
    const hd_copy *copy = hd_copy_at(planner, place);
    if (copy->tile == HD_NONE || copy->used == planner->serial)
        return true;
    hd_tile_state *tile = &planner->tiles[copy->tile];
    const bool is_first = tile->copies.node == place.node;
    if (tile->stage_flags & HD_STAGE_KEPT || (is_first && !hd_can_be_made_again(tile)))
        return true;
    if (is_first && copy->next.node == HD_NONE)
        tile->phase = HD_TILE_LATENT;
    return free_copy(planner, place);
}

bool hd_make_room(hd_planner *planner, const hd_launch *launch, uint32_t node, bool *fits)
{
    hd_node_state *state = &planner->nodes[node];
    uint64_t needed = 0;
    uint64_t lasting = 0;
    for (uint32_t i = 0; i < launch->read_count; i++) {
        const uint64_t bytes = claim(planner, launch->reads[i].id, node);
        if (!hd_only_signals(planner, launch, i) ||
            hd_is_made_on_the_spot(&planner->tiles[launch->reads[i].id]))
            needed += bytes;
    }
    for (uint32_t i = 0; i < launch->write_count; i++) {
        const uint64_t bytes = claim(planner, launch->writes[i].id, node);
        needed += bytes;
        lasting += hd_is_fleeting(planner, launch, i) ? 0 : bytes;
    }
    /* A launch that has no other node may eat into the room for visitors. */
    *fits = lasting == 0 || launch->rank != HD_NONE ||
            state->lasting_bytes + lasting <= state->lasting_budget;
    for (size_t tried = 0;
         *fits && state->used_bytes + needed > state->budget && tried < state->slots.count;
         tried++) {
        state->eviction_hand = (uint32_t)((state->eviction_hand + 1) % state->slots.count);
        if (!evict(planner, (hd_spot){node, state->eviction_hand}))
            return false;
    }
    *fits &= state->used_bytes + needed <= state->budget;
    return true;
}
