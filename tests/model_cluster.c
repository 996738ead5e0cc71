#include "tests/model_cluster.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "ops/tiler.h"
#include "plan/planner.h"

enum { MOST_CORES = 8 };

typedef struct slot {
    uint32_t tile, version; /* how many steps have written it */
    bool live, finished;
    double ready_s;
} slot;

typedef struct flight {
    uint32_t ticket, node;
    double start_s, end_s, heard_s;
} flight;

typedef struct node {
    HD_VECTOR(slot) slots;
    size_t cursor;
    double commanded_s; /* when its latest batch arrives */
    uint64_t used;
    double core_free_s[MOST_CORES];
    bool *has_had;
    HD_VECTOR(slot) inbox[MODEL_MOST_NODES];
    size_t received[MODEL_MOST_NODES];
} node;

typedef struct model {
    model_setup setup;
    model_result result;
    hd_program program;
    hd_planner *planner;
    hd_launch launch;
    node nodes[MODEL_MOST_NODES];
    HD_VECTOR(flight) flights;
    double latest_end_s;
} model;

/* Check's own assertions write to a file each time, which is too slow for millions. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s", #condition);                                                        \
    } while (0)

static uint64_t bytes_of(const model *m, uint32_t tile)
{
    return tile == HD_NONE ? 0 : m->program.tile_bytes.items[tile];
}

static slot *live_slot(node *n, uint32_t number)
{
    number &= ~HD_LAST_USE;
    REQUIRE(number < n->slots.count && n->slots.items[number].live);
    return &n->slots.items[number];
}

static void end_slot(const model *m, node *n, uint32_t number)
{
    slot *s = live_slot(n, number);
    s->live = false;
    n->used -= bytes_of(m, s->tile);
}

static double duration(model *m, uint32_t at, const hd_stage *stage)
{
    double seconds = hd_modelled_seconds(&m->program, &m->launch);
    seconds *= m->setup.slowness[at] > 0 ? m->setup.slowness[at] : 1;
    if (m->setup.gain[at] > 0 && m->launch.flops > 0 && stage->device != HD_DEVICE_CPU)
        seconds /= m->setup.gain[at];
    if (m->setup.overrunning && stage->kernel == (uint32_t)m->setup.overrunning)
        seconds *= 1000;
    if (m->setup.jitter_seed)
        seconds *= pow(10, rand_r(&m->setup.jitter_seed) * 2.0 / RAND_MAX - 1);
    return seconds;
}

/* Mostly short, and now and then very long. */
static double delay(model *m)
{
    return m->setup.longest_delay_s > 0
               ? m->setup.longest_delay_s * pow(rand_r(&m->setup.jitter_seed) / (double)RAND_MAX, 4)
               : 0;
}

/* The core that fits best: the last to fall free before `ready_s`, or else the first after. */
static double *choose_core(const model *m, node *n, double ready_s)
{
    double *best = n->core_free_s;
    for (double *core = best + 1; core < n->core_free_s + m->setup.cores; core++)
        if (*best > ready_s ? *core < *best : *core <= ready_s && *core > *best)
            best = core;
    return best;
}

static void follow_launch(model *m, uint32_t at, const hd_launch_command *command)
{
    node *n = &m->nodes[at];
    const hd_stage *stage = &m->program.stages.items[command->stage];
    const hd_launch *launch = &m->launch;
    hd_stage_describe(stage, command->chain, command->step, &m->launch);
    REQUIRE(command->read_count == launch->read_count &&
            command->write_count == launch->write_count);
    const uint32_t *writes = command->slots + launch->read_count;
    double ready_s = n->commanded_s;
    for (uint32_t i = 0; i < launch->read_count; i++) {
        const slot *s = live_slot(n, command->slots[i]);
        REQUIRE(s->finished);
        REQUIRE(s->tile == launch->reads[i].id ||
                (s->tile == HD_NONE && i >= launch->read_count - launch->wait_count));
        ready_s = fmax(ready_s, s->ready_s);
    }
    for (uint32_t i = 0; i < launch->write_count; i++) {
        const slot *s = live_slot(n, writes[i]);
        REQUIRE(s->tile == launch->writes[i].id && s->version == command->step);
        ready_s = fmax(ready_s, s->ready_s);
    }
    double *core = choose_core(m, n, ready_s);
    const double start_s = fmax(ready_s, *core);
    *core = start_s + duration(m, at, stage);
    for (uint32_t i = 0; i < launch->write_count; i++)
        *live_slot(n, writes[i]) = (slot){launch->writes[i].id, command->step + 1, true,
                                          command->step + 1 == launch->steps, *core};
    for (uint32_t i = 0; i < launch->read_count + launch->write_count; i++)
        if (command->slots[i] & HD_LAST_USE)
            end_slot(m, n, command->slots[i]);
    REQUIRE(hd_vector_push(&m->flights,
                           (flight){command->ticket, at, start_s, *core, *core + delay(m)}));
    m->result.launches[at]++;
}

static bool follow_receive(model *m, node *n, const hd_slot_command *command)
{
    if (n->received[command->subject] == n->inbox[command->subject].count)
        return false;
    const slot sent = n->inbox[command->subject].items[n->received[command->subject]++];
    slot *s = live_slot(n, command->slot);
    REQUIRE(s->tile == sent.tile && s->version == 0 && sent.version > 0);
    *s = sent;
    s->ready_s =
        fmax(s->ready_s, n->commanded_s) + delay(m) + 5e-6 + (double)bytes_of(m, s->tile) / 8e9;
    if (s->tile != HD_NONE && s->finished) {
        m->result.repeated_receives += n->has_had[s->tile];
        n->has_had[s->tile] = true;
    }
    return true;
}

/* False for a receive whose send is not there yet. */
static bool follow_other(model *m, uint32_t at, const hd_slot_command *command)
{
    node *n = &m->nodes[at];
    if (command->kind == HD_RECEIVE)
        return follow_receive(m, n, command);
    if (command->kind == HD_FREE) {
        end_slot(m, n, command->slot);
    } else if (command->kind == HD_RESERVE) {
        if (command->slot == n->slots.count)
            REQUIRE(hd_vector_push(&n->slots, (slot){0}));
        REQUIRE(command->slot < n->slots.count && !n->slots.items[command->slot].live);
        n->slots.items[command->slot] = (slot){.tile = command->subject, .live = true};
        n->used += bytes_of(m, command->subject);
        m->result.peak_bytes = HD_MAX(m->result.peak_bytes, n->used);
    } else {
        slot sent = *live_slot(n, command->slot);
        sent.tile = command->kind == HD_SIGNAL ? HD_NONE : sent.tile;
        sent.ready_s = fmax(sent.ready_s, n->commanded_s);
        REQUIRE(command->subject != at);
        REQUIRE(hd_vector_push(&m->nodes[command->subject].inbox[at], sent));
        m->result.sends[at]++;
        m->result.large_sends += bytes_of(m, sent.tile) >= 1 << 20;
    }
    return true;
}

static bool follow_stream(model *m, uint32_t at)
{
    const hd_stream *stream = hd_planner_stream(m->planner, at);
    size_t *cursor = &m->nodes[at].cursor;
    const size_t before = *cursor;
    while (*cursor < stream->count) {
        const void *command = &stream->items[*cursor];
        const hd_launch_command *launch = command;
        if (stream->items[*cursor] == HD_LAUNCH) {
            follow_launch(m, at, launch);
            *cursor += HD_WORDS(hd_launch_command) + launch->read_count + launch->write_count;
        } else if (follow_other(m, at, command)) {
            *cursor += HD_WORDS(hd_slot_command);
        } else {
            break;
        }
    }
    return *cursor > before;
}

static void follow_streams(model *m)
{
    for (node *n = m->nodes; n < m->nodes + m->setup.nodes; n++)
        n->commanded_s = fmax(n->commanded_s, m->result.makespan_s + delay(m));
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t at = 0; at < m->setup.nodes; at++)
            moved |= follow_stream(m, at);
    }
    for (uint32_t at = 0; at < m->setup.nodes; at++) {
        hd_stream *stream = hd_planner_stream(m->planner, at);
        REQUIRE(m->nodes[at].cursor == stream->count); /* or the streams deadlock */
        m->nodes[at].cursor = stream->count = 0;
    }
    m->result.most_in_flight = HD_MAX(m->result.most_in_flight, m->flights.count);
}

/* Gives the number of cores that then have nothing to run. */
static uint32_t complete_next(model *m)
{
    REQUIRE(m->flights.count > 0);
    flight *first = m->flights.items;
    for (size_t i = 1; i < m->flights.count; i++)
        first = m->flights.items[i].heard_s < first->heard_s ? &m->flights.items[i] : first;
    m->result.makespan_s = first->heard_s;
    m->result.overtaken += first->end_s < m->latest_end_s;
    m->latest_end_s = fmax(m->latest_end_s, first->end_s);
    hd_planner_complete(m->planner, &(hd_completion){first->ticket, .start_s = first->start_s,
                                                     .end_s = first->end_s});
    *first = m->flights.items[--m->flights.count];
    uint32_t idle = m->setup.nodes * m->setup.cores;
    for (size_t i = 0; i < m->flights.count; i++)
        idle -= m->flights.items[i].start_s <= m->result.makespan_s + 200e-6 && idle > 0;
    return idle;
}

static void clear(model *m)
{
    for (uint32_t at = 0; at < m->setup.nodes; at++) {
        free(m->nodes[at].slots.items);
        free(m->nodes[at].has_had);
        for (uint32_t peer = 0; peer < m->setup.nodes; peer++)
            free(m->nodes[at].inbox[peer].items);
    }
    free(m->flights.items);
    hd_launch_clear(&m->launch);
    hd_planner_destroy(m->planner);
    hd_program_clear(&m->program);
}

model_result model_run(heddle_graph *graph, model_setup setup)
{
    model m = {.setup = setup, .result.fitted = true};
    hd_error error;
    ck_assert_msg(heddle_check(graph) == HEDDLE_OK, "%s", heddle_error(graph->context));
    const hd_setup tiling = {&(hd_settings){0}, HD_MAX(setup.tile, 1), setup.nodes,
                             .most_cores = setup.cores};
    REQUIRE(hd_tile_graph(&graph->graph, graph->order, &tiling, &m.program, &error));
    hd_node nodes[MODEL_MOST_NODES];
    const uint64_t memory = setup.memory ? setup.memory : UINT64_MAX / 2;
    for (uint32_t at = 0; at < setup.nodes; at++) {
        nodes[at] = (hd_node){.cores = setup.cores, .gpus = setup.gain[at] > 0, .memory = memory};
        m.nodes[at].has_had = calloc(m.program.tile_bytes.count, sizeof(bool));
    }
    hd_predictor *predictor = hd_predictor_create(setup.nodes);
    REQUIRE(predictor && hd_launch_init(&m.launch, m.program.most_tiles));
    for (uint32_t at = 0; at < setup.nodes; at++)
        if (setup.gain[at] > 0)
            hd_predictor_assume(predictor, at, true, 1 / setup.gain[at]);
    m.result.fitted = hd_planner_create(&m.program, &(hd_cluster){nodes, setup.nodes, 5e-6, 8e9},
                                        predictor, &(hd_style){0}, &m.planner, &error);
    for (uint32_t idle = 0; m.result.fitted && !hd_planner_finished(m.planner);) {
        /* What is not refused at the start must fit to the end. */
        REQUIRE(hd_planner_advance(m.planner, idle, &error));
        follow_streams(&m);
        /* Delayed completions also come in batches. */
        do
            idle = complete_next(&m);
        while (m.flights.count > 0 && delay(&m) > setup.longest_delay_s / 16);
    }
    for (uint32_t at = 0; m.result.fitted && at < setup.nodes; at++)
        REQUIRE(m.nodes[at].used == 0);
    REQUIRE(m.result.peak_bytes <= memory);
    clear(&m);
    hd_predictor_destroy(predictor);
    return m.result;
}
