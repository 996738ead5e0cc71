/* The events of a simulation: launches on cores and GPUs, and transfers over each node's link. */
#include <math.h>
#include <stdlib.h>

#include "base/pages.h"
#include "plan/blueprint.h"
#include "plan/simulation.h"

#define EACH_OPERAND(sim, task, operand)                                                           \
    for (hd_sim_operand * (operand) = operand_at(sim, (task)->operands); (operand);                \
         (operand) = operand_at(sim, (operand)->next))

static hd_sim_operand *operand_at(const hd_simulation *sim, uint32_t index)
{
    return index == HD_NONE ? NULL : &sim->operands.items[index];
}

static void push(hd_simulation *sim, hd_sim_heap *heap, hd_sim_entry entry)
{
    if (hd_vector_reserve(heap, 1))
        hd_sim_push(heap->items, &heap->count, entry);
    else
        sim->out_of_memory = true;
}

static void end_at(hd_simulation *sim, uint32_t task, double seconds)
{
    push(sim, &sim->events,
         (hd_sim_entry){seconds, sim->tasks.items[task].order, task, HD_SIM_ENDED});
}

static void touch(hd_simulation *sim, uint32_t node)
{
    if (!sim->nodes[node].is_touched)
        sim->touched.items[sim->touched.count++] = node;
    sim->nodes[node].is_touched = true;
}

static void start_transfer(hd_simulation *sim, uint32_t number)
{
    const hd_sim_task *send = &sim->tasks.items[number];
    hd_sim_task *receive = &sim->tasks.items[send->partner];
    const hd_sim_tile *tile = &sim->tiles.items[sim->operands.items[send->operands].tile];
    const uint64_t bytes = send->kind == HD_SEND ? tile->bytes : 0;
    const double seconds = (double)bytes / sim->model->bytes_per_s;
    hd_sim_node *from = &sim->nodes[send->node];
    hd_sim_node *to = &sim->nodes[receive->node];
    from->sending_until_s = HD_MAX(from->sending_until_s, sim->now_s) + seconds;
    to->receiving_until_s = HD_MAX(to->receiving_until_s, sim->now_s) + seconds;
    to->chores_s += sim->model->copies_on_cores ? seconds : 0;
    sim->forecast->nodes[send->node].sent_bytes += bytes;
    receive->path_s = tile->path_s;
    end_at(sim, number,
           HD_MAX(from->sending_until_s, to->receiving_until_s) + sim->model->latency_s);
}

/* The device on which it would end first, with its tiles moved there. */
static void choose_device(const hd_simulation *sim, hd_sim_task *task)
{
    const hd_sim_node *node = &sim->nodes[task->node];
    const hd_node_group *group = node->group;
    EACH_OPERAND (sim, task, operand) {
        const hd_sim_tile *tile = &sim->tiles.items[operand->tile];
        if (tile->has_memory)
            *(tile->on_gpu ? &task->cpu_s : &task->gpu_s) +=
                (double)tile->bytes / group->gpu.link_bytes_per_s;
    }
    const double waiting = (double)node->ready.count + group->node.cores - node->free_cores;
    task->on_gpu = task->gpu_s < INFINITY &&
                   (task->wants_gpu || node->gpu_backlog_s / group->node.gpus + task->gpu_s <
                                           task->cpu_s * (1 + floor(waiting / group->node.cores)));
}

void hd_sim_release(hd_simulation *sim, uint32_t number)
{
    hd_sim_task *task = &sim->tasks.items[number];
    hd_sim_node *node = &sim->nodes[task->node];
    if (--task->unmet > 0)
        return;
    if (task->issued_s > sim->now_s) {
        task->unmet = 1;
        push(sim, &sim->events, (hd_sim_entry){task->issued_s, task->order, number, HD_SIM_ISSUED});
    } else if (task->kind != HD_LAUNCH) {
        start_transfer(sim, number);
    } else {
        if (node->group->node.gpus)
            choose_device(sim, task);
        node->gpu_backlog_s += task->on_gpu ? task->gpu_s : 0;
        push(sim, task->on_gpu ? &node->gpu_ready : &node->ready,
             (hd_sim_entry){.order = task->order, .task = number});
        touch(sim, task->node);
    }
}

static void bind_tiles(hd_simulation *sim, hd_sim_task *task)
{
    EACH_OPERAND (sim, task, operand) {
        hd_sim_tile *tile = &sim->tiles.items[operand->tile];
        task->path_s = HD_MAX(task->path_s, tile->path_s + task->least_s);
        tile->on_gpu = task->on_gpu || (tile->on_gpu && !operand->is_written);
        if (operand->is_donor && tile->uses == 1 && tile->has_memory) {
            sim->nodes[task->node].bytes -= tile->bytes;
            tile->has_memory = false;
        }
    }
    EACH_OPERAND (sim, task, operand) {
        if (operand->is_written)
            hd_sim_provide(sim, task->node, &sim->tiles.items[operand->tile]);
    }
}

static void start_launch(hd_simulation *sim, uint32_t number)
{
    hd_sim_task *task = &sim->tasks.items[number];
    hd_sim_node *node = &sim->nodes[task->node];
    hd_forecast *forecast = sim->forecast;
    bind_tiles(sim, task);
    task->start_s = sim->now_s;
    if (task->on_gpu) {
        node->free_gpus--;
    } else {
        node->free_cores -= task->width;
        sim->idle_cores -= task->width;
        task->start_s += node->chores_s + HD_MIN(sim->model->handling_s, task->cpu_s / 8);
        node->chores_s = 0;
        forecast->nodes[task->node].busy_s += task->cpu_s * task->width;
    }
    const hd_simulated_launch launch = {&sim->program->stages.items[task->stage],
                                        node->group,
                                        task->node,
                                        task->on_gpu,
                                        task->start_s,
                                        task->start_s + (task->on_gpu ? task->gpu_s : task->cpu_s),
                                        task->warps};
    end_at(sim, number, launch.end_s);
    forecast->path_bound_s = HD_MAX(forecast->path_bound_s, task->path_s);
    forecast->command_bytes += task->node ? sizeof(hd_completion) : 0;
    forecast->all_launches++;
    if (launch.stage->flags & HD_STAGE_PLUMBING)
        return;
    forecast->launches++;
    forecast->nodes[task->node].launches++;
    if (sim->onlooker)
        sim->onlooker->see(sim->onlooker->context, &launch);
}

static void start_what_can(hd_simulation *sim)
{
    while (sim->touched.count > 0) {
        hd_sim_node *node = &sim->nodes[sim->touched.items[--sim->touched.count]];
        node->is_touched = false;
        while (node->free_gpus > 0 && node->gpu_ready.count > 0)
            start_launch(sim, hd_sim_pop(node->gpu_ready.items, &node->gpu_ready.count).task);
        while (node->ready.count > 0 &&
               node->free_cores >= sim->tasks.items[node->ready.items[0].task].width)
            start_launch(sim, hd_sim_pop(node->ready.items, &node->ready.count).task);
    }
}

/* True for a launch, which the planner hears of. */
static bool end_task(hd_simulation *sim, uint32_t number)
{
    const hd_sim_task *task = &sim->tasks.items[number];
    hd_sim_node *node = &sim->nodes[task->node];
    const bool is_launch = task->kind == HD_LAUNCH;
    if (is_launch) {
        const uint32_t cores = task->on_gpu ? 0 : task->width;
        node->free_cores += cores;
        sim->idle_cores += cores;
        node->free_gpus += task->on_gpu;
        node->gpu_backlog_s -= task->on_gpu ? task->gpu_s : 0;
        touch(sim, task->node);
        hd_planner_complete(
            sim->planner,
            &(hd_completion){task->ticket, task->stage, .on_gpu = task->on_gpu,
                             .outcome =
                                 hd_expected_outcome(&sim->program->stages.items[task->stage]),
                             .start_s = task->on_gpu ? task->start_s : sim->now_s - task->cpu_s,
                             .end_s = sim->now_s});
        sim->forecast->makespan_s = sim->now_s;
    } else {
        hd_sim_retire(sim, task->partner);
    }
    hd_sim_retire(sim, number);
    return is_launch;
}

static bool plan_more(hd_simulation *sim, uint32_t starving, hd_error *error)
{
    if (!hd_planner_advance(sim->planner, starving, error))
        return false;
    sim->planner_free_s = HD_MAX(sim->planner_free_s, sim->now_s);
    for (uint32_t node = 0; hd_planner_next_stream(sim->planner, &node);)
        sim->out_of_memory |= !hd_sim_take_in(sim, node);
    start_what_can(sim);
    return !sim->out_of_memory || hd_out_of_memory(error);
}

static bool run_events(hd_simulation *sim, hd_error *error)
{
    hd_sim_heap *events = &sim->events;
    double planned_s = 0;
    if (!plan_more(sim, 0, error))
        return false;
    for (bool has_news = false; events->count > 0;) {
        sim->now_s = events->items[0].key;
        while (events->count > 0 && events->items[0].key == sim->now_s) {
            const hd_sim_entry event = hd_sim_pop(events->items, &events->count);
            if (event.what == HD_SIM_ISSUED)
                hd_sim_release(sim, event.task);
            else
                has_news |= end_task(sim, event.task);
        }
        start_what_can(sim);
        /* Like the pump, it plans in batches, and finds cores starving only after a while. */
        const double next_s = events->count ? events->items[0].key : INFINITY;
        const bool is_lull = next_s > sim->now_s + HD_PATIENCE_SECONDS;
        if (!is_lull && !(has_news && next_s > planned_s + HD_BATCH_SECONDS))
            continue;
        if (!plan_more(sim, is_lull ? sim->idle_cores : 0, error))
            return false;
        planned_s = sim->now_s;
        has_news = false;
    }
    return true;
}

static void set_up_nodes(hd_simulation *sim)
{
    for (uint32_t i = 0, at = 0; i < sim->model->groups.count; i++) {
        const hd_node_group *group = &sim->model->groups.items[i];
        for (uint32_t member = 0; member < group->count; member++, at++) {
            sim->nodes[at] = (hd_sim_node){group, .free_cores = group->node.cores,
                                           .free_gpus = group->node.gpus};
            sim->idle_cores += group->node.cores;
        }
    }
}

static void clear(hd_simulation *sim)
{
    for (uint32_t i = 0; sim->nodes && i < sim->forecast->node_count; i++) {
        free(sim->nodes[i].slots.items);
        free(sim->nodes[i].ready.items);
        free(sim->nodes[i].gpu_ready.items);
        free(sim->nodes[i].from);
    }
    free(sim->nodes);
    free(sim->touched.items);
    free(sim->events.items);
    free(sim->tiles.items);
    free(sim->operands.items);
    free(sim->tasks.items);
    hd_launch_clear(&sim->launch);
}

bool hd_simulate_with(const hd_program *program, const hd_cluster_model *model,
                      const hd_blueprint *blueprint, double start_s, const hd_onlooker *onlooker,
                      hd_forecast *forecast, hd_error *error)
{
    const uint32_t count = hd_model_node_count(model);
    *forecast =
        (hd_forecast){.node_count = count, .nodes = hd_table(count, sizeof *forecast->nodes)};
    hd_simulation sim = {program,
                         model,
                         onlooker,
                         forecast,
                         .now_s = start_s,
                         .capacity = hd_sim_capacity(model),
                         .nodes = hd_table(count, sizeof *sim.nodes),
                         .free_tile = HD_NONE,
                         .free_operand = HD_NONE,
                         .free_task = HD_NONE};
    hd_modelled_planner made = {0};
    bool ok = (forecast->nodes && sim.nodes && hd_vector_reserve(&sim.touched, count) &&
               hd_launch_init(&sim.launch, program->most_tiles)) ||
              hd_out_of_memory(error);
    ok = ok && hd_modelled_planner_create(program, model, &(hd_style){.blueprint = blueprint},
                                          &made, error);
    if (ok) {
        sim.planner = made.planner;
        set_up_nodes(&sim);
        forecast->flops = hd_planner_flops(sim.planner);
        ok = run_events(&sim, error);
    }
    clear(&sim);
    hd_modelled_planner_clear(&made);
    return ok;
}

bool hd_simulate(const hd_program *program, const hd_cluster_model *model,
                 const hd_onlooker *onlooker, hd_forecast *forecast, hd_error *error)
{
    hd_blueprint *blueprint = NULL;
    double search_s = 0;
    const bool ok = hd_blueprint_search(program, model, &blueprint, &search_s, error) &&
                    hd_simulate_with(program, model, blueprint, model->survey_s + search_s,
                                     onlooker, forecast, error);
    free(blueprint);
    return ok;
}
