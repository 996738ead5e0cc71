/* One pass over all launches, last to first. It keeps only what fits in a tile's or a chain's
 * state, so no op has to work out its own reader counts or remaining paths. */
#include <stdlib.h>

#include "base/pages.h"
#include "plan/state.h"

double hd_planner_estimate_scale(const hd_planner *planner, const hd_stage *stage)
{
    return planner->estimate_scale && !(stage->flags & HD_STAGE_PLUMBING)
               ? planner->estimate_scale[stage->kernel]
               : 0;
}

double hd_launch_seconds(const hd_planner *planner, const hd_stage *stage, const hd_launch *launch)
{
    const double scale = hd_planner_estimate_scale(planner, stage);
    return hd_modelled_seconds(planner->program, launch) * (scale > 0 ? scale : 1);
}

/* What a read adds to a path: its transfer, by the chance that there is one. A ragged tile
 * counts as its grid's first, for the reason below. */
static double travel_seconds(const hd_planner *planner, const hd_launch *launch, uint32_t i)
{
    const uint32_t nodes = planner->cluster.node_count;
    if (nodes == 1)
        return 0;
    const uint32_t whole_tile = launch->reads[i].id - launch->reads[i].index;
    const uint64_t bytes =
        hd_only_signals(planner, launch, i) ? 0 : hd_bytes_of(planner, whole_tile);
    return hd_transfer_seconds(planner, bytes) * (nodes - 1) / nodes;
}

static double stage_seconds(hd_planner *planner, const hd_stage *stage)
{
    double seconds = 0;
    for (uint32_t chain = 0; chain < stage->chain_count; chain++)
        for (uint32_t step = 0; step == 0 || step < planner->launch.steps; step++) {
            hd_stage_describe(stage, chain, step, &planner->launch);
            seconds += hd_modelled_seconds(planner->program, &planner->launch);
        }
    return seconds;
}

/* A user's estimate is for the whole kernel; its launches share it as the model would. */
static bool scale_estimates(hd_planner *planner)
{
    const hd_program *program = planner->program;
    for (size_t first = 0, end = 0; first < program->stages.count; first = end) {
        const uint32_t kernel = program->stages.items[first].kernel;
        const float estimated_us = program->graph->kernels.items[kernel].estimated_us;
        double modelled_s = 0;
        for (; end < program->stages.count && program->stages.items[end].kernel == kernel; end++)
            if (estimated_us >= 0 && !(program->stages.items[end].flags & HD_STAGE_PLUMBING))
                modelled_s += stage_seconds(planner, &program->stages.items[end]);
        if (modelled_s == 0)
            continue;
        if (!planner->estimate_scale)
            planner->estimate_scale = hd_table(program->graph->kernels.count, sizeof(float));
        if (!planner->estimate_scale)
            return false;
        planner->estimate_scale[kernel] = (float)(HD_MAX(estimated_us, 1e-3) * 1e-6 / modelled_s);
    }
    return true;
}

/* Leaves `step` at HD_NONE in a chain that is not planned on its own account.
 *
 * A stage's chains of one step all count as the longest so far. Otherwise the tiles at a ragged
 * edge would come last, and all their neighbours would stay in memory for whatever reads a whole
 * row. */
static void survey_chain(hd_planner *planner, const hd_stage *stage, uint32_t chain,
                         double *longest_s)
{
    hd_chain_state *state = &planner->chains[chain];
    hd_launch *launch = &planner->launch;
    hd_stage_describe(stage, state->index, 0, launch);
    bool is_read = false;
    double path_s = 0;
    for (uint32_t i = 0; i < launch->write_count; i++) {
        hd_tile_state *tile = &planner->tiles[launch->writes[i].id];
        tile->chain = chain;
        tile->stage_flags = stage->flags;
        tile->waiters = HD_NONE;
        tile->copies.node = HD_NONE;
        if (tile->readers && stage->flags & HD_STAGE_SOURCE)
            tile->phase = HD_TILE_LATENT;
        is_read |= tile->readers > 0;
        /* The next run counts as a reader. */
        tile->readers += tile->readers && stage->flags & HD_STAGE_KEPT;
        path_s = HD_MAX(path_s, tile->path_s);
    }
    if (stage->flags & (is_read ? HD_STAGE_SOURCE : HD_STAGE_ON_DEMAND)) {
        planner->flops += is_read ? launch->flops : 0;
        planner->work_s += is_read ? hd_launch_seconds(planner, stage, launch) : 0;
        state->step = HD_NONE;
        return;
    }
    const uint32_t steps = launch->steps;
    for (uint32_t step = steps; step-- > 0;) {
        if (steps > 1)
            hd_stage_describe(stage, state->index, step, launch);
        const double seconds = hd_launch_seconds(planner, stage, launch);
        path_s += steps > 1 ? seconds : (*longest_s = HD_MAX(*longest_s, seconds));
        planner->work_s += seconds;
        planner->flops += launch->guard == HD_NONE ? launch->flops : 0;
        for (uint32_t i = 0; i < launch->read_count; i++) {
            hd_tile_state *tile = &planner->tiles[launch->reads[i].id];
            const float through_s = (float)(path_s + travel_seconds(planner, launch, i));
            tile->readers++;
            tile->path_s = HD_MAX(tile->path_s, through_s);
        }
    }
    state->path_s = (float)path_s;
    planner->path_s = HD_MAX(planner->path_s, path_s);
    planner->chains_left++;
}

bool hd_survey(hd_planner *planner)
{
    if (!scale_estimates(planner))
        return false;
    /* A checkpoint looks at every tile, also those that no chain writes. */
    for (size_t id = 0; planner->style.recovery && id < planner->program->tile_bytes.count; id++)
        planner->tiles[id].copies.node = HD_NONE;
    uint32_t chain = planner->program->chain_count;
    for (uint32_t s = (uint32_t)planner->program->stages.count; s-- > 0;) {
        const hd_stage *stage = &planner->program->stages.items[s];
        double longest_s = 0;
        for (uint32_t index = stage->chain_count; index-- > 0;) {
            planner->chains[--chain] = (hd_chain_state){.stage = s, .index = index};
            survey_chain(planner, stage, chain, &longest_s);
        }
    }
    return true;
}
