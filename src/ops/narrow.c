#include "ops/narrow.h"

#include "ops/copy.h"
#include "ops/family.h"

const hd_graph *hd_widened_graph(const hd_lowering *lowering)
{
    const hd_graph *graph = lowering->graph;
    const size_t count = graph->arrays.count;
    bool has_narrow = false;
    for (size_t i = 0; i < count; i++)
        has_narrow |= hd_dtype_is_narrow(graph->arrays.items[i].dtype);
    if (!has_narrow)
        return graph;
    hd_graph *wide = hd_lowering_alloc(lowering, sizeof *wide);
    hd_array *arrays = hd_lowering_alloc(lowering, count * sizeof *arrays);
    if (!wide || !arrays)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        arrays[i] = graph->arrays.items[i];
        arrays[i].dtype = hd_dtype_widened(arrays[i].dtype);
    }
    *wide = *graph;
    wide->arrays.items = arrays;
    return wide;
}

heddle_dtype hd_stored_dtype(const hd_graph *graph, const hd_kernel *kernel, uint32_t input,
                             heddle_dtype needed)
{
    /* A constant takes its fellow operands' type, and so their rounding. */
    const hd_array *array = hd_input(graph, kernel, input);
    const heddle_dtype own = array->constant ? hd_result(graph, kernel, 0)->dtype : array->dtype;
    return hd_dtype_is_narrow(own) ? own : needed;
}

bool hd_convert_grid(const hd_lowering *lowering, heddle_dtype dtype, hd_grid *grid)
{
    const hd_layout *layout = grid->layout;
    if (layout->dtype == dtype)
        return true;
    hd_gather conversion = {.map = hd_identity_map(), .from = *grid};
    if (!hd_new_grid(lowering, &layout->shape, dtype, &layout->extent, &conversion.to))
        return false;
    *grid = conversion.to;
    return hd_add_gather(lowering, &conversion, HD_STAGE_ON_DEMAND);
}

bool hd_round_results(const hd_lowering *lowering, const hd_graph *graph)
{
    for (uint32_t i = 0; i < hd_result_count(lowering->kernel->signature); i++) {
        const heddle_dtype dtype = hd_result(graph, lowering->kernel, i)->dtype;
        if (hd_dtype_is_narrow(dtype) && !hd_convert_grid(lowering, dtype, &lowering->results[i]))
            return false;
    }
    return true;
}
