/* Refuses a job that cannot fit, and holds producers back in one that only just does.
 *
 * A chain may start early only by as many bytes of the frugal order as there is headroom above that
 * order's peak. Whatever has started, the order can then still be followed to the end. Each node
 * also keeps room for one launch's visitors: copies and sources, which can always be evicted, and
 * results that nothing reads. */
#include <inttypes.h>
#include <math.h>

#include "base/heap.h"
#include "plan/state.h"

/* A job this large streams faster through the caches than through fresh memory, whatever the
 * budget; this many launches' tiles for each core then keep all of them busy. */
#define WORTH_STREAMING ((uint64_t)32 << 20)
enum { STREAMED_LAUNCHES = 8 };

/* The planner keeps a record for each tile and chain. So much of that comes on top of the budget.
 */
enum { RECORD_BYTES = 72, FREE_RECORD_BYTES = 48 << 20, SAMPLED_CHAINS = 251 };
#define MOST_LAUNCHES 1e9

typedef struct extremes {
    uint64_t launch, writes, visitors; /* the most bytes of any one launch */
    uint64_t lasting;                  /* of all tiles that cannot be made again */
    uint64_t scratch, scratch_users;
    uint64_t records; /* what the planner's own tables take of the first node's memory */
    const hd_node *first_node;
    bool shares_sources;
} extremes;

static inline bool is_earlier(hd_held a, hd_held b)
{
    return a.growth != b.growth ? a.growth < b.growth : a.chain < b.chain;
}

HD_DEFINE_HEAP(held, hd_held, is_earlier)

static uint64_t less(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static void measure_launch(const hd_planner *planner, const hd_stage *stage, extremes *most)
{
    const hd_launch *launch = &planner->launch;
    uint64_t reads = 0;
    uint64_t sources = 0;
    uint64_t writes = 0;
    uint64_t fleeting = 0;
    for (uint32_t i = 0; i < launch->read_count; i++) {
        const hd_tile_state *tile = &planner->tiles[launch->reads[i].id];
        const uint64_t bytes = hd_bytes_of(planner, launch->reads[i].id);
        const bool is_made = hd_is_made_on_the_spot(tile);
        reads += is_made || !hd_only_signals(planner, launch, i) ? bytes : 0;
        sources += is_made ? bytes : 0;
    }
    for (uint32_t i = 0; i < launch->write_count; i++)
        *(hd_is_fleeting(planner, launch, i) ? &fleeting : &writes) +=
            hd_bytes_of(planner, launch->writes[i].id);
    most->launch = HD_MAX(most->launch, reads + fleeting + writes);
    most->visitors =
        HD_MAX(most->visitors, (planner->cluster.node_count > 1 ? reads : sources) + fleeting);
    most->writes = HD_MAX(most->writes, writes);
    if (launch->scratch_bytes > most->scratch) {
        most->scratch = launch->scratch_bytes;
        most->scratch_users = launch->cores > 1 ? 1 : stage->chain_count;
    }
}

/* A job's own size is the user's choice, so one tile and chain for each kernel are not charged. */
static uint64_t charged_records(const hd_program *program)
{
    const uint64_t records = program->tile_bytes.count + program->chain_count;
    return less(less(records, 2 * program->graph->kernels.count) * RECORD_BYTES, FREE_RECORD_BYTES);
}

/* From a sample of each large stage, so that it takes no time. */
static double count_launches(const hd_program *program, hd_launch *launch)
{
    double launches = 0;
    for (size_t i = 0; i < program->stages.count; i++) {
        const hd_stage *stage = &program->stages.items[i];
        for (uint64_t n = 0; stage->chain_count >= SAMPLED_CHAINS && n < SAMPLED_CHAINS; n++) {
            hd_stage_describe(stage, (uint32_t)(n * stage->chain_count / SAMPLED_CHAINS), 0,
                              launch);
            launches += (double)launch->steps * stage->chain_count / SAMPLED_CHAINS;
        }
    }
    return launches;
}

bool hd_can_be_surveyed(hd_planner *planner)
{
    const hd_program *program = planner->program;
    if (program->chain_count < SAMPLED_CHAINS)
        return true;
    const double launches = count_launches(program, &planner->launch);
    if (launches > MOST_LAUNCHES)
        return hd_invalid(planner->error,
                          "with a tile of %" PRId64 " the job has about %.2g launches, and the "
                          "limit is %.2g; use a larger tile",
                          program->tile, launches, MOST_LAUNCHES);
    return charged_records(program) <= planner->cluster.nodes->memory / 2 ||
           hd_fail(planner->error,
                   "the job does not fit in memory: with a tile of %" PRId64 ", rank 0 needs %s "
                   "to keep track of the tiles, and has %s; use a larger tile or more memory",
                   program->tile, hd_bytes_text(charged_records(program) + FREE_RECORD_BYTES).text,
                   hd_bytes_text(planner->cluster.nodes->memory).text);
}

static extremes measure(hd_planner *planner)
{
    extremes most = {.records = charged_records(planner->program),
                     .first_node = planner->cluster.nodes};
    for (uint32_t chain = 0; chain < planner->program->chain_count; chain++) {
        const hd_stage *stage = hd_chain_stage(planner, chain);
        for (uint32_t step = planner->chains[chain].step, steps = HD_NONE; step < steps; step++) {
            hd_stage_describe(stage, planner->chains[chain].index, step, &planner->launch);
            steps = planner->launch.steps;
            measure_launch(planner, stage, &most);
        }
    }
    for (uint32_t id = 0; id < planner->program->tile_bytes.count; id++) {
        const hd_tile_state *tile = &planner->tiles[id];
        if (hd_can_be_made_again(tile))
            most.shares_sources |= tile->readers > 1 && hd_bytes_of(planner, id) > HD_CACHE_LINE;
        else if (tile->readers || planner->chains[tile->chain].step != HD_NONE)
            most.lasting += hd_bytes_of(planner, id);
    }
    return most;
}

/* The pool rounds sizes up by as much as this leaves out. */
static uint64_t usable(uint64_t memory)
{
    return memory - memory / 32;
}

static uint64_t overhead_on(const extremes *most, const hd_node *node)
{
    return most->scratch * HD_MIN(most->scratch_users, node->cores) +
           (node == most->first_node ? most->records : 0);
}

/* What a node keeps free of lasting tiles. Among several, one always has room for a launch's
 * writes, however the others are spread. */
static uint64_t margin(const extremes *most, const hd_node *node, bool is_alone)
{
    return overhead_on(most, node) + most->visitors + (is_alone ? 0 : most->writes);
}

/* Gives the room for lasting tiles on all nodes. False where some node has none. */
static bool share_out(hd_planner *planner, const extremes *most, uint64_t *capacity)
{
    const bool is_alone = planner->cluster.node_count == 1;
    bool has_room = true;
    for (uint32_t i = 0; i < planner->cluster.node_count; i++) {
        const hd_node *node = &planner->cluster.nodes[i];
        hd_node_state *state = &planner->nodes[i];
        state->budget = less(usable(node->memory), overhead_on(most, node));
        state->lasting_budget = less(state->budget, most->visitors);
        has_room &= usable(node->memory) >= margin(most, node, is_alone);
        *capacity += less(usable(node->memory), margin(most, node, is_alone));
    }
    return has_room;
}

/* To a size that prints exactly, so that it will do when it is given back as the budget. */
static uint64_t rounded_up(double bytes)
{
    const double tenth = pow(1024, floor(log2(fmax(bytes, 1)) / 10)) / 10;
    return (uint64_t)ceil(ceil(bytes / tenth) * tenth);
}

static bool refuse(const hd_planner *planner, const extremes *most)
{
    const uint32_t count = planner->cluster.node_count;
    const hd_node *least = planner->cluster.nodes;
    for (uint32_t i = 1; i < count; i++)
        least =
            planner->cluster.nodes[i].memory < least->memory ? &planner->cluster.nodes[i] : least;
    const double peak = (double)planner->sequence.peak;
    const double each = (peak / count + (double)margin(most, least, count == 1)) * 1.04;
    const double room =
        (double)less(usable(least->memory), overhead_on(most, least) + most->launch + most->writes);
    hd_text remedy = {""};
    if (room > 0)
        hd_text_add(&remedy, "%.0f such nodes would do", fmax(ceil(peak / room), count + 1));
    else
        hd_text_add(&remedy,
                    "more nodes would not do, since one launch needs %s; a smaller tile may",
                    hd_bytes_text(most->launch).text);
    return hd_fail(
        planner->error, "the job does not fit in memory: it needs %s%s, and has %s%s; %s",
        hd_bytes_text(rounded_up(each)).text, count > 1 ? " on each rank" : "",
        hd_bytes_text(least->memory).text, count > 1 ? " on the smallest" : "", remedy.text);
}

/* Following a tile's readers nearly always helps, but nothing says that it must. */
static bool find_frugal_order(hd_planner *planner, uint64_t capacity)
{
    hd_sequence plain = {0};
    const bool ok =
        hd_sequence_make(planner, true, false, &planner->sequence) &&
        (planner->sequence.peak <= capacity || hd_sequence_make(planner, false, false, &plain));
    if (ok && plain.growth && plain.peak < planner->sequence.peak) {
        const hd_sequence beaten = planner->sequence;
        planner->sequence = plain;
        plain = beaten;
    }
    hd_sequence_clear(&plain);
    return ok;
}

/* Keeps to an order in which a source's readers come together, if that holds far less. */
static bool try_streaming(hd_planner *planner, const extremes *most, uint64_t capacity)
{
    const uint64_t lead = most->launch * STREAMED_LAUNCHES * planner->cores;
    const bool is_frugal = planner->program->is_frugal;
    if (!is_frugal && (!most->shares_sources || planner->program->has_mixed_priorities ||
                       lead > planner->program->total_bytes / 4))
        return true;
    if (!hd_sequence_make(planner, true, true, &planner->sequence))
        return false;
    if (planner->sequence.peak + lead <= capacity &&
        (is_frugal || planner->sequence.peak_with_sources <= planner->program->total_bytes / 8))
        planner->headroom = lead;
    else
        hd_sequence_clear(&planner->sequence);
    return true;
}

bool hd_budget(hd_planner *planner)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < planner->cluster.node_count; i++)
        least = HD_MIN(least, usable(planner->cluster.nodes[i].memory));
    if (planner->program->total_bytes <= HD_MIN(least / 2, WORTH_STREAMING))
        return true;
    const extremes most = measure(planner);
    uint64_t capacity = 0;
    const bool has_room = share_out(planner, &most, &capacity);
    for (uint32_t i = 0; i < planner->cluster.node_count; i++)
        planner->is_tight |= planner->program->total_bytes > planner->nodes[i].budget;
    if (!try_streaming(planner, &most, planner->is_tight ? capacity : UINT64_MAX))
        return hd_out_of_memory(planner->error);
    if (!planner->is_tight || (has_room && (planner->sequence.growth || most.lasting <= capacity)))
        return true;
    hd_sequence_clear(&planner->sequence);
    if (!find_frugal_order(planner, capacity))
        return hd_out_of_memory(planner->error);
    planner->headroom = less(capacity, planner->sequence.peak);
    return (has_room && planner->sequence.peak <= capacity) || refuse(planner, &most);
}

static bool is_within_reach(const hd_planner *planner, uint64_t growth)
{
    return growth <= planner->growth + planner->headroom;
}

bool hd_must_hold(const hd_planner *planner, uint32_t chain)
{
    return planner->sequence.growth && !is_within_reach(planner, planner->sequence.growth[chain]);
}

bool hd_hold(hd_planner *planner, uint32_t chain)
{
    if (!hd_vector_reserve(&planner->held, 1))
        return hd_out_of_memory(planner->error);
    held_push(planner->held.items, &planner->held.count,
              (hd_held){planner->sequence.growth[chain], chain});
    return true;
}

bool hd_let_through(hd_planner *planner)
{
    const hd_sequence *sequence = &planner->sequence;
    for (; planner->cursor < sequence->stretches.count; planner->cursor++) {
        const hd_stretch next = sequence->stretches.items[planner->cursor];
        planner->growth = HD_MAX(planner->growth, sequence->growth[next.chain]);
        if (planner->chains[next.chain].step < next.until)
            break;
    }
    while (planner->held.count && is_within_reach(planner, planner->held.items[0].growth))
        if (!hd_offer(planner, held_pop(planner->held.items, &planner->held.count).chain, false))
            return false;
    return true;
}
