#include "bench/dags.h"

#include <math.h>
#include <stdlib.h>

const char *const dag_kind_names[] = {"fork-join", "layered", "map-reduce",
                                      "chains with side work"};

static int between(unsigned *seed, int least, int most)
{
    return most > least ? least + rand_r(seed) % (most - least + 1) : least;
}

static double log_uniform(unsigned *seed, double least, double most)
{
    return least * pow(most / least, rand_r(seed) / (double)RAND_MAX);
}

static void depend(problem *p, int task, int input)
{
    p->tasks[task].inputs[p->tasks[task].input_count++] = input;
}

/* `input` is negative for none. */
static int add_task(problem *p, unsigned *seed, int input)
{
    dag_task *task = &p->tasks[p->count];
    task->us = log_uniform(seed, 500, 50000);
    task->bytes = 8 * round(log_uniform(seed, 1e3, 1e7) / 8);
    task->input_count = 0;
    if (input >= 0)
        depend(p, p->count, input);
    return p->count++;
}

static int add_join(problem *p, unsigned *seed, int first, int end)
{
    const int join = add_task(p, seed, -1);
    for (int task = first; task < end; task++)
        depend(p, join, task);
    return join;
}

static void fork_join(problem *p, unsigned *seed)
{
    int root = add_task(p, seed, -1);
    for (int phase = between(seed, 1, 6); phase > 0; phase--) {
        for (int branch = between(seed, 4, 50); branch > 0; branch--)
            add_task(p, seed, root);
        root = add_join(p, seed, root + 1, p->count);
    }
}

static void layered(problem *p, unsigned *seed)
{
    for (int layer = between(seed, 4, 14), above = 0; layer > 0; layer--) {
        const int first = p->count;
        for (int width = between(seed, 3, 32); width > 0; width--) {
            const int task = add_task(p, seed, -1);
            for (int inputs = first ? between(seed, 1, 4) : 0; inputs > 0; inputs--)
                depend(p, task, between(seed, above, first - 1));
        }
        above = first;
    }
}

static void map_reduce(problem *p, unsigned *seed)
{
    const int fan_in = between(seed, 2, 16);
    for (int maps = between(seed, 30, 240); maps > 0; maps--)
        add_task(p, seed, -1);
    for (int first = 0; p->count - first > 1;)
        for (const int end = p->count; first < end; first = HD_MIN(first + fan_in, end))
            add_join(p, seed, first, HD_MIN(first + fan_in, end));
}

static void chains(problem *p, unsigned *seed)
{
    for (int chain = between(seed, 1, 3); chain > 0; chain--)
        for (int length = between(seed, 10, 40), link = -1; length > 0; length--) {
            link = add_task(p, seed, link);
            for (int side = between(seed, 0, 3); side > 0; side--)
                add_task(p, seed, between(seed, 0, 1) ? link : -1);
        }
}

void make_problem(int kind, unsigned *seed, problem *made)
{
    static void (*const makers[DAG_KINDS])(problem *, unsigned *) = {fork_join, layered, map_reduce,
                                                                     chains};
    made->count = 0;
    makers[kind](made, seed);
    made->cluster =
        (hd_cluster_model){.groups = {made->groups, .count = (size_t)between(seed, 2, MOST_NODES)},
                           .planning_s = HD_PLANNING_SECONDS};
    made->cluster.latency_s = log_uniform(seed, 2e-6, 50e-6);
    made->cluster.bytes_per_s = log_uniform(seed, 1e9, 12.5e9);
    for (size_t node = 0; node < made->cluster.groups.count; node++) {
        made->groups[node] = (hd_node_group){
            1, {1U << between(seed, 0, 3), .memory = 1ULL << 40}, .rates = hd_typical_rates};
        made->groups[node].speed = log_uniform(seed, 0.5, 2);
    }
}
