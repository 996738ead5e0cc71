#include "plan/recovery.h"

#include <stdlib.h>

#include "base/pages.h"
#include "plan/state.h"

static bool save(hd_planner *planner, uint32_t id, uint32_t generation)
{
    hd_recovery *recovery = planner->style.recovery;
    const hd_tile_state *tile = &planner->tiles[id];
    if (recovery->batch_of[id] || tile->copies.node == HD_NONE || hd_can_be_made_again(tile) ||
        tile->chain >= planner->program->own_chains)
        return true;
    recovery->batch_of[id] = hd_batch(generation, tile->phase == HD_TILE_UNPLANNED);
    return hd_issue_aside(planner,
                          (hd_launch_name){recovery->save_stage, id, recovery->batch_of[id]},
                          tile->chain, tile->copies);
}

bool hd_save_results(hd_planner *planner)
{
    for (uint32_t i = 0; i < planner->launch.read_count; i++) {
        planner->tiles[planner->launch.reads[i].id].is_result = true;
        if (!save(planner, planner->launch.reads[i].id, planner->style.recovery->generation + 1))
            return false;
    }
    return true;
}

static void await_all(hd_planner *planner, uint32_t stage)
{
    for (size_t i = 0; i < planner->tickets.count; i++) {
        hd_ticket *ticket = &planner->tickets.items[i];
        ticket->is_awaited =
            ticket->node != HD_NONE && (stage == HD_NONE || ticket->stage == stage);
        planner->style.recovery->awaited += ticket->is_awaited;
    }
}

static bool save_what_lasts(hd_planner *planner, bool *is_needed)
{
    hd_recovery *recovery = planner->style.recovery;
    for (uint32_t id = 0; id < planner->program->tile_bytes.count; id++) {
        const hd_tile_state *tile = &planner->tiles[id];
        if (!tile->readers && !tile->is_result && tile->phase != HD_TILE_UNPLANNED)
            continue;
        if (!save(planner, id, recovery->generation))
            return false;
        is_needed[recovery->batch_of[id]] = true;
    }
    recovery->batches.count = 0;
    for (uint32_t batch = hd_batch(1, false); batch <= hd_batch(recovery->generation, true);
         batch++)
        if (is_needed[batch] && !hd_vector_push(&recovery->batches, batch))
            return hd_out_of_memory(planner->error);
    return true;
}

bool hd_planner_cut(hd_planner *planner, bool is_last, hd_error *error)
{
    hd_recovery *recovery = planner->style.recovery;
    planner->error = error;
    recovery->generation++;
    recovery->is_last = is_last;
    recovery->phase = HD_SAVING;
    for (uint32_t chain = 0; chain < planner->program->own_chains; chain++)
        recovery->steps[chain] = planner->chains[chain].step;
    bool *is_needed = hd_table(hd_batch(recovery->generation + 1, false), sizeof *is_needed);
    const bool ok = is_needed ? save_what_lasts(planner, is_needed) : hd_out_of_memory(error);
    free(is_needed);
    await_all(planner, HD_NONE);
    return ok;
}

bool hd_planner_is_through(const hd_planner *planner)
{
    return planner->chains_left == 0;
}

bool hd_seal_when_saved(hd_planner *planner)
{
    hd_recovery *recovery = planner->style.recovery;
    if (recovery->phase == HD_SEALING && recovery->awaited == 0)
        recovery->phase = HD_SEALED;
    if (recovery->phase != HD_SAVING || recovery->awaited > 0)
        return true;
    /* Every verdict within the cut is in by now. */
    for (uint32_t id = 0; id < planner->program->tile_bytes.count; id++)
        if (planner->tiles[id].verdict != HD_UNDECIDED &&
            planner->tiles[id].chain < planner->program->own_chains)
            recovery->verdicts[planner->tiles[id].chain] = planner->tiles[id].verdict;
    recovery->phase = HD_SEALING;
    for (uint32_t node = 0; node < planner->cluster.node_count; node++)
        if (!hd_issue_aside(planner,
                            (hd_launch_name){recovery->seal_stage, node, recovery->generation}, 0,
                            (hd_spot){node, HD_NONE}))
            return false;
    await_all(planner, recovery->seal_stage);
    return true;
}

static void pass_over_saved_steps(hd_planner *planner, uint32_t number)
{
    const hd_recovery *recovery = planner->style.recovery;
    hd_chain_state *chain = &planner->chains[number];
    const hd_launch *launch = &planner->launch;
    while (chain->step < recovery->steps[number]) {
        hd_describe_next(planner, number, &planner->launch);
        const double seconds = hd_launch_seconds(planner, hd_chain_stage(planner, number), launch);
        chain->path_s -= (float)seconds;
        planner->work_s -= seconds;
        planner->flops -= launch->guard == HD_NONE ? launch->flops : 0;
        for (uint32_t i = 0; i < launch->read_count; i++)
            planner->tiles[launch->reads[i].id].readers--;
        if (++chain->step < launch->steps)
            continue;
        chain->step = HD_NONE;
        planner->chains_left--;
        /* From here on, the checkpoint is their source. */
        for (uint32_t i = 0; i < launch->write_count; i++) {
            hd_tile_state *tile = &planner->tiles[launch->writes[i].id];
            tile->phase = HD_TILE_LATENT;
            tile->stage_flags |= HD_STAGE_SOURCE;
            tile->verdict = recovery->verdicts[number];
        }
    }
}

void hd_resume(hd_planner *planner)
{
    for (uint32_t chain = 0;
         planner->style.recovery->generation && chain < planner->program->own_chains; chain++)
        pass_over_saved_steps(planner, chain);
}
