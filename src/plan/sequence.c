#include "plan/sequence.h"

#include <stdlib.h>

#include "base/pages.h"
#include "plan/state.h"

/* A tile with more readers is not one that streams. */
enum { FEW_READERS = 4 };

typedef struct tile_notes {
    uint32_t reads_left;
    uint32_t first_reader; /* into `readers`, or HD_NONE */
    uint8_t reader_count;
    bool is_live, is_whole;
} tile_notes;

typedef struct walk {
    hd_planner *planner;
    hd_sequence *sequence;
    bool counts_sources;
    tile_notes *tiles;
    uint32_t *steps; /* of each chain that are in the order so far */
    hd_stretch *readers;
    HD_VECTOR(hd_stretch) goals;
    uint64_t live, live_sources, made;
} walk;

static bool is_planned_alone(const hd_planner *planner, uint32_t chain)
{
    return planner->chains[chain].step != HD_NONE;
}

static const hd_launch *describe(const walk *w, uint32_t chain, uint32_t step)
{
    hd_stage_describe(hd_chain_stage(w->planner, chain), w->planner->chains[chain].index, step,
                      &w->planner->launch);
    return &w->planner->launch;
}

static bool list_readers(walk *w)
{
    const hd_planner *planner = w->planner;
    uint32_t total = 0;
    for (size_t id = 0; id < planner->program->tile_bytes.count; id++)
        if (planner->tiles[id].readers <= FEW_READERS) {
            w->tiles[id].first_reader = total;
            total += planner->tiles[id].readers;
        }
    w->readers = hd_table(total, sizeof *w->readers);
    for (uint32_t chain = 0; w->readers && chain < planner->program->chain_count; chain++)
        for (uint32_t step = planner->chains[chain].step, steps = HD_NONE; step < steps; step++) {
            const hd_launch *launch = describe(w, chain, step);
            steps = launch->steps;
            for (uint32_t i = 0; i < launch->read_count; i++) {
                tile_notes *tile = &w->tiles[launch->reads[i].id];
                if (tile->first_reader != HD_NONE)
                    w->readers[tile->first_reader + tile->reader_count++] =
                        (hd_stretch){chain, step + 1};
            }
        }
    return w->readers != NULL;
}

static uint64_t *account_of(walk *w, uint32_t id)
{
    return hd_can_be_made_again(&w->planner->tiles[id]) ? &w->live_sources : &w->live;
}

static void begin(walk *w, uint32_t id, bool counts_sources)
{
    const uint64_t bytes = hd_bytes_of(w->planner, id);
    w->tiles[id].is_live = true;
    *account_of(w, id) += bytes;
    w->made += counts_sources || account_of(w, id) == &w->live ? bytes : 0;
}

static void end_if_unread(walk *w, uint32_t id)
{
    if (w->tiles[id].reads_left == 0 && w->tiles[id].is_live)
        *account_of(w, id) -= hd_bytes_of(w->planner, id);
}

static bool aim_at_readers(walk *w, uint32_t id)
{
    const tile_notes *tile = &w->tiles[id];
    for (uint32_t i = tile->reader_count; i-- > 0;)
        if (!hd_vector_push(&w->goals, w->readers[tile->first_reader + i]))
            return false;
    return true;
}

static bool append(walk *w, uint32_t chain)
{
    hd_sequence *sequence = w->sequence;
    const hd_stretch stretch = {chain, ++w->steps[chain]};
    if (sequence->stretches.count &&
        sequence->stretches.items[sequence->stretches.count - 1].chain == chain)
        sequence->stretches.count--;
    return hd_vector_push(&sequence->stretches, stretch);
}

static bool take(walk *w, uint32_t chain, const hd_launch *launch)
{
    hd_sequence *sequence = w->sequence;
    const uint32_t step = w->steps[chain];
    const bool is_first = step == w->planner->chains[chain].step;
    bool ok = append(w, chain);
    /* The last goals come first: the other readers of its inputs, before a whole tree of sums. */
    for (uint32_t i = 0; step + 1 == launch->steps && i < launch->write_count; i++)
        ok = ok && aim_at_readers(w, launch->writes[i].id);
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (!w->tiles[launch->reads[i].id].is_live) {
            begin(w, launch->reads[i].id, w->counts_sources && is_first);
            ok = ok && aim_at_readers(w, launch->reads[i].id);
        }
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (!w->tiles[launch->writes[i].id].is_live && !hd_is_fleeting(w->planner, launch, i))
            begin(w, launch->writes[i].id, false);
    if (is_first)
        sequence->growth[chain] = w->made;
    sequence->peak = HD_MAX(sequence->peak, w->live);
    sequence->peak_with_sources = HD_MAX(sequence->peak_with_sources, w->live + w->live_sources);
    for (uint32_t i = 0; i < launch->read_count; i++) {
        w->tiles[launch->reads[i].id].reads_left--;
        end_if_unread(w, launch->reads[i].id);
    }
    for (uint32_t i = 0; step + 1 == launch->steps && i < launch->write_count; i++) {
        w->tiles[launch->writes[i].id].is_whole = true;
        end_if_unread(w, launch->writes[i].id);
    }
    if (step + 1 == launch->steps)
        w->steps[chain] = HD_NONE;
    return ok;
}

static bool aim_at_tile(walk *w, uint32_t id)
{
    return w->tiles[id].is_whole ||
           hd_vector_push(&w->goals, (hd_stretch){w->planner->tiles[id].chain, HD_NONE});
}

static bool reach_goals(walk *w)
{
    while (w->goals.count > 0) {
        const size_t before = w->goals.count;
        const hd_stretch goal = w->goals.items[before - 1];
        if (w->steps[goal.chain] >= goal.until) {
            w->goals.count--;
            continue;
        }
        const hd_launch *launch = describe(w, goal.chain, w->steps[goal.chain]);
        for (uint32_t i = launch->read_count; i-- > 0;)
            if (!aim_at_tile(w, launch->reads[i].id))
                return false;
        if ((launch->guard != HD_NONE && !aim_at_tile(w, launch->guard)) ||
            (w->goals.count == before && !take(w, goal.chain, launch)))
            return false;
    }
    return true;
}

/* A chain whose tiles nothing reads ends a line of work. */
static bool is_last(const walk *w, uint32_t chain)
{
    const hd_launch *launch = describe(w, chain, w->steps[chain]);
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (w->planner->tiles[launch->writes[i].id].readers)
            return false;
    return true;
}

static bool walk_all(walk *w)
{
    const hd_planner *planner = w->planner;
    for (int priority = HD_CRITICAL; priority >= HD_LOW; priority--)
        for (uint32_t chain = 0; chain < planner->program->chain_count; chain++)
            if (w->steps[chain] != HD_NONE &&
                hd_chain_stage(planner, chain)->priority == priority && is_last(w, chain) &&
                !(hd_vector_push(&w->goals, (hd_stretch){chain, HD_NONE}) && reach_goals(w)))
                return false;
    return true;
}

bool hd_sequence_make(hd_planner *planner, bool follows_readers, bool counts_sources,
                      hd_sequence *sequence)
{
    const hd_program *program = planner->program;
    *sequence = (hd_sequence){.growth = hd_table(program->chain_count, sizeof *sequence->growth)};
    walk w = {planner, sequence, counts_sources,
              .tiles = hd_table(program->tile_bytes.count, sizeof *w.tiles),
              .steps = hd_table(program->chain_count, sizeof *w.steps)};
    bool ok = sequence->growth && w.tiles && w.steps;
    for (size_t id = 0; ok && id < program->tile_bytes.count; id++)
        w.tiles[id] =
            (tile_notes){planner->tiles[id].readers, HD_NONE,
                         .is_whole = !is_planned_alone(planner, planner->tiles[id].chain)};
    for (uint32_t chain = 0; ok && chain < program->chain_count; chain++)
        w.steps[chain] = planner->chains[chain].step;
    ok = ok && (!follows_readers || list_readers(&w)) && walk_all(&w);
    free(w.tiles);
    free(w.steps);
    free(w.readers);
    free(w.goals.items);
    return ok;
}

void hd_sequence_clear(hd_sequence *sequence)
{
    free(sequence->stretches.items);
    free(sequence->growth);
    *sequence = (hd_sequence){0};
}
