/* A modelled worker's records: which tasks wait for which, and which tiles take memory. */
#include <stdlib.h>
#include <string.h>

#include "plan/simulation.h"

/* Sets `index` to a free record of `vector`, whose list of free ones starts at `head`. */
#define TAKE_RECORD(vector, head, index)                                                           \
    ((head) != HD_NONE                                                                             \
         ? ((index) = (head), (head) = (vector)->items[index].next, true)                          \
         : hd_vector_reserve(vector, 1) && ((index) = (uint32_t)(vector)->count++, true))

void hd_sim_provide(hd_simulation *sim, uint32_t node, hd_sim_tile *tile)
{
    if (tile->has_memory)
        return;
    uint64_t *peak = &sim->forecast->nodes[node].peak_bytes;
    tile->has_memory = true;
    sim->nodes[node].bytes += tile->bytes;
    if (sim->nodes[node].bytes <= *peak)
        return;
    sim->nodes[node].chores_s +=
        (double)(sim->nodes[node].bytes - *peak) * sim->model->fresh_byte_s;
    *peak = sim->nodes[node].bytes;
}

static void drop_use(hd_simulation *sim, uint32_t node, uint32_t index)
{
    hd_sim_tile *tile = &sim->tiles.items[index];
    if (--tile->uses > 0)
        return;
    sim->nodes[node].bytes -= tile->has_memory ? tile->bytes : 0;
    tile->next = sim->free_tile;
    sim->free_tile = index;
}

static bool reserve(hd_simulation *sim, hd_sim_node *node, const hd_slot_command *command)
{
    uint32_t index = 0;
    if ((command->slot == node->slots.count && !hd_vector_push(&node->slots, 0)) ||
        !TAKE_RECORD(&sim->tiles, sim->free_tile, index))
        return false;
    sim->tiles.items[index] = (hd_sim_tile){
        .bytes = command->subject == HD_NONE ? 0 : sim->program->tile_bytes.items[command->subject],
        .uses = 1,
        .writer = HD_NONE};
    node->slots.items[command->slot] = index;
    return true;
}

static bool new_task(hd_simulation *sim, uint32_t node, uint32_t kind, uint32_t priority,
                     uint32_t *index)
{
    if (!TAKE_RECORD(&sim->tasks, sim->free_task, *index))
        return false;
    sim->tasks.items[*index] =
        (hd_sim_task){.order = (uint64_t)(HD_CRITICAL - priority) << 60 | sim->serial++,
                      .issued_s = sim->planner_free_s + (node ? sim->model->latency_s : 0),
                      .kind = kind,
                      .node = node,
                      .unmet = 1,
                      .operands = HD_NONE,
                      .waiting = HD_NONE};
    return true;
}

static bool attach(hd_simulation *sim, uint32_t number, uint32_t slot, bool is_written,
                   bool is_donor)
{
    hd_sim_task *task = &sim->tasks.items[number];
    const uint32_t held = sim->nodes[task->node].slots.items[slot & ~HD_LAST_USE];
    hd_sim_tile *tile = &sim->tiles.items[held];
    uint32_t index = 0;
    if (!TAKE_RECORD(&sim->operands, sim->free_operand, index))
        return false;
    hd_sim_operand *operand = &sim->operands.items[index];
    *operand = (hd_sim_operand){held, number, task->operands, HD_NONE, is_written, is_donor};
    task->operands = index;
    if (tile->writer != HD_NONE) {
        operand->next_waiting = sim->tasks.items[tile->writer].waiting;
        sim->tasks.items[tile->writer].waiting = index;
        task->unmet++;
    }
    tile->writer = is_written ? number : tile->writer;
    tile->uses += !(slot & HD_LAST_USE);
    return true;
}

static bool take_launch(hd_simulation *sim, uint32_t node, const hd_launch_command *command)
{
    uint32_t index = 0;
    sim->planner_free_s += sim->model->planning_s;
    if (!new_task(sim, node, HD_LAUNCH, command->priority, &index))
        return false;
    hd_sim_task *task = &sim->tasks.items[index];
    task->ticket = command->ticket;
    task->stage = command->stage;
    hd_stage_describe(&sim->program->stages.items[command->stage], command->chain, command->step,
                      &sim->launch);
    hd_sim_cost(sim, task);
    for (uint32_t i = 0; i < command->read_count + command->write_count; i++)
        if (!attach(sim, index, command->slots[i], i >= command->read_count,
                    command->step == 0 && i == sim->launch.reuse))
            return false;
    hd_sim_release(sim, index);
    return true;
}

/* A send waits for its receive as for one more input. */
static bool pair_up(hd_simulation *sim, uint32_t index, uint32_t sender, uint32_t receiver)
{
    hd_sim_node *node = &sim->nodes[receiver];
    const size_t bytes = sim->forecast->node_count * sizeof *node->from;
    if (!node->from && (node->from = malloc(bytes)))
        memset(node->from, 0xff, bytes);
    if (!node->from)
        return false;
    hd_sim_task *tasks = sim->tasks.items;
    hd_sim_pairing *unpaired = &node->from[sender];
    const uint32_t other = unpaired->first;
    const bool receives = tasks[index].kind == HD_RECEIVE;
    if (other == HD_NONE || (tasks[other].kind == HD_RECEIVE) == receives) {
        tasks[index].next = HD_NONE;
        *(other == HD_NONE ? &unpaired->first : &tasks[unpaired->last].next) = index;
        unpaired->last = index;
        return true;
    }
    unpaired->first = tasks[other].next;
    const uint32_t send = receives ? other : index;
    tasks[send].partner = receives ? index : other;
    hd_sim_release(sim, send);
    return true;
}

static bool take_other(hd_simulation *sim, uint32_t node, const hd_slot_command *command)
{
    if (command->kind == HD_RESERVE || command->kind == HD_KEEP)
        return reserve(sim, &sim->nodes[node], command);
    const uint32_t held = sim->nodes[node].slots.items[command->slot];
    if (command->kind == HD_FREE) {
        drop_use(sim, node, held);
        return true;
    }
    const bool receives = command->kind == HD_RECEIVE;
    uint32_t index = 0;
    if (receives)
        hd_sim_provide(sim, node, &sim->tiles.items[held]);
    return new_task(sim, node, command->kind, HD_CRITICAL, &index) &&
           attach(sim, index, command->slot, receives, false) &&
           pair_up(sim, index, receives ? command->subject : node,
                   receives ? node : command->subject);
}

bool hd_sim_take_in(hd_simulation *sim, uint32_t node)
{
    hd_stream *stream = hd_planner_stream(sim->planner, node);
    for (size_t at = 0; at < stream->count; at += hd_command_words(&stream->items[at])) {
        const void *command = &stream->items[at];
        if (!(stream->items[at] == HD_LAUNCH ? take_launch(sim, node, command)
                                             : take_other(sim, node, command)))
            return false;
    }
    sim->forecast->command_bytes += node ? stream->count * sizeof *stream->items : 0;
    stream->count = 0;
    return true;
}

void hd_sim_retire(hd_simulation *sim, uint32_t number)
{
    hd_sim_task *task = &sim->tasks.items[number];
    for (uint32_t index = task->operands; index != HD_NONE;) {
        hd_sim_operand *operand = &sim->operands.items[index];
        hd_sim_tile *tile = &sim->tiles.items[operand->tile];
        const uint32_t next = operand->next;
        tile->path_s = operand->is_written ? task->path_s : tile->path_s;
        tile->writer = tile->writer == number ? HD_NONE : tile->writer;
        drop_use(sim, task->node, operand->tile);
        operand->next = sim->free_operand;
        sim->free_operand = index;
        index = next;
    }
    for (uint32_t index = task->waiting; index != HD_NONE;
         index = sim->operands.items[index].next_waiting)
        hd_sim_release(sim, sim->operands.items[index].task);
    task->next = sim->free_task;
    sim->free_task = number;
}
