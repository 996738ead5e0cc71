/* A rehearsal of the plan, so that a job that cannot fit is refused before it starts. */
#include "plan/state.h"

static bool rehearse(hd_planner *planner, hd_error *error)
{
    while (!hd_planner_finished(planner)) {
        if (!hd_planner_advance(planner, 0, error))
            return false;
        for (uint32_t node = 0; node < planner->cluster.node_count; node++)
            planner->nodes[node].stream.count = 0;
        for (uint32_t number = 0; number < planner->tickets.count; number++)
            if (planner->tickets.items[number].node != HD_NONE)
                hd_planner_complete(
                    planner,
                    &(hd_completion){number, .end_s = planner->tickets.items[number].predicted_s});
    }
    return true;
}

bool hd_plan_fits(const hd_program *program, const hd_cluster *cluster, hd_error *error)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t node = 0; node < cluster->node_count; node++)
        least = HD_MIN(least, cluster->nodes[node].memory);
    if (program->total_bytes <= least)
        return true;
    hd_predictor *predictor = hd_predictor_create(cluster->node_count);
    hd_planner *planner = NULL;
    const bool ok = predictor ? hd_planner_create(program, cluster, predictor, &(hd_style){0},
                                                  &planner, error) &&
                                    rehearse(planner, error)
                              : hd_out_of_memory(error);
    hd_planner_destroy(planner);
    hd_predictor_destroy(predictor);
    return ok;
}
