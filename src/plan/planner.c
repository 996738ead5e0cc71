#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "plan/state.h"

/* The window, for each core: this many launches or this much work, whichever is more. The cap
 * keeps the records of tiny launches in the cache. */
enum { WINDOW_LAUNCHES = 6, WINDOW_CAP = 256 };
#define WINDOW_SECONDS 10e-3

#define BLUEPRINT_TOLERANCE 0.1

enum { STARVATION_SCAN = 256, LOOKAHEAD_LAUNCHES = 2 };

static bool is_gang(const hd_planner *planner, uint32_t chain)
{
    return planner->program->stage_flags & HD_STAGE_GANG &&
           hd_chain_stage(planner, chain)->flags & HD_STAGE_GANG;
}

static bool plan_launch(hd_planner *planner, uint32_t number, float cost_s)
{
    hd_chain_state *chain = &planner->chains[number];
    const hd_launch *launch = &planner->launch;
    if (hd_must_hold(planner, number) && !is_gang(planner, number))
        return hd_hold(planner, number);
    hd_describe_next(planner, number, &planner->launch);
    const bool left_out =
        launch->guard != HD_NONE && planner->tiles[launch->guard].verdict == HD_NO;
    if (!(left_out ? hd_leave_out(planner, chain->step) : hd_issue(planner, number)))
        return false;
    chain->path_s -= cost_s;
    if (++chain->step < launch->steps)
        return hd_offer(planner, number, true);
    chain->step = HD_NONE;
    planner->chains_left--;
    for (uint32_t i = 0; i < launch->write_count; i++)
        planner->tiles[launch->writes[i].id].phase = HD_TILE_PLANNED;
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (!hd_wake(planner, launch->writes[i].id))
            return false;
    return true;
}

/* Room is found for all members first, since one that started alone would wait for ever. */
static bool plan_gang(hd_planner *planner, uint32_t first)
{
    const hd_stage *stage = hd_chain_stage(planner, first);
    for (uint32_t node = 0; node < stage->chain_count; node++) {
        hd_describe_next(planner, first + node, &planner->launch);
        if (!hd_admit(planner, stage, &(uint32_t){node}))
            return false;
    }
    for (uint32_t node = 0; node < stage->chain_count; node++)
        if (!plan_launch(planner, first + node, 0))
            return false;
    planner->gang_in_flight = true;
    return true;
}

/* Work of a lower priority takes no room in the window, or it could keep urgent work out. */
static bool window_has_room(const hd_planner *planner, uint32_t priority)
{
    const hd_load *load = &planner->load[priority];
    uint64_t least = (uint64_t)WINDOW_LAUNCHES * planner->cores;
    uint64_t most = (uint64_t)WINDOW_CAP * planner->cores;
    /* A checkpoint waits for all that is in the window, so that is kept short until times are
     * known. */
    if (planner->style.recovery) {
        least = (uint64_t)2 * planner->cores;
        most = HD_MIN(most, least + planner->completed);
    }
    return planner->style.draft || load->launches < least ||
           (load->launches < most && load->seconds < WINDOW_SECONDS * planner->cores);
}

/* Launches that will be ready by then compete by priority. Looking a little beyond the first free
 * core lets an urgent launch book a fast node before side work takes it. */
static double horizon(const hd_planner *planner)
{
    const hd_load *load = &planner->load[HD_LOW];
    if (planner->style.draft || planner->follows_blueprint)
        return INFINITY;
    return hd_timeline_free_at(&planner->nodes[planner->lightest].timeline, planner->now_s) +
           (load->launches ? LOOKAHEAD_LAUNCHES * load->seconds / load->launches : 0);
}

static bool could_start_now(hd_planner *planner, uint32_t chain)
{
    if (planner->chains[chain].in_flight || is_gang(planner, chain))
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
        else if (plan_launch(planner, item.chain, item.cost_s))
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
    while (planner->decided.count > 0)
        if (!hd_wake(planner, planner->decided.items[--planner->decided.count]))
            return false;
    if (planner->style.recovery && !hd_seal_when_saved(planner))
        return false;
    if (planner->style.recovery && planner->style.recovery->is_paused)
        return true;
    for (;;) {
        if (planner->sequence.growth && !hd_let_through(planner))
            return false;
        if (!hd_queue_advance(&planner->queue, horizon(planner)))
            return hd_out_of_memory(error);
        const hd_queued *first = hd_queue_peek(&planner->queue);
        const bool is_busy = planner->load[HD_LOW].launches > 0;
        planner->gang_in_flight &= is_busy;
        if (!first || planner->gang_in_flight || (is_busy && is_gang(planner, first->chain)))
            return true;
        if (!window_has_room(planner, first->priority))
            return starving == 0 || feed_starving(planner, starving);
        const hd_queued item = hd_queue_take(&planner->queue, first);
        if (!(is_gang(planner, item.chain) ? plan_gang(planner, item.chain)
                                           : plan_launch(planner, item.chain, item.cost_s)))
            return false;
    }
}

/* Once its times prove wrong, a blueprint only keeps its say in the order. */
static void hold_to_blueprint(hd_planner *planner, const hd_ticket *ticket, double measured_s)
{
    const double planned_s = planner->style.blueprint[ticket->chain].seconds;
    if (hd_chain_stage(planner, ticket->chain)->flags & HD_STAGE_PLUMBING)
        return;
    planner->blueprint_credit_s += BLUEPRINT_TOLERANCE * planned_s - fabs(measured_s - planned_s);
    planner->blueprint_credit_s = fmin(planner->blueprint_credit_s, WINDOW_SECONDS);
    planner->follows_blueprint = planner->blueprint_credit_s > -HD_PATIENCE_SECONDS;
}

double hd_planner_complete(hd_planner *planner, const hd_completion *completion)
{
    const hd_ticket *ticket = &planner->tickets.items[completion->ticket];
    if (completion->outcome <= HD_RAN_AND_SAID_NO)
        hd_predictor_learn(planner->predictor, &ticket->cost, ticket->node,
                           completion->end_s - completion->start_s);
    if (planner->follows_blueprint)
        hold_to_blueprint(planner, ticket, completion->end_s - completion->start_s);
    if (ticket->decides != HD_NONE) {
        /* After a failure, what it guards is planned so that the failure reaches its readers. */
        planner->tiles[ticket->decides].verdict =
            completion->outcome == HD_RAN_AND_SAID_NO ? HD_NO : HD_YES;
        planner->decided.items[planner->decided.count++] = ticket->decides;
    }
    if (planner->style.recovery) {
        planner->style.recovery->awaited -= ticket->is_awaited;
        /* A cut would count the launch as done. */
        if (completion->outcome == HD_FAILED || completion->outcome == HD_SKIPPED)
            planner->style.recovery->phase = HD_SPOILED;
    }
    planner->completed++;
    planner->done_s += ticket->cost.modelled_s;
    hd_unbook(planner, completion->ticket);
    return ticket->predicted_s;
}

hd_stream *hd_planner_stream(hd_planner *planner, uint32_t node)
{
    return &planner->nodes[node].stream;
}

bool hd_planner_next_stream(hd_planner *planner, uint32_t *node)
{
    if (planner->addressed.count == 0)
        return false;
    *node = planner->addressed.items[--planner->addressed.count];
    planner->nodes[*node].has_news = false;
    return true;
}

bool hd_planner_finished(const hd_planner *planner)
{
    return planner->chains_left == 0 && planner->load[HD_LOW].launches == 0;
}

size_t hd_planner_queue_length(const hd_planner *planner)
{
    const hd_queue *queue = &planner->queue;
    return queue->later.count + queue->ready.count + queue->run.count - queue->run_start +
           queue->followers.count;
}

double hd_planner_flops(const hd_planner *planner)
{
    return planner->flops;
}

double hd_planner_progress(const hd_planner *planner)
{
    /* Sources can run twice, and guarded launches not at all. */
    return planner->done_s < planner->work_s ? planner->done_s / planner->work_s : 1;
}

double hd_planner_path_share(const hd_planner *planner)
{
    return planner->work_s > 0 ? planner->path_s / planner->work_s : 0;
}

static bool describe_nodes(hd_planner *planner)
{
    const uint32_t count = planner->cluster.node_count;
    for (uint32_t node = 0; node < count; node++) {
        if (!hd_timeline_init(&planner->nodes[node].timeline, planner->cluster.nodes[node].cores))
            return false;
        planner->nodes[node].free_slot = HD_NONE;
        /* A GPU needs several launches at hand, to copy the tiles of one while it runs another. */
        planner->cores +=
            planner->cluster.nodes[node].cores + 4 * planner->cluster.nodes[node].gpus;
        planner->most_cores = HD_MAX(planner->most_cores, planner->cluster.nodes[node].cores);
        planner->gpus += planner->cluster.nodes[node].gpus;
    }
    for (uint32_t i = 2 * count, next = 0; i-- > 0;) {
        planner->nodes[i % count].next_with_gpu = next;
        next = planner->cluster.nodes[i % count].gpus ? i % count : next;
    }
    for (uint32_t columns = 1; columns * columns <= count; columns++)
        if (count % columns == 0) {
            planner->grid_columns = columns;
            planner->grid_rows = count / columns;
        }
    return hd_vector_reserve(&planner->addressed, count);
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
        !hd_launch_init(&planner->woken, program->most_tiles) || !describe_nodes(planner))
        return hd_out_of_memory(planner->error);
    if (!hd_can_be_surveyed(planner))
        return false;
    if (!hd_survey(planner))
        return hd_out_of_memory(planner->error);
    if (planner->style.recovery)
        hd_resume(planner);
    if (!hd_budget(planner))
        return false;
    for (uint32_t chain = 0; chain < program->chain_count; chain++)
        /* A gang's first chain stands for all. */
        if (planner->chains[chain].step != HD_NONE &&
            !(is_gang(planner, chain) && planner->chains[chain].index > 0) &&
            !hd_offer(planner, chain, false))
            return false;
    return true;
}

bool hd_planner_create(const hd_program *program, const hd_cluster *cluster,
                       hd_predictor *predictor, const hd_style *style, hd_planner **planner,
                       hd_error *error)
{
    hd_planner *made = malloc(sizeof *made);
    if (!made)
        return hd_out_of_memory(error);
    *made = (hd_planner){program,
                         *cluster,
                         predictor,
                         error,
                         *style,
                         .follows_blueprint = style->blueprint != NULL,
                         .free_ticket = HD_NONE};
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
        hd_timeline_clear(&planner->nodes[node].timeline);
        free(planner->nodes[node].slots.items);
        free(planner->nodes[node].stream.items);
    }
    hd_launch_clear(&planner->launch);
    hd_launch_clear(&planner->pulled);
    hd_launch_clear(&planner->woken);
    hd_queue_clear(&planner->queue);
    free(planner->tickets.items);
    hd_sequence_clear(&planner->sequence);
    free(planner->held.items);
    free(planner->decided.items);
    free(planner->addressed.items);
    free(planner->estimate_scale);
    free(planner->slots);
    free(planner->nodes);
    free(planner->chains);
    free(planner->tiles);
    free(planner);
}
