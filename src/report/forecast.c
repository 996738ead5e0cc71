#include "report/forecast.h"

#include <inttypes.h>

#include "report/occupancy.h"

enum { NODES_LISTED = 16 };

static double efficiency(const hd_forecast *forecast)
{
    return forecast->makespan_s > 0 ? forecast->work_bound_s / forecast->makespan_s : 1;
}

static double planning_bound_s(const hd_prediction *prediction)
{
    return (double)prediction->forecast.all_launches * prediction->model->planning_s;
}

static void print_nodes(FILE *file, const hd_forecast *forecast)
{
    hd_simulated_node most = {0};
    uint64_t traffic = 0;
    (void)fprintf(file, "\n%-6s %12s %12s %12s\n", "rank", "launches", "peak memory", "sent");
    for (uint32_t rank = 0; rank < forecast->node_count; rank++) {
        const hd_simulated_node *node = &forecast->nodes[rank];
        most = (hd_simulated_node){HD_MAX(most.launches, node->launches),
                                   HD_MAX(most.peak_bytes, node->peak_bytes),
                                   HD_MAX(most.sent_bytes, node->sent_bytes), 0};
        traffic += node->sent_bytes;
        if (rank < NODES_LISTED)
            (void)fprintf(file, "%-6u %12" PRIu64 " %12s %12s\n", rank, node->launches,
                          hd_bytes_text(node->peak_bytes).text,
                          hd_bytes_text(node->sent_bytes).text);
    }
    if (forecast->node_count > NODES_LISTED)
        (void)fprintf(file, "...\n%-6s %12" PRIu64 " %12s %12s\n", "most", most.launches,
                      hd_bytes_text(most.peak_bytes).text, hd_bytes_text(most.sent_bytes).text);
    (void)fprintf(file, "\ntraffic           %s of tiles, and %s to and from the coordinator\n",
                  hd_bytes_text(traffic).text, hd_bytes_text(forecast->command_bytes).text);
}

void hd_print_forecast(FILE *file, const hd_prediction *prediction)
{
    const hd_forecast *forecast = &prediction->forecast;
    const hd_cluster_model *model = prediction->model;
    uint64_t cores = 0;
    uint64_t gpus = 0;
    for (size_t i = 0; i < model->groups.count; i++) {
        cores += (uint64_t)model->groups.items[i].count * model->groups.items[i].node.cores;
        gpus += (uint64_t)model->groups.items[i].count * model->groups.items[i].node.gpus;
    }
    (void)fprintf(file,
                  "simulated         ranks: %u, cores: %" PRIu64 ", GPUs: %" PRIu64
                  ", launches: %" PRIu64 ", tile: %" PRId64 "\n",
                  forecast->node_count, cores, gpus, forecast->launches, prediction->program->tile);
    (void)fprintf(file, "predicted time    %.4g s", forecast->makespan_s);
    if (forecast->flops >= 1e8)
        (void)fprintf(file, " (%.1f GFLOP/s)", forecast->flops / forecast->makespan_s * 1e-9);
    (void)fprintf(file,
                  "\nlower bounds      total work %.4g s, critical path %.4g s, planning %.4g s\n",
                  forecast->work_bound_s, forecast->path_bound_s, planning_bound_s(prediction));
    (void)fprintf(file, "efficiency        %.1f%%\n", 100 * efficiency(forecast));
    print_nodes(file, forecast);
    if (!prediction->is_calibrated && !prediction->is_described)
        (void)fputs("\nWhat could not be timed here has a typical machine's speeds. Run heddle "
                    "calibrate for this one's.\n",
                    file);
}

static void open_launches(hd_json *json)
{
    if (json->depth > 0)
        return;
    hd_json_open(json, NULL, '{');
    hd_json_text(json, "source", "simulated");
    hd_json_open(json, "launches", '[');
}

void hd_print_simulated_launch(void *prediction, const hd_simulated_launch *launch)
{
    hd_json *json = &((hd_prediction *)prediction)->json;
    const hd_graph *graph = ((const hd_prediction *)prediction)->program->graph;
    open_launches(json);
    hd_json_open(json, NULL, '{');
    hd_json_text(json, "kernel", graph->kernels.items[launch->stage->kernel].id);
    hd_json_count(json, "rank", launch->rank);
    hd_json_text(json, "executor", launch->on_gpu ? "gpu" : "cpu");
    hd_json_number(json, "start_s", launch->start_s);
    hd_json_number(json, "end_s", launch->end_s);
    if (launch->on_gpu) {
        const hd_occupancy occupancy =
            hd_occupancy_of(hd_limits_of(&launch->group->gpu), launch->warps);
        hd_json_occupancy(json, &occupancy);
    }
    hd_json_close(json, '}');
}

void hd_print_forecast_json(hd_prediction *prediction)
{
    const hd_forecast *forecast = &prediction->forecast;
    hd_json *json = &prediction->json;
    open_launches(json);
    hd_json_close(json, ']');
    hd_json_number(json, "makespan_s", forecast->makespan_s);
    hd_json_number(json, "work_bound_s", forecast->work_bound_s);
    hd_json_number(json, "critical_path_s", forecast->path_bound_s);
    hd_json_number(json, "planning_s", planning_bound_s(prediction));
    hd_json_number(json, "efficiency", efficiency(forecast));
    hd_json_count(json, "tile", (uint64_t)prediction->program->tile);
    hd_json_count(json, "coordinator_bytes", forecast->command_bytes);
    hd_json_open(json, "ranks", '[');
    for (uint32_t rank = 0; rank < forecast->node_count; rank++) {
        hd_json_open(json, NULL, '{');
        hd_json_count(json, "rank", rank);
        hd_json_count(json, "launches", forecast->nodes[rank].launches);
        hd_json_seconds(json, "busy_s", forecast->nodes[rank].busy_s);
        hd_json_count(json, "peak_bytes", forecast->nodes[rank].peak_bytes);
        hd_json_count(json, "sent_bytes", forecast->nodes[rank].sent_bytes);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
    hd_json_close(json, '}');
}
