/* Compares the planner's simulated schedules with plain insertion-based HEFT's, on seeded irregular
 * DAGs over unequal nodes.
 *
 *     heft [DAGS-OF-EACH-KIND [SEED]]
 *
 * HEFT (Topcuoglu, Hariri and Wu, 2002) plans for free, and the planner's search is charged to it.
 * Both schedules go through the same simulation, where transfers queue on each node's link. The
 * last column is against the length that HEFT itself expects, with links that never queue. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/handles.h"
#include "bench/dags.h"
#include "ops/tiler.h"

typedef struct processor {
    uint32_t node;
    double speed;
    int count;
    double start_s[MOST_TASKS], end_s[MOST_TASKS];
} processor;

static double travel_seconds(const problem *p, int task)
{
    return p->cluster.latency_s + p->tasks[task].bytes / p->cluster.bytes_per_s;
}

static void rank_upward(const problem *p, const processor *processors, int count, double *rank)
{
    double slowness = 0;
    double apart = 0;
    for (int a = 0; a < count; a++) {
        slowness += 1 / processors[a].speed / count;
        for (int b = 0; b < count; b++)
            apart += (processors[a].node != processors[b].node) / ((double)count * count);
    }
    for (int t = p->count; t-- > 0;) {
        rank[t] += p->tasks[t].us * 1e-6 * slowness;
        for (int i = 0; i < p->tasks[t].input_count; i++) {
            const int input = p->tasks[t].inputs[i];
            rank[input] = fmax(rank[input], rank[t] + apart * travel_seconds(p, input));
        }
    }
}

/* The place in the processor's list of the first gap that is long enough, and its start. */
static int find_gap(const processor *on, double ready_s, double seconds, double *start_s)
{
    int at = 0;
    for (*start_s = ready_s; at<on->count && * start_s + seconds> on->start_s[at]; at++)
        *start_s = fmax(*start_s, on->end_s[at]);
    return at;
}

static void insert(processor *on, double start_s, double end_s)
{
    int at = on->count++;
    for (; at > 0 && on->start_s[at - 1] > start_s; at--) {
        on->start_s[at] = on->start_s[at - 1];
        on->end_s[at] = on->end_s[at - 1];
    }
    on->start_s[at] = start_s;
    on->end_s[at] = end_s;
}

static double heft(const problem *p, hd_blueprint *schedule)
{
    static processor processors[MOST_CORES];
    int count = 0;
    for (uint32_t node = 0; node < p->cluster.groups.count; node++)
        for (uint32_t core = 0; core < p->cluster.groups.items[node].node.cores; core++)
            processors[count++] =
                (processor){node, p->cluster.groups.items[node].speed, .count = 0};
    double rank[MOST_TASKS] = {0};
    double end_s[MOST_TASKS] = {0};
    double makespan_s = 0;
    rank_upward(p, processors, count, rank);
    for (int placed = 0; placed < p->count; placed++) {
        int t = 0;
        for (int other = 1; other < p->count; other++)
            t = rank[other] > rank[t] ? other : t;
        rank[t] = -1;
        end_s[t] = INFINITY;
        processor *best = processors;
        double best_start_s = 0;
        for (processor *on = processors; on < processors + count; on++) {
            const double seconds = p->tasks[t].us * 1e-6 / on->speed;
            double start_s = 0;
            for (int i = 0; i < p->tasks[t].input_count; i++) {
                const int input = p->tasks[t].inputs[i];
                start_s = fmax(start_s, end_s[input] + (schedule[input].node == on->node
                                                            ? 0
                                                            : travel_seconds(p, input)));
            }
            find_gap(on, start_s, seconds, &start_s);
            if (start_s + seconds < end_s[t]) {
                best = on;
                best_start_s = start_s;
                end_s[t] = start_s + seconds;
            }
        }
        insert(best, best_start_s, end_s[t]);
        schedule[t] = (hd_blueprint){best_start_s, (float)(end_s[t] - best_start_s), best->node};
        makespan_s = fmax(makespan_s, end_s[t]);
    }
    return makespan_s;
}

typedef struct ratios {
    double simulated, ideal;
} ratios;

static ratios compare(heddle *context, const problem *p)
{
    static hd_blueprint schedule[MOST_TASKS];
    const double ideal_s = heft(p, schedule);
    heddle_graph *graph = heddle_graph_create(context);
    for (int t = 0; t < p->count; t++) {
        const dag_task *task = &p->tasks[t];
        const heddle_array spin =
            heddle_kernel(graph, NULL, "spin", (size_t)task->input_count, task->inputs);
        heddle_set_number(graph, spin, "us", task->us);
        heddle_set_number(graph, spin, "bytes", task->bytes);
    }
    const hd_setup setup = {&context->settings, 1, (uint32_t)p->cluster.groups.count,
                            .most_cores = 1};
    hd_program program = {0};
    hd_forecast forecast = {0};
    hd_forecast peer = {0};
    if (heddle_check(graph) != HEDDLE_OK ||
        !hd_tile_graph(&graph->graph, graph->order, &setup, &program, &context->error) ||
        !hd_simulate(&program, &p->cluster, NULL, &forecast, &context->error) ||
        !hd_simulate_with(&program, &p->cluster, schedule, 0, NULL, &peer, &context->error)) {
        (void)fprintf(stderr, "heft: %s\n", heddle_error(context));
        exit(1);
    }
    free(forecast.nodes);
    free(peer.nodes);
    hd_program_clear(&program);
    heddle_graph_destroy(graph);
    return (ratios){forecast.makespan_s / peer.makespan_s, forecast.makespan_s / ideal_s};
}

typedef struct tally {
    int count, close;
    double sum, worst, ideal_sum;
} tally;

static void add(tally *t, ratios r)
{
    *t = (tally){t->count + 1, t->close + (r.simulated <= 1.05), t->sum + r.simulated,
                 fmax(t->worst, r.simulated), t->ideal_sum + r.ideal};
}

static void print(const char *name, tally t)
{
    printf("| %s | %d | %.3f | %.1f%% | %.2f | %.3f |\n", name, t.count, t.sum / t.count,
           100.0 * t.close / t.count, t.worst, t.ideal_sum / t.count);
}

/* Fails unless the mean is at most HEFT's, and 95% are within 5% of it. */
int main(int argc, char **argv)
{
    static problem p;
    const long each = argc > 1 ? strtol(argv[1], NULL, 10) : 250;
    unsigned seed = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1;
    heddle *context = heddle_create();
    tally all = {0};
    puts("| DAGs | Count | Mean over HEFT's | Within 5% | Worst | Mean over its ideal "
         "|\n|---|---|---|---|---|---|");
    for (int kind = 0; context && kind < DAG_KINDS; kind++) {
        tally own = {0};
        for (long i = 0; i < each; i++) {
            make_problem(kind, &seed, &p);
            const ratios ratio = compare(context, &p);
            add(&own, ratio);
            add(&all, ratio);
        }
        print(dag_kind_names[kind], own);
    }
    print("all", all);
    heddle_destroy(context);
    return all.count > 0 && all.sum <= all.count && all.close >= 0.95 * all.count ? 0 : 1;
}
