#include "plan/blueprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"

enum { MOST_LAUNCHES = 1 << 14 };

/* The drafts differ in how much they dislike transfers, which queue on the links. */
static const double aversions[] = {0.25, 1, 0, 0.5, 2};

/* A draft may take this share of what it could gain at most. */
#define SEARCH_SHARE 0.1
/* A simulation, in the time that planning alone takes. */
#define SIMULATION_COST 2

typedef struct search {
    const hd_program *program;
    const hd_cluster_model *model;
    hd_error *error;
    hd_blueprint *best, *draft; /* the best is NULL for the usual way */
    double best_s, bound_s, spent_s;
} search;

/* Tiled kernels have launches to spare for the window, and a pattern that keeps traffic low. */
static bool is_suited(const hd_program *program, const hd_cluster_model *model)
{
    if (hd_model_node_count(model) == 1 || program->chain_count > MOST_LAUNCHES ||
        program->has_wide_launches || program->has_mixed_priorities ||
        program->stage_flags & (HD_STAGE_DECIDES | HD_STAGE_GANG))
        return false;
    for (size_t i = 0; i < model->groups.count; i++)
        if (program->total_bytes > model->groups.items[i].node.memory)
            return false;
    return program->tile_bytes.count <= program->stages.count;
}

static double planning_seconds(const search *s)
{
    return s->program->chain_count * s->model->planning_s;
}

static bool simulate(search *s, const hd_blueprint *blueprint, double *makespan_s)
{
    hd_forecast forecast = {0};
    const bool ok = hd_simulate_with(s->program, s->model, blueprint, 0, NULL, &forecast, s->error);
    free(forecast.nodes);
    *makespan_s = forecast.makespan_s;
    s->bound_s = fmax(forecast.work_bound_s, forecast.path_bound_s);
    s->spent_s += SIMULATION_COST * planning_seconds(s);
    return ok;
}

static bool try_draft(search *s, double aversion)
{
    if (!s->draft && !(s->draft = hd_table(s->program->chain_count, sizeof *s->draft)))
        return hd_out_of_memory(s->error);
    hd_modelled_planner drafter = {0};
    const hd_style style = {.draft = s->draft, .aversion = aversion};
    bool ok = hd_modelled_planner_create(s->program, s->model, &style, &drafter, s->error) &&
              hd_planner_advance(drafter.planner, 0, s->error);
    hd_modelled_planner_clear(&drafter);
    s->spent_s += planning_seconds(s);
    double makespan_s = 0;
    for (uint32_t chain = 0; chain < s->program->chain_count; chain++)
        makespan_s = fmax(makespan_s, s->draft[chain].start_s + s->draft[chain].seconds);
    /* Queues on the links can only add to that. */
    ok = ok && (makespan_s >= s->best_s || simulate(s, s->draft, &makespan_s));
    if (ok && makespan_s < s->best_s) {
        hd_blueprint *beaten = s->best;
        s->best = s->draft;
        s->draft = beaten;
        s->best_s = makespan_s;
    }
    return ok;
}

/* Whether the launches are so long that a few plans of them all cost little beside them. */
static bool can_afford(const search *s)
{
    double cores = 0;
    for (size_t i = 0; i < s->model->groups.count; i++)
        cores += s->model->groups.items[i].count * s->model->groups.items[i].node.cores;
    double work_s = 0;
    hd_launch launch = {0};
    const bool ok = hd_launch_init(&launch, s->program->most_tiles);
    for (size_t i = 0; ok && i < s->program->stages.count; i++) {
        const hd_stage *stage = &s->program->stages.items[i];
        hd_stage_describe(stage, 0, 0, &launch);
        work_s += fmax(hd_modelled_seconds(s->program, &launch),
                       s->program->graph->kernels.items[stage->kernel].estimated_us * 1e-6);
    }
    hd_launch_clear(&launch);
    return work_s / sqrt(cores) > 100 * planning_seconds(s);
}

bool hd_blueprint_search(const hd_program *program, const hd_cluster_model *model,
                         hd_blueprint **blueprint, double *search_s, hd_error *error)
{
    search s = {program, model, .error = error};
    const bool searches = is_suited(program, model) && can_afford(&s);
    bool ok = !searches || simulate(&s, NULL, &s.best_s);
    for (size_t i = 0; searches && ok && i < HD_COUNT(aversions) &&
                       planning_seconds(&s) < SEARCH_SHARE * (s.best_s - s.bound_s);
         i++)
        ok = try_draft(&s, aversions[i]);
    free(s.draft);
    if (!ok) {
        free(s.best);
        return false;
    }
    *blueprint = s.best;
    *search_s = s.spent_s;
    return true;
}
