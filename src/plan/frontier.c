/* Each chain's next launch is either in the queue or waiting for one tile. */
#include "plan/state.h"

enum { FOLLOWERS_PER_TILE = 4 };

bool hd_offer(hd_planner *planner, uint32_t chain, bool may_follow)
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
            ready_s = HD_MAX(ready_s, hd_ready_time(planner, launch->reads[i].id));
        else if (tile->phase == HD_TILE_UNPLANNED &&
                 (!awaited || tile->path_s < awaited->path_s ||
                  (tile->path_s == awaited->path_s && tile > awaited)))
            awaited = tile;
    }
    if (launch->guard != HD_NONE && planner->tiles[launch->guard].verdict == HD_UNDECIDED)
        awaited = &planner->tiles[launch->guard];
    if (awaited) {
        state->next_waiter = awaited->waiters;
        awaited->waiters = chain;
        return true;
    }
    const hd_blueprint *blueprint = planner->style.blueprint;
    const bool follows = may_follow && !blueprint && launch->routine->streams && ready_s > 0;
    if (state->step > 0 && launch->write_count)
        ready_s = HD_MAX(ready_s, hd_ready_time(planner, launch->writes[0].id));
    const hd_queued item = {ready_s, blueprint ? (float)-blueprint[chain].start_s : state->path_s,
                            (float)hd_launch_seconds(planner, stage, launch), stage->priority,
                            chain};
    return (follows ? hd_queue_push_follower : hd_queue_push)(&planner->queue, item) ||
           hd_out_of_memory(planner->error);
}

bool hd_wake(hd_planner *planner, uint32_t tile)
{
    hd_tile_state *state = &planner->tiles[tile];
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
        if (!hd_offer(planner, chain, woken < FOLLOWERS_PER_TILE))
            return false;
    }
    return true;
}
