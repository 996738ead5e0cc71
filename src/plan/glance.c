/* What a job needs is a part that no tiling avoids, plus one that grows at least linearly with the
 * tile's edge. So two coarse tilings, extrapolated to an edge of zero, bound it from below. */
#include "plan/glance.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"
#include "ops/tiler.h"
#include "plan/state.h"

/* Coarse tiles across the largest array, and across any axis. */
enum { ACROSS = 48, LEAST_ACROSS = 8 };
/* Ratios: of the coarse edge to the fine one, and of the memory to an array. */
enum { WORTH_A_GLANCE = 3, NEGLIGIBLE = 16 };
/* For what ragged edges do to the bound. */
#define DOUBT 1.5

/* 0 where it cannot be found. */
static double peak_of(const hd_program *program, const hd_cluster *boundless)
{
    hd_predictor *predictor = hd_predictor_create(boundless->node_count);
    hd_planner *planner = NULL;
    double peak = INFINITY;
    const bool ok = predictor && hd_planner_create(program, boundless, predictor, &(hd_style){0},
                                                   &planner, &(hd_error){0});
    for (int follows_readers = 0; follows_readers < 2; follows_readers++) {
        hd_sequence order = {0};
        const bool made = ok && hd_sequence_make(planner, follows_readers, false, &order);
        peak = fmin(peak, made ? (double)order.peak : 0);
        hd_sequence_clear(&order);
    }
    hd_planner_destroy(planner);
    hd_predictor_destroy(predictor);
    return peak;
}

static double least_need(const hd_graph *graph, const uint32_t *order, hd_setup setup,
                         const hd_cluster *boundless)
{
    double peaks[2] = {0};
    for (size_t i = 0; i < HD_COUNT(peaks); i++, setup.tile *= 2) {
        hd_program program;
        if (hd_tile_graph(graph, order, &setup, &program, &(hd_error){0}))
            peaks[i] = peak_of(&program, boundless);
        hd_program_clear(&program);
    }
    return fmin(2 * peaks[0] - peaks[1], peaks[1]);
}

/* An edge that still cuts every axis that `tile` cuts, in the arrays that could fill the memory.
 * Otherwise a need could be the same at both coarse tilings, and yet fall at the fine one. 0 where
 * all arrays fit at once. */
static int64_t coarse_edge(const hd_graph *graph, int64_t tile, double memory)
{
    if (hd_graph_bytes(graph) <= memory)
        return 0;
    double largest = 0;
    int64_t edge = INT64_MAX;
    for (size_t i = 0; i < graph->arrays.count; i++) {
        const hd_array *array = &graph->arrays.items[i];
        const double size = (double)hd_shape_size(&array->shape);
        const double bytes = hd_array_bytes(array);
        largest = HD_MAX(largest, size);
        for (int axis = 0; bytes > memory / NEGLIGIBLE && axis < array->shape.ndim; axis++)
            if (array->shape.dim[axis] > tile)
                edge = HD_MIN(edge, array->shape.dim[axis] / LEAST_ACROSS);
    }
    return HD_MIN(edge, (int64_t)ceil(sqrt(largest) / ACROSS));
}

bool hd_glance(const hd_graph *graph, const uint32_t *order, const hd_setup *setup,
               const hd_node *nodes, hd_error *error)
{
    double memory = 0;
    for (uint32_t rank = 0; rank < setup->ranks; rank++)
        memory += (double)nodes[rank].memory;
    hd_setup coarse = *setup;
    coarse.tile = coarse_edge(graph, setup->tile, memory);
    if (coarse.tile < WORTH_A_GLANCE * setup->tile)
        return true;
    hd_node *vast = hd_table(setup->ranks, sizeof *vast);
    if (!vast)
        return hd_out_of_memory(error);
    for (uint32_t rank = 0; rank < setup->ranks; rank++)
        vast[rank] = (hd_node){nodes[rank].cores, nodes[rank].gpus, UINT64_MAX};
    const double need = least_need(graph, order, coarse, &(hd_cluster){vast, setup->ranks, 0, 1});
    free(vast);
    const double each = memory / setup->ranks;
    return need <= DOUBT * memory ||
           hd_fail(error,
                   "the job does not fit in memory: it needs at least %s in all, and has %s; "
                   "about %.0f such nodes would do",
                   hd_bytes_text((uint64_t)need).text, hd_bytes_text((uint64_t)memory).text,
                   ceil(need / each * 1.25));
}
