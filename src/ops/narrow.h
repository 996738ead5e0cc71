/* How ops that compute accept f16, bf16 and f8e4m3 with no code of their own for it.
 *
 * Unless an op `takes_narrow`, it is shown a graph in which all such arrays are f32. Its inputs are
 * widened before its stages, and its results are rounded after them. */
#ifndef HD_OPS_NARROW_H
#define HD_OPS_NARROW_H

#include "ops/op.h"

/* The graph with f32 in place of every narrow dtype: `lowering->graph` itself where it has none.
 * NULL when out of memory. */
const hd_graph *hd_widened_graph(const hd_lowering *lowering);

/* The dtype in which a widened kernel takes over an input, before it converts it to `needed`. */
heddle_dtype hd_stored_dtype(const hd_graph *graph, const hd_kernel *kernel, uint32_t input,
                             heddle_dtype needed);

/* Adds a stage of the kernel's, on its device, that converts `grid` unless it has that dtype. */
bool hd_convert_grid(const hd_lowering *lowering, heddle_dtype dtype, hd_grid *grid);

/* Gives the lowered results the dtypes that they have in `graph`. */
bool hd_round_results(const hd_lowering *lowering, const hd_graph *graph);

#endif
