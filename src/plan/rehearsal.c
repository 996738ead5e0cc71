#include "plan/state.h"

bool hd_rehearse(hd_planner *planner, uint64_t most, uint64_t *launches, hd_error *error)
{
    while (!hd_planner_finished(planner) && planner->completed < most) {
        if (!hd_planner_advance(planner, 0, error))
            return false;
        for (uint32_t node = 0; hd_planner_next_stream(planner, &node);)
            planner->nodes[node].stream.count = 0;
        for (uint32_t number = 0; number < planner->tickets.count; number++) {
            const hd_ticket *ticket = &planner->tickets.items[number];
            if (ticket->node != HD_NONE)
                hd_planner_complete(planner,
                                    &(hd_completion){number,
                                                     .outcome = hd_expected_outcome(
                                                         hd_chain_stage(planner, ticket->chain)),
                                                     .end_s = ticket->predicted_s});
        }
    }
    *launches = planner->completed;
    return true;
}
